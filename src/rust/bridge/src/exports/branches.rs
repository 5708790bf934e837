//! Whether the branches of `ifelse` may be evaluated before it is known that they are taken.

use std::ffi::CStr;

use extendr_ffi::*;

use super::routines::routines;
use crate::object::Object;
use crate::r;
use crate::rules::Vector;
use crate::signal::Result;
use crate::value::Value;

/// These evaluate all their arguments, and do nothing but give a value.
const OPERATORS: [&str; 17] =
    ["(", "+", "-", "*", "/", "^", "%%", "%/%", "<", ">", "<=", ">=", "==", "!=", "!", "&", "|"];
/// So do these, unless the user has a function of that name.
const FUNCTIONS: [&str; 29] = [
    "abs",
    "sign",
    "sqrt",
    "exp",
    "log",
    "log2",
    "log10",
    "log1p",
    "expm1",
    "sin",
    "cos",
    "tan",
    "atan",
    "tanh",
    "floor",
    "ceiling",
    "trunc",
    "round",
    "lgamma",
    "is.na",
    "is.nan",
    "is.finite",
    "pmin",
    "pmax",
    "plogis",
    "qlogis",
    "dnorm",
    "pnorm",
    "qnorm",
];
/// This too only gives a value, but may leave an argument unevaluated.
const NESTED: &str = "ifelse";
const MAX_DEPTH: usize = 16;

/// The names in some code.
#[derive(Default)]
struct Names {
    variables: Vec<SEXP>,
    functions: Vec<&'static str>,
}

impl Names {
    /// False if `code` calls a function that is not inert.
    ///
    /// # Safety
    /// `code` is live.
    unsafe fn collect(&mut self, code: SEXP, depth: usize) -> bool {
        // SAFETY: by the caller's promise; each part is read as the type that it has.
        unsafe {
            if TYPEOF(code) != SEXPTYPE::LANGSXP {
                self.variables.extend((TYPEOF(code) == SEXPTYPE::SYMSXP).then_some(code));
                return code != r::symbol(c"...");
            }
            if TYPEOF(CAR(code)) != SEXPTYPE::SYMSXP || depth == MAX_DEPTH {
                return false;
            }
            let name = CStr::from_ptr(R_CHAR(PRINTNAME(CAR(code)))).to_bytes();
            let is_called = |own: &&str| own.as_bytes() == name;
            let function = FUNCTIONS.into_iter().chain([NESTED]).find(is_called);
            self.functions.extend(function);
            let cells = std::iter::successors(Some(CDR(code)), |cell| Some(CDR(*cell)));
            let mut arguments = cells.take_while(|cell| *cell != r::nil()).map(|cell| CAR(cell));
            (function.is_some() || OPERATORS.iter().any(is_called))
                && arguments.all(|own| self.collect(own, depth + 1))
        }
    }
}

/// `code` is a call whose arguments are the code of the test and the branches, as written in `caller`.
/// Each variable of a branch must have its value already, as a local one or because the test has read it.
/// Gives the names of the functions that must be R's own, or `NULL` if the branches are not inert.
fn branches_inert_functions(code: &Object, caller: &Object) -> Result<Value> {
    let (mut read, mut wanted) = (Names::default(), Names::default());
    // SAFETY: the call is live, and R code has given it three arguments.
    unsafe {
        let (test, branches) = (CAR(CDR(code.raw())), CDR(CDR(code.raw())));
        if ![CAR(branches), CAR(CDR(branches))].iter().all(|own| wanted.collect(*own, 0)) {
            return Ok(Value::Null);
        }
        if !read.collect(test, 0) || read.functions.contains(&NESTED) {
            read = Names::default();
        }
    }
    read.variables.push(r::symbol(c"pi"));
    let caller = caller.raw();
    for name in wanted.variables.into_iter().filter(|name| !read.variables.contains(name)) {
        // SAFETY: symbols are never collected, and the environment is live. This forces no promise.
        let value = r::protect(|| unsafe {
            r::evaluate(r::Rf_lang3(r::symbol(c"substitute"), name, caller), R_BaseEnv)
        })?;
        if Vector::real(&value).is_none() {
            return Ok(Value::Null);
        }
    }
    Ok([read.functions, wanted.functions].concat().into())
}

routines! {
    branches_inert_functions(code, caller),
}
