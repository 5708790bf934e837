//! The functions that R calls. Each runs inside `signal::respond`, and R checks the arguments that
//! extendr converts, so none raises an error of its own.

mod array;
mod compute;
mod device;

use extendr_api::prelude::*;

use crate::signal::respond;
use crate::{altrep, attributes, r};

/// `wrappers` holds one of R's own ALTREP wrappers for each type.
#[extendr]
fn initialize(namespace: Robj, wrappers: List) -> Robj {
    respond(|| {
        r::NAMESPACE.set(r::raw(&namespace));
        altrep::learn_wrappers(&wrappers);
        attributes::initialize();
        Ok(())
    })
}

extendr_module! {
    mod exports;
    fn initialize;
    use array;
    use compute;
    use device;
}
