//! Fourier transforms through rustfft, along one dimension at a time.

use std::sync::Arc;

use gpuvec_core::linalg::{PlanCache, Transform};
use gpuvec_core::Result;
use rayon::prelude::*;
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

/// A task transforms lines of about this many elements in all.
const TASK_LEN: usize = 1 << 14;

/// A forward transform for each dimension.
pub type Plan = Vec<Arc<dyn Fft<f64>>>;

pub fn plan(plans: &mut PlanCache<Plan>, transform: &Transform) -> Result<Plan> {
    // A planner keeps all that it has made, so none outlives its plan.
    let make = || {
        let mut planner = FftPlanner::new();
        Ok(transform.extents.iter().map(|extent| planner.plan_fft_forward(*extent)).collect())
    };
    plans.get_or_make(transform, |_| Ok(()), make).cloned()
}

/// With several dimensions, `spare` is as long as `values`.
pub fn transform(plan: &Plan, inverse: bool, values: &mut [f64], spare: &mut [f64]) {
    let (values, spare): (&mut [Complex64], &mut [Complex64]) =
        (bytemuck::cast_slice_mut(values), bytemuck::cast_slice_mut(spare));
    // The inverse is the conjugate of the transform of the conjugates.
    let conjugate = |values: &mut [Complex64]| {
        if inverse {
            values.par_iter_mut().for_each(|value| value.im = 0.0 - value.im);
        }
    };
    conjugate(values);
    let size: usize = plan.iter().map(|axis| axis.len()).product();
    for axis in plan {
        let len = axis.len();
        values.par_chunks_mut(TASK_LEN.next_multiple_of(len)).for_each(|lines| axis.process(lines));
        if plan.len() > 1 {
            // The dimension that is done goes last.
            for (from, out) in values.chunks(size).zip(spare.chunks_mut(size)) {
                super::transpose([len, size / len], from, out);
            }
            values.copy_from_slice(spare);
        }
    }
    conjugate(values);
}
