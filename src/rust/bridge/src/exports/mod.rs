//! The functions that R calls. Each runs inside `signal::respond`, and R checks the arguments that
//! extendr converts, so none raises an error of its own.

mod array;
mod compute;
mod device;

use extendr_api::prelude::*;
use gpuvec_core::health::{inject, Fault};
use gpuvec_core::runtime::set_interrupt_probe;

use crate::signal::respond;
use crate::{altrep, attributes, r, runtime};

/// `wrappers` holds one of R's own ALTREP wrappers for each type.
#[extendr]
fn initialize(namespace: Robj, wrappers: List) -> Robj {
    respond(|| {
        r::NAMESPACE.set(r::raw(&namespace));
        altrep::learn_wrappers(&wrappers);
        attributes::initialize();
        set_interrupt_probe(runtime::interrupt_is_pending);
        Ok(())
    })
}

/// For tests; see [`inject`].
#[extendr]
fn inject_fault(site: f64, kind: &str) -> Robj {
    respond(|| {
        let fault = match kind {
            "refusal" => Fault::Refusal,
            "interrupt" => Fault::Interrupt,
            "fatal" => Fault::Fatal,
            _ => Fault::Error,
        };
        Ok(inject(site as u64, fault))
    })
}

extendr_module! {
    mod exports;
    fn initialize;
    fn inject_fault;
    use array;
    use compute;
    use device;
}
