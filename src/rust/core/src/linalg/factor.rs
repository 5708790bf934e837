//! Factorisations and the solvers on them. Each works on a copy, so no input changes.

use super::real;
use crate::layout::{Axis, Layout};
use crate::ops::named::IS_NA;
use crate::trace::{EventKind, Work};
use crate::{Array, Backend, Buffer, DType, Error, Launch, Result};

/// A whole buffer as a matrix.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub buffer: &'a Buffer,
    pub dtype: DType,
    pub rows: usize,
    pub cols: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(buffer: &'a Buffer, dtype: DType, [rows, cols]: [usize; 2]) -> Self {
        assert_eq!(buffer.bytes(), rows * cols * dtype.size());
        Self { buffer, dtype, rows, cols }
    }
}

/// Which part of a factor to solve with, and how.
#[derive(Debug, Clone, Copy)]
pub struct Triangle {
    pub upper: bool,
    pub transpose: bool,
    /// Takes the diagonal for ones.
    pub unit: bool,
}

/// Which singular vectors to compute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vectors {
    None,
    /// One left vector for each column.
    Thin,
    /// One left vector for each row.
    Full,
}

/// What to do to a matrix in place, as the LAPACK routine named does it. Every buffer has the
/// matrix's type, and the size that the routine asks for.
#[derive(Clone, Copy)]
pub enum Job<'a> {
    /// `potrf`, on the lower triangle.
    Cholesky,
    /// `getrf`, of a square matrix.
    Lu,
    /// `geqrf`.
    Qr { tau: &'a Buffer },
    /// `gesvd`, with no fewer rows than columns. The vectors are `U` and `V'`, if they are wanted.
    Svd { values: &'a Buffer, wanted: Vectors, vectors: [&'a Buffer; 2] },
    /// cuSOLVER's `gesvdp`, with no fewer rows than columns. The vectors are the thin `U`, and `V`. It
    /// may perturb a matrix that is nearly singular.
    Polar { values: &'a Buffer, vectors: [&'a Buffer; 2] },
    /// `syevd`, on the lower triangle.
    Eigen { values: &'a Buffer, vectors: bool },
    /// `trsm`: the matrix holds the right-hand sides, and a leading block of `factor` is used.
    Substitute { factor: Matrix<'a>, triangle: Triangle },
    /// `getrf` and `getrs` on each of `count` blocks of columns: a square matrix, then its
    /// right-hand sides. A singular one leaves a zero on its diagonal, and is not reported.
    SolveEach { count: usize },
}

impl Job<'_> {
    fn work(self, matrix: Matrix) -> Work {
        let name = match self {
            Self::Cholesky => "Cholesky factorisation",
            Self::Lu => "LU factorisation",
            Self::Qr { .. } => "QR factorisation",
            Self::Svd { .. } | Self::Polar { .. } => "singular values",
            Self::Eigen { .. } => "eigenvalues",
            Self::Substitute { .. } => "triangular solve",
            Self::SolveEach { .. } => "batched solve",
        };
        let factor =
            if let Self::Substitute { factor, .. } = self { factor.buffer.bytes() / 2 } else { 0 };
        Work::new(
            format!("{name}, {} x {}", matrix.rows, matrix.cols),
            2 * matrix.buffer.bytes() + factor,
        )
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Report {
    /// LAPACK's `info`: zero, or where the work broke down.
    pub info: usize,
    /// For [`Job::Lu`], the row that each was exchanged with, counted from one.
    pub pivots: Vec<usize>,
}

/// A job that the device may still be working on.
struct Started<'a> {
    matrix: Matrix<'a>,
    job: Job<'a>,
    workspace: Buffer,
}

impl<'a> Started<'a> {
    /// `fill` writes the matrix. A refused job has spoiled it, so each try fills it anew.
    fn new(
        matrix: Matrix<'a>,
        job: Job<'a>,
        fill: impl Fn(&dyn Backend) -> Result<()>,
    ) -> Result<Self> {
        let device = matrix.buffer.device();
        let bytes = device.with_room(|| device.backend()?.linalg().workspace(matrix, job))?;
        let workspace = device.allocate(bytes)?;
        let work = || job.work(matrix);
        device.launch(work, |backend| {
            fill(backend)?;
            backend.linalg().run(matrix, job, &workspace)
        })?;
        Ok(Self { matrix, job, workspace })
    }

    fn report(self) -> Result<Report> {
        let Self { matrix, job, workspace } = self;
        if let Job::Qr { .. } | Job::Substitute { .. } | Job::SolveEach { .. } = job {
            return Ok(Report::default());
        }
        let device = workspace.device();
        device.span(
            EventKind::Download,
            || Work::new("the factorisation's status", 0),
            || {
                crate::stats::WAITS.add(1);
                device.with_room(|| device.backend()?.linalg().report(matrix, job, &workspace))
            },
        )
    }
}

fn converged(report: Report, call: &'static str) -> Result<()> {
    match report.info {
        0 => Ok(()),
        info => {
            let detail = format!("it did not converge (code {info})");
            Err(Error::Device { call, detail, fatal: false })
        }
    }
}

/// All of these give arrays of the type that the backend works in. No matrix is empty.
impl Array {
    fn working_type(&self) -> Result<DType> {
        let floats = self.device().backend()?.linalg().factorises_floats();
        Ok(if floats { real(self.dtype()) } else { DType::Double })
    }

    fn room_for(&self, len: usize) -> Result<Buffer> {
        self.device().allocate(len.saturating_mul(self.working_type()?.size()))
    }

    fn after(&self, shape: [usize; 2], job: Job) -> Result<(Array, Report)> {
        let dtype = self.working_type()?;
        let copy = self.room_for(self.len())?;
        let program = self.cast(dtype)?.program_for_pass()?;
        let matrix = Matrix::new(&copy, dtype, shape);
        let report =
            Started::new(matrix, job, |backend| backend.store(&program, &copy))?.report()?;
        Ok((Array::from_buffer(copy, dtype), report))
    }

    /// The upper factor, from the upper triangle; or else the order of the first leading minor
    /// that is not positive.
    pub fn cholesky(&self, n: usize) -> Result<std::result::Result<Array, usize>> {
        // cuSOLVER takes under half the time on the lower triangle, which pays for both transposes.
        let (dtype, shape) = (self.working_type()?, [n, n]);
        let (lower, layout) = (self.room_for(self.len())?, &Layout::transposing(shape));
        let program = self.cast(dtype)?.program_for_pass()?;
        let matrix = Matrix::new(&lower, dtype, shape);
        let started = Started::new(matrix, Job::Cholesky, |backend| match n {
            1 => backend.store(&program, &lower),
            _ => backend.launch(Launch::Transpose { program: &program, layout, out: &lower }),
        })?;
        drop(program);
        // Before the report, so that a pool that must grow does so while the device is busy.
        let upper = self.room_for(self.len())?;
        let work = || Work::on("t", &[&lower]).plus(upper.bytes());
        self.device().launch(work, |backend| backend.linalg().lower_to_upper(matrix, &upper))?;
        let info = Some(started.report()?.info).filter(|info| *info > 0);
        let upper = Array::from_buffer(upper, dtype);
        // Libraries differ on whether a NaN is a breakdown.
        let diagonal = upper.view(&Layout::new(0, [Axis { extent: n, step: n as isize + 1 }]))?;
        let is_nan = diagonal.each(IS_NA)?.to_doubles()?;
        let first_nan = is_nan.iter().position(|flag| *flag != 0.0);
        let breakdown = first_nan.map(|at| at + 1).into_iter().chain(info).min();
        Ok(breakdown.map_or(Ok(upper), Err))
    }

    /// Both factors in one matrix, with partial pivoting.
    pub fn lu(&self, n: usize) -> Result<(Array, Report)> {
        self.after([n, n], Job::Lu)
    }

    /// The factors in LAPACK's layout, and `tau`.
    pub fn householder(&self, shape: [usize; 2]) -> Result<[Array; 2]> {
        let tau = self.room_for(shape[0].min(shape[1]))?;
        let (factors, _) = self.after(shape, Job::Qr { tau: &tau })?;
        let tau = Array::from_buffer(tau, factors.dtype());
        Ok([factors, tau])
    }

    /// The singular values, `U` and `V'` of a finite matrix with no fewer rows than columns.
    pub fn singular(&self, [rows, cols]: [usize; 2], wanted: Vectors) -> Result<[Array; 3]> {
        assert!(rows >= cols);
        let [left, right] = match wanted {
            Vectors::None => [0, 0],
            Vectors::Thin => [rows * cols, cols * cols],
            Vectors::Full => [rows * rows, cols * cols],
        };
        let (values, u, vt) = (self.room_for(cols)?, self.room_for(left)?, self.room_for(right)?);
        let job = Job::Svd { values: &values, wanted, vectors: [&u, &vt] };
        let (spent, report) = self.after([rows, cols], job)?;
        converged(report, "svd")?;
        Ok([values, u, vt].map(|buffer| Array::from_buffer(buffer, spent.dtype())))
    }

    /// The results of [`Job::Polar`], which the caller must check. `None` if the backend lacks the
    /// method, or it broke down.
    pub fn singular_by_polar(&self, [rows, cols]: [usize; 2]) -> Result<Option<[Array; 3]>> {
        assert!(rows >= cols);
        if !self.device().backend()?.linalg().has_polar_method() {
            return Ok(None);
        }
        let values = self.room_for(cols)?;
        let (u, v) = (self.room_for(rows * cols)?, self.room_for(cols * cols)?);
        let job = Job::Polar { values: &values, vectors: [&u, &v] };
        let (spent, report) = self.after([rows, cols], job)?;
        let parts = [values, u, v].map(|buffer| Array::from_buffer(buffer, spent.dtype()));
        Ok((report.info == 0).then_some(parts))
    }

    /// The eigenvalues of a finite symmetric matrix, in increasing order. The second array holds
    /// the vectors if those are asked for.
    pub fn spectrum(&self, n: usize, vectors: bool) -> Result<[Array; 2]> {
        let values = self.room_for(n)?;
        let (matrix, report) = self.after([n, n], Job::Eigen { values: &values, vectors })?;
        converged(report, "eigen")?;
        Ok([Array::from_buffer(values, matrix.dtype()), matrix])
    }

    /// Solves for these right-hand sides with a leading block of `factor`, which has `factor_rows`.
    pub fn substitute(
        &self,
        shape: [usize; 2],
        factor: &Array,
        factor_rows: usize,
        triangle: Triangle,
    ) -> Result<Array> {
        self.device().require_same("solve", factor.device())?;
        let sides = self.cast(real(self.dtype().max(factor.dtype())))?;
        let (dtype, factor_shape) =
            (sides.working_type()?, [factor_rows, factor.len() / factor_rows]);
        assert!(factor_shape.iter().all(|extent| *extent >= shape[0]));
        let factor = factor.cast(dtype)?.evaluate()?;
        let job = Job::Substitute { factor: Matrix::new(&factor, dtype, factor_shape), triangle };
        Ok(sides.after(shape, job)?.0)
    }

    /// See [`Job::SolveEach`].
    pub fn solve_each(&self, n: usize, count: usize) -> Result<Array> {
        let cols = self.len() / n;
        assert!(cols.is_multiple_of(count) && cols / count > n);
        Ok(self.after([n, cols], Job::SolveEach { count })?.0)
    }
}
