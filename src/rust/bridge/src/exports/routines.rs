//! Exports functions on [`Object`](crate::object::Object)s, as `#[extendr]` does those on `Robj`s.

/// Defines `$metadata`, the function through which `extendr_module!` uses a module.
macro_rules! routines {
    ($metadata:ident: $($name:ident($($argument:ident),*)),* $(,)?) => {
        pub fn $metadata() -> extendr_api::Metadata {
            use extendr_api::metadata::{Arg, Func};
            use extendr_ffi::SEXP;
            let functions = vec![$({
                unsafe extern "C" fn entry($($argument: SEXP),*) -> SEXP {
                    $(
                        // SAFETY: R passes live objects.
                        let $argument = unsafe { $crate::object::Object::new($argument) };
                    )*
                    $crate::signal::answer(|| $name($(&$argument),*))
                }
                Func {
                    doc: "",
                    rust_name: stringify!($name),
                    mod_name: stringify!($name),
                    r_name: stringify!($name),
                    c_name: concat!("wrap__", stringify!($name)),
                    args: vec![$(Arg { name: stringify!($argument), arg_type: "", default: None }),*],
                    return_type: "",
                    func_ptr: entry as *const u8,
                    hidden: false,
                    invisible: None,
                }
            }),*];
            extendr_api::Metadata { name: module_path!(), functions, impls: Vec::new() }
        }
    };
}
pub(super) use routines;
