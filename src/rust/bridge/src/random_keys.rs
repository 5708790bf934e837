//! Takes the keys of draws from R's generator.

use extendr_ffi::{GetRNGstate, PutRNGstate, R_GlobalEnv, Rf_defineVar, Rf_duplicate, Rf_runif};
use gpuvec_core::Result;

use crate::object::Object;
use crate::r;

/// Two halves for each of `draws`: what `floor(runif(2) * 2^32)` would give. Seeded programs rely on that.
pub fn next(draws: usize) -> Result<Vec<f64>> {
    let mut halves = vec![0.0; 2 * draws];
    let out = &raw mut halves[..];
    if draws > 0 {
        // SAFETY: `halves` outlives the call, and R's objections to `.Random.seed` are held back.
        r::protect(|| unsafe {
            GetRNGstate();
            (*out).fill_with(|| (Rf_runif(0.0, 1.0) * 2f64.powi(32)).floor());
            PutRNGstate();
            r::nil()
        })?;
    }
    Ok(halves)
}

/// A state of R's generator.
pub struct Seed(Object);

impl Seed {
    pub fn save() -> Result<Self> {
        // SAFETY: the first two calls make the variable if there is none, and a jump is held back.
        let seed = r::protect(|| unsafe {
            GetRNGstate();
            PutRNGstate();
            Rf_duplicate(r::evaluate(r::symbol(c".Random.seed"), R_GlobalEnv))
        });
        seed.map(Self)
    }

    pub fn restore(self) -> Result<()> {
        let seed = self.0.raw();
        // SAFETY: the seed is live, and a jump is held back.
        let defined = r::protect(|| unsafe {
            Rf_defineVar(r::symbol(c".Random.seed"), seed, R_GlobalEnv);
            r::nil()
        });
        defined.map(drop)
    }
}
