//! Margins and products of sparse matrices, for R code that holds their arrays.

use gpuvec_core::reduce::Reduction;

use super::convert::{array, arrays, missing, result};
use super::routines::routines;
use crate::object::Object;
use crate::signal::Result;

fn sparse_lines(x: &Object, bounds: &Object, name: &Object, na_rm: &Object) -> Result<Object> {
    let [x, bounds] = arrays(x, bounds)?;
    result(x.by_compressed_line(&bounds, Reduction::named(name.text(), missing(na_rm)?)?)?)
}

fn sparse_product(
    values: &Object,
    bounds: &Object,
    indices: &Object,
    dense: &Object,
    width: &Object,
) -> Result<Object> {
    let ([values, dense], bounds, indices) =
        (arrays(values, dense)?, array(bounds)?, array(indices)?);
    result(values.sparse_product([&bounds, &indices], &dense, width.count()?)?)
}

routines! {
    sparse_lines(x, bounds, name, na_rm),
    sparse_product(values, bounds, indices, dense, width),
}
