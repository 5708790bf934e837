//! Products, factorisations and distances. R has checked the shapes, except for `t` and for R's
//! own products.

use std::mem::offset_of;

use gpuvec_core::layout::Layout;
use gpuvec_core::linalg::small::{Request, Status, Task};
use gpuvec_core::linalg::{Metric, Shortened, Tall, Triangle, Vectors};
use gpuvec_core::memory::host::collected;
use gpuvec_core::ops::named::LESS;
use gpuvec_core::{tape, Array, DType};

use super::convert::{array, arrays, common_type, doubles, extents, numbers, result, results};
use super::routines::routines;
use crate::altrep::wrap;
use crate::object::Object;
use crate::rules::matrix::{transpose, Product};
use crate::rules::{Attributes, Vector};
use crate::signal::Result;
use crate::tracing::is_tracing;
use crate::{r, session};

/// R's `t`. `NULL` unless `x` is a real [`Vector`].
fn matrix_transpose(x: &Object) -> Result<Object> {
    let Some(vector) = Vector::real(x) else { return Ok(Object::null()) };
    let (extents, attributes) = transpose(&vector)?;
    attributes.wrap(array(x)?.transpose(extents)?)
}

/// `shape` is the rows, depth, columns and number of the products. `flags` say whether to transpose
/// each operand, and whether TF32 is allowed.
fn matrix_product(
    x: &Object,
    y: &Object,
    shape: &Object,
    flags: &Object,
    attributes: &Object,
) -> Result<Object> {
    let ([x, y], [transpose_x, transpose_y, tf32]) = (arrays(x, y)?, flags.flags()?);
    wrap(x.multiply(&y, extents(shape)?, [transpose_x, transpose_y], tf32)?, attributes)
}

/// The product that R calls `name`. `NULL` unless both operands are real [`Vector`]s. If `tf32` is
/// `NULL` the option decides, and this gives `NULL` too unless that is plainly `TRUE` or `FALSE`.
fn matrix_named_product(name: &Object, x: &Object, y: &Object, tf32: &Object) -> Result<Object> {
    let tf32 = tf32.plain_flag().or_else(|| r::flag_option(c"gpuvec.tf32", false));
    let (Some(left), Some(right), Some(tf32)) = (Vector::real(x), Vector::real(y), tf32) else {
        return Ok(Object::null());
    };
    let product = Product::named(name.text());
    let ([rows, depth, cols], attributes) = product.shape(&left, &right)?;
    let [x, y] = arrays(x, y)?;
    attributes.wrap(x.multiply(&y, [rows, depth, cols, 1], product.transposes(), tf32)?)
}

/// The result, the status and any eigenvalues; or `NULL` if the work is too large for one kernel.
/// `shape` is the order, the rows of `x`, and the rows and columns of `sides`, which may be `NULL`.
/// While a function is traced, the status stays on the device.
fn matrix_small(
    task: &Object,
    x: &Object,
    sides: &Object,
    shape: &Object,
    flags: &Object,
    dtype: &Object,
) -> Result<Object> {
    let ([order, rows, side_rows, count], [upper, transpose]) = (extents(shape)?, flags.flags()?);
    let request = Request { task: Task::from_name(task.text())?, order, upper, transpose };
    if !request.is_small(count) {
        return Ok(Object::null());
    }
    let has_sides = !sides.is_null();
    let [x, sides] = arrays(x, if has_sides { sides } else { x })?;
    let sides = has_sides.then_some((&sides, side_rows));
    let [values, status] = request.run((&x, rows), sides, DType::from_name(dtype.text())?)?;
    let eigenvalues = match request.task {
        Task::Spectrum => {
            result(status.view(&Layout::range(Status::LEN, order))?.cast(values.dtype())?)?
        }
        _ => Object::null(),
    };
    let status = if is_tracing() { result(status) } else { doubles(&status.to_doubles()?) };
    Ok(Object::list(&[result(values)?, status?, eigenvalues])?)
}

/// R's `solve` with the default tolerance, for a small system without dimnames. `sides` is a list with
/// `b`, or an empty one. `NULL` for any other case, for one that R refuses, and for a gradient.
fn matrix_solve_small(a: &Object, sides: &Object) -> Result<Object> {
    let given = sides.items().next();
    let b = given.as_ref().unwrap_or(a);
    let unnamed = |x| Vector::real(x).filter(|x| x.rank <= 2 && x.dimnames().is_none());
    let (false, Some(left), Some(right)) = (tape::is_recording(), unnamed(a), unnamed(b)) else {
        return Ok(Object::null());
    };
    let &[order, cols] = &left.extents()?[..] else { return Ok(Object::null()) };
    let shape = if right.rank == 2 { right.extents()? } else { vec![right.len, 1] };
    let request = Request { task: Task::Solve, order, upper: true, transpose: false };
    if order != cols || order != shape[0] || !request.is_small(shape[1]) {
        return Ok(Object::null());
    }
    let dtype = if common_type([a, b])? == DType::Float { DType::Float } else { DType::Double };
    let [a, b] = arrays(a, b)?;
    let tol = if a.dtype() == DType::Float { f32::EPSILON.into() } else { f64::EPSILON };
    let [values, status] = request.run((&a, order), given.as_ref().map(|_| (&b, order)), dtype)?;
    // The condition is zero after any failure.
    let rcond = offset_of!(Status, rcond) / size_of::<f64>();
    let is_singular = match is_tracing() {
        // A recording must learn no more than that.
        true => status.view(&Layout::range(rcond, 1))?.with(LESS, tol)?.to_doubles()? == [1.0],
        false => status.to_doubles()?[rcond] < tol,
    };
    if is_singular {
        return Ok(Object::null());
    }
    let dim = [order as f64, shape[1] as f64];
    let dim = (right.rank == 2).then(|| numbers(DType::Integer, &dim)).transpose()?;
    Attributes { dim, ..Attributes::default() }.wrap(values)
}

/// The factor, or else a plain number: the order of the minor that is not positive.
fn matrix_cholesky(x: &Object, order: &Object) -> Result<Object> {
    array(x)?.cholesky(order.count()?)?.map_or_else(|order| doubles(&[order as f64]), result)
}

/// The factors; the row of `x` in each of their rows; the first zero pivot and the count of exchanges.
fn matrix_lu(x: &Object, order: &Object) -> Result<Object> {
    let (factors, report) = array(x)?.lu(order.count()?)?;
    let mut rows = collected((1..=report.pivots.len()).map(|row| row as f64))?;
    let exchanges = report.pivots.iter().enumerate().filter(|(row, pivot)| row + 1 != **pivot);
    exchanges.clone().for_each(|(row, pivot)| rows.swap(row, pivot - 1));
    let counts = [report.info as f64, exchanges.count() as f64];
    Ok(Object::list(&[result(factors)?, doubles(&rows)?, doubles(&counts)?])?)
}

fn matrix_householder(x: &Object, shape: &Object) -> Result<Object> {
    results(array(x)?.householder(extents(shape)?)?)
}

/// For a list of matrices with `rows` rows: the short matrix, the height of its tiles, and whether each
/// is finite. `NULL` if they are too wide to be shortened.
fn matrix_shorten(parts: &Object, rows: &Object) -> Result<Object> {
    let (parts, rows) = (array_list(parts)?, rows.count()?);
    let Some(height) = Tall::tile_height(&parts, rows) else { return Ok(Object::null()) };
    let Shortened { matrix, are_finite } = Tall::new(&parts, rows, height).shorten()?;
    let are_finite: Vec<f64> = are_finite.into_iter().map(f64::from).collect();
    Ok(Object::list(&[
        result(matrix)?,
        doubles(&[height as f64])?,
        numbers(DType::Logical, &are_finite)?,
    ])?)
}

/// `shape` is the rows and the height that [`matrix_shorten`] had for `parts`.
fn matrix_lengthen(parts: &Object, shape: &Object, matrices: &Object) -> Result<Object> {
    let (parts, [rows, height]) = (array_list(parts)?, extents(shape)?);
    let tall = Tall::new(&parts, rows, height).lengthen(&array_list(matrices)?)?;
    Ok(Object::list(&tall.into_iter().map(result).collect::<Result<Vec<Object>>>()?)?)
}

fn array_list(list: &Object) -> Result<Vec<Array>> {
    list.items().map(|item| array(&item)).collect()
}

fn matrix_singular(x: &Object, shape: &Object, wanted: &Object) -> Result<Object> {
    let wanted = match wanted.text() {
        "full" => Vectors::Full,
        "thin" => Vectors::Thin,
        _ => Vectors::None,
    };
    results(array(x)?.singular(extents(shape)?, wanted)?)
}

/// The values, `U` and `V`; or `NULL` if the method gave none.
fn matrix_polar(x: &Object, shape: &Object) -> Result<Object> {
    array(x)?.singular_by_polar(extents(shape)?)?.map_or(Ok(Object::null()), results)
}

fn matrix_spectrum(x: &Object, order: &Object, vectors: &Object) -> Result<Object> {
    results(array(x)?.spectrum(order.count()?, vectors.flag()?)?)
}

/// `shape` is the rows and columns of `sides`, and the rows of `factor`.
fn matrix_substitute(
    factor: &Object,
    sides: &Object,
    shape: &Object,
    flags: &Object,
) -> Result<Object> {
    let ([factor, sides], [rows, cols, factor_rows]) = (arrays(factor, sides)?, extents(shape)?);
    let [upper, transpose, unit] = flags.flags()?;
    result(sides.substitute(
        [rows, cols],
        &factor,
        factor_rows,
        Triangle { upper, transpose, unit },
    )?)
}

fn matrix_solve_each(systems: &Object, order: &Object, count: &Object) -> Result<Object> {
    result(array(systems)?.solve_each(order.count()?, count.count()?)?)
}

fn matrix_distances(x: &Object, shape: &Object, metric: &Object) -> Result<Object> {
    result(array(x)?.distances(extents(shape)?, Metric::from_name(metric.text())?)?)
}

/// For tests.
fn fourier_plans() -> Result<Object> {
    doubles(&[session::current()?.backend()?.linalg().plans() as f64])
}

routines! {
    matrix_transpose(x),
    matrix_product(x, y, shape, flags, attributes),
    matrix_named_product(name, x, y, tf32),
    matrix_small(task, x, sides, shape, flags, dtype),
    matrix_solve_small(a, sides),
    matrix_cholesky(x, order),
    matrix_lu(x, order),
    matrix_householder(x, shape),
    matrix_shorten(parts, rows),
    matrix_lengthen(parts, shape, matrices),
    matrix_singular(x, shape, wanted),
    matrix_polar(x, shape),
    matrix_spectrum(x, order, vectors),
    matrix_substitute(factor, sides, shape, flags),
    matrix_solve_each(systems, order, count),
    matrix_distances(x, shape, metric),
    fourier_plans(),
}
