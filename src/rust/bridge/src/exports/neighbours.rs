//! Nearest neighbours. R has checked the points, and made their terms.

use gpuvec_core::neighbours::Search;

use super::convert::{array, extents, results};
use super::routines::routines;
use crate::host;
use crate::object::Object;
use crate::signal::Result;

/// `queries` and `points` are each a list of coordinates and terms. `shape` is the number of
/// coordinates, that of neighbours, and the position of the first query among the points or else zero.
fn neighbours_search(
    queries: &Object,
    points: &Object,
    positions: &Object,
    shape: &Object,
    scale: &Object,
) -> Result<Object> {
    let side = |list: &Object| {
        let [coordinates, terms] = list.fields();
        Result::Ok([array(&coordinates)?, array(&terms)?])
    };
    let (queries, points, [cols, k, own]) = (side(queries)?, side(points)?, extents(shape)?);
    let search = Search { k, scale: host::scalar(scale)?, own: (own > 0).then_some(own) };
    results(search.run([queries.each_ref(), points.each_ref()], &array(positions)?, cols)?)
}

routines! {
    neighbours_search(queries, points, positions, shape, scale),
}
