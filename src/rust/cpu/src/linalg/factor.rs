//! Factorisations through the host's LAPACK.

use std::ffi::c_int;

use gpuvec_core::linalg::{Job, Matrix, Report, Vectors};
use gpuvec_core::memory::host;
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::{Buffer, DType, Error, Result};

use super::lapack::{flag, int, Lapack};
use super::product::MOST_TERMS;
use crate::access::elements;

/// With fewer right-hand sides to a call, a tuned BLAS would wait for memory.
const LEAST_SIDES: usize = 128;

/// LAPACK's `work` and `iwork` with their lengths. Lengths of -1 ask for the sizes instead.
struct Work {
    doubles: *mut f64,
    integers: *mut c_int,
    lens: [c_int; 2],
}

fn start(buffer: &Buffer) -> *mut f64 {
    buffer.address() as *mut f64
}

/// How many doubles and integers `job` needs.
fn needs(lapack: &Lapack, matrix: Matrix, job: Job) -> Result<[usize; 2]> {
    let (mut doubles, mut integers) = (0.0, 0);
    if let Job::Qr { .. } | Job::Svd { .. } | Job::Eigen { .. } = job {
        let query = Work { doubles: &mut doubles, integers: &mut integers, lens: [-1; 2] };
        // SAFETY: a query writes one element of each workspace, and nothing else.
        unsafe { call(lapack, matrix, job, &query) }?;
    }
    let (integers, least) = match job {
        Job::Lu | Job::SolveEach { .. } => (matrix.rows, 0),
        Job::Svd { wanted: Vectors::None, .. } => (8 * matrix.cols, 0),
        Job::Svd { .. } => (8 * matrix.cols, 4 * matrix.cols.pow(2)),
        Job::Eigen { vectors, .. } => {
            (integers as usize, usize::from(vectors) * 2 * matrix.cols.pow(2))
        }
        _ => (0, 0),
    };
    // LAPACK's own sum would have overflowed.
    if !(0.0..=f64::from(c_int::MAX)).contains(&doubles) || least > c_int::MAX as usize / 8 * 7 {
        return Err(Error::Argument("the matrix is too large for the LAPACK of R.".to_owned()));
    }
    Ok([doubles as usize, integers])
}

/// A workspace holds the doubles, the integers, and last `info`.
fn size([doubles, integers]: [usize; 2]) -> usize {
    doubles * size_of::<f64>() + (integers + 1) * size_of::<c_int>()
}

pub fn workspace(lapack: &Lapack, matrix: Matrix, job: Job) -> Result<usize> {
    needs(lapack, matrix, job).map(size)
}

pub fn run(lapack: &Lapack, matrix: Matrix, job: Job, workspace: &Buffer) -> Result<()> {
    let lens = needs(lapack, matrix, job)?;
    assert_eq!(size(lens), workspace.bytes());
    let doubles = start(workspace);
    let work =
        Work { doubles, integers: doubles.wrapping_add(lens[0]).cast(), lens: lens.map(int) };
    // SAFETY: the workspace has the lengths that it claims, and room for `info` after them.
    unsafe { *work.integers.add(lens[1]) = call(lapack, matrix, job, &work)? };
    Ok(())
}

pub fn report(job: Job, workspace: &Buffer) -> Result<Report> {
    let (info, before) = elements::<c_int>(workspace).split_last().expect("it ends in info");
    let pivots = if let Job::Lu = job { before } else { &[] };
    let info = usize::try_from(*info).expect("LAPACK accepts the arguments");
    Ok(Report { info, pivots: host::collected(pivots.iter().map(|pivot| *pivot as usize))? })
}

/// # Safety
/// `work` is a query, or is as large as [`needs`] says. The buffers of a job have the right sizes.
unsafe fn call(lapack: &Lapack, matrix: Matrix, job: Job, work: &Work) -> Result<c_int> {
    assert_eq!(matrix.dtype, DType::Double);
    let (m, a, lower) = (&int(matrix.rows), start(matrix.buffer), &flag(true, b"LU"));
    let n = &int(match job {
        Job::SolveEach { count } => matrix.cols / count - matrix.rows,
        _ => matrix.cols,
    });
    let Work { doubles, integers, lens: [doubles_len, integers_len] } = work;
    let mut info = 0;
    // SAFETY: by the caller's promise.
    unsafe {
        match job {
            Job::Cholesky => (lapack.potrf)(lower, n, a, n, &mut info, 1),
            Job::Lu => (lapack.getrf)(n, n, a, n, *integers, &mut info),
            Job::Qr { tau } => {
                (lapack.geqrf)(m, n, a, m, start(tau), *doubles, doubles_len, &mut info)
            }
            Job::Svd { values, wanted, vectors } => {
                let letter = &(b"NSA"[wanted as usize] as _);
                let (s, [u, vt]) = (start(values), vectors.map(start));
                let (work, len) = (*doubles, doubles_len);
                (lapack.gesdd)(
                    letter, m, n, a, m, s, u, m, vt, n, work, len, *integers, &mut info, 1,
                );
            }
            Job::Polar { .. } => unreachable!("LAPACK has no polar method"),
            Job::Eigen { values, vectors } => {
                let (letter, w, work, len) =
                    (&flag(vectors, b"VN"), start(values), *doubles, doubles_len);
                (lapack.syevd)(
                    letter,
                    lower,
                    n,
                    a,
                    n,
                    w,
                    work,
                    len,
                    *integers,
                    integers_len,
                    &mut info,
                    1,
                    1,
                );
            }
            Job::Substitute { factor, triangle } => {
                let (side, part) = (&flag(true, b"LR"), &flag(triangle.upper, b"UL"));
                let (op, diagonal) =
                    (&flag(triangle.transpose, b"TN"), &flag(triangle.unit, b"UN"));
                let (t, ldt) = (start(factor.buffer), &int(factor.rows));
                let width = (MOST_TERMS / matrix.rows.pow(2)).max(LEAST_SIDES);
                for first in (0..matrix.cols).step_by(width) {
                    check_interrupt()?;
                    let (n, a) = (&int(width.min(matrix.cols - first)), a.add(first * matrix.rows));
                    (lapack.trsm)(side, part, op, diagonal, m, n, &1.0, t, ldt, a, m, 1, 1, 1, 1);
                }
            }
            Job::SolveEach { count } => {
                for index in 0..count {
                    check_interrupt()?;
                    let a = a.add(index * matrix.rows * (matrix.cols / count));
                    (lapack.gesv)(m, n, a, m, *integers, a.add(matrix.rows.pow(2)), m, &mut 0);
                }
            }
        }
    }
    Ok(info)
}
