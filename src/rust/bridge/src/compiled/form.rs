//! The *form* of an R value: all that a recording depends on, without the values of its inputs. It
//! takes the inputs out of any value that has the form, and builds such a value from its leaves.
//! `form_of()` in R describes one.

use std::ffi::CString;

use extendr_ffi::*;
use gpuvec_core::graph::WeakArray;
use gpuvec_core::memory::host::collected;
use gpuvec_core::{Array, DType, Device};

use crate::altrep::complex::Complex;
use crate::altrep::{self, handle_of};
use crate::attributes::{make_immutable, user_class};
use crate::convert::{array, dtype_of};
use crate::handle::{Handle, Place};
use crate::object::Object;
use crate::signal::Result;
use crate::{host, r, session, tracing};

/// For `identical()`: numbers and NA by their bits, and closures with their environments.
const EXACTLY: i32 = 1 | 2 | 16;

/// Whoever holds a form keeps its R objects alive.
pub enum Form {
    Fixed(SEXP),
    /// That very object, whatever it holds.
    Same(SEXP),
    Node {
        content: Content,
        /// An empty list with its attributes, but for those that hold arrays.
        shell: SEXP,
        /// The symbol and the form of each of those.
        attributes: Vec<(SEXP, Form)>,
    },
}

pub enum Content {
    List(Vec<Form>),
    S4,
    /// These very values. They are not held, so that the user can release them.
    Known(Vec<WeakArray>),
    Array(DType, usize),
    Complex(usize),
    /// Plain ones.
    Numbers(DType, usize),
}

/// The inputs of a value, in order. A complex array gives two.
#[derive(Default)]
pub struct Leaves {
    pub arrays: Vec<Array>,
    pub numbers: Vec<Vec<u8>>,
}

/// Gives the leaves from which [`Form::build`] makes a value.
pub trait Supply {
    fn array(&mut self) -> Result<Array>;

    /// With the attributes of `shell`.
    fn numbers(&mut self, dtype: DType, len: usize, shell: SEXP) -> Result<Object>;
}

/// `None` unless `x` is on a device.
fn resident_arrays(x: &Object) -> Result<Option<Vec<Array>>> {
    let resident = |handle: &Handle| match handle.place() {
        Place::Device(array) => Some(array),
        _ => None,
    };
    Ok(match Complex::of(x)? {
        Some(complex) => complex.handles()?.iter().map(resident).collect(),
        None => handle_of(x)?.as_ref().and_then(resident).map(|array| vec![array]),
    })
}

fn complex_parts(x: &Object) -> Result<[Array; 2]> {
    match Complex::of(x)? {
        Some(complex) => complex.arrays(session::current),
        None => Ok(altrep::complex::upload(session::current()?, x)?),
    }
}

/// With the attributes of `x`, but for those that are `left_out`.
fn shell_of(x: &Object, left_out: &[(SEXP, Form)]) -> Result<Object> {
    let x = x.raw();
    // SAFETY: `x` is live, and the shell is protected while R allocates.
    let shell = r::protect(|| unsafe {
        let shell = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, 0));
        r::SHALLOW_DUPLICATE_ATTRIB(shell, x);
        for (name, _) in left_out {
            Rf_setAttrib(shell, *name, r::nil());
        }
        Rf_unprotect(1);
        shell
    });
    Ok(shell?)
}

fn are_identical(x: SEXP, y: SEXP) -> Result<bool> {
    if x == y {
        return Ok(true);
    }
    // SAFETY: callers pass live objects, and a jump is held back.
    let answer = r::protect(|| unsafe {
        r::Rf_ScalarLogical(bool::from(R_compute_identical(x, y, EXACTLY)).into())
    });
    Ok(answer?.flag()?)
}

fn attribute(x: &Object, name: SEXP) -> Result<Object> {
    let x = x.raw();
    // SAFETY: both are live, and a jump is held back.
    Ok(r::protect(|| unsafe { Rf_getAttrib(x, name) })?)
}

/// Gives a new object the attributes of `shell`.
///
/// # Safety
/// `shell` is live.
pub unsafe fn copy_attributes(
    object: &Object,
    shell: SEXP,
    is_gpuvec: bool,
) -> gpuvec_core::Result<()> {
    let object = object.raw();
    // SAFETY: both are live, the class is protected, and a jump is held back.
    let finished = r::protect(|| unsafe {
        r::SHALLOW_DUPLICATE_ATTRIB(object, shell);
        if is_gpuvec {
            make_immutable(object, Rf_protect(user_class(shell)));
            Rf_unprotect(1);
        }
        r::nil()
    });
    finished.map(drop)
}

impl Form {
    /// `described` is from `form_of()`. The form's R objects are added to `kept`, a pair whose tail holds them.
    pub fn new(described: &Object, kept: &Object) -> Result<Self> {
        let [kind, x, items, held] = described.fields();
        let keep = |object: &Object| {
            let (object, kept) = (object.raw(), kept.raw());
            // SAFETY: both are live, and a jump is held back.
            r::protect(|| unsafe { SETCDR(kept, Rf_cons(object, CDR(kept))) }).map(|_| object)
        };
        let len = || host::describe(&x).map(|(_, len)| len);
        let content = match kind.text() {
            "fixed" => return Ok(Self::Fixed(keep(&x)?)),
            "same" => return Ok(Self::Same(keep(&x)?)),
            "list" => Content::List(
                items.items().map(|own| Self::new(&own, kept)).collect::<Result<_>>()?,
            ),
            "S4" => Content::S4,
            "known" => match resident_arrays(&x)? {
                Some(arrays) => Content::Known(arrays.iter().map(Array::downgrade).collect()),
                None => return Ok(Self::Fixed(keep(&x)?)),
            },
            "array" if x.is_complex() => Content::Complex(complex_parts(&x)?[0].len()),
            "array" => Content::Array(dtype_of(&x)?, len()?),
            _ => Content::Numbers(dtype_of(&x)?, len()?),
        };
        let named = |own: Object| {
            let [name, form] = own.fields();
            let name = CString::new(name.text()).expect("R's strings have no nul");
            Ok((r::symbol(&name), Self::new(&form, kept)?))
        };
        let attributes = held.items().map(named).collect::<Result<Vec<_>>>()?;
        let shell = shell_of(&x, &attributes)?;
        if matches!(content, Content::Numbers(..)) && x.has_gpuvec_class() {
            let shell = shell.raw();
            // SAFETY: the shell is live. A traced value has the class of a gpuvec, and no other.
            r::protect(|| unsafe { Rf_setAttrib(shell, R_ClassSymbol, r::nil()) })?;
        }
        Ok(Self::Node { content, shell: keep(&shell)?, attributes })
    }

    /// Whether `x` has this form, with its arrays on `device`. If so, its inputs are added to `leaves`.
    pub fn matches(&self, x: &Object, device: &Device, leaves: &mut Leaves) -> Result<bool> {
        let (content, shell, attributes) = match self {
            Self::Fixed(own) => return are_identical(*own, x.raw()),
            Self::Same(own) => return Ok(*own == x.raw()),
            Self::Node { content, shell, attributes } => (content, *shell, attributes),
        };
        if !content.matches(x, device, leaves)?
            || !are_identical(shell_of(x, attributes)?.raw(), shell)?
        {
            return Ok(false);
        }
        for (name, form) in attributes {
            if !form.matches(&attribute(x, *name)?, device, leaves)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The arrays of the traced value that this form was made from. Each comes with whether it stands for
    /// plain numbers.
    pub fn outputs(&self, x: &Object, found: &mut Vec<(Array, bool)>) -> Result<()> {
        let Self::Node { content, attributes, .. } = self else { return Ok(()) };
        match content {
            Content::List(forms) => {
                forms
                    .iter()
                    .zip(x.items())
                    .try_for_each(|(form, item)| form.outputs(&item, found))?;
            }
            Content::S4 | Content::Known(_) => {}
            Content::Array(..) => found.push((array(x)?, false)),
            Content::Complex(_) => found.extend(complex_parts(x)?.map(|part| (part, false))),
            Content::Numbers(..) => found.push((array(x)?, true)),
        }
        attributes.iter().try_for_each(|(name, form)| form.outputs(&attribute(x, *name)?, found))
    }

    pub fn build(&self, supply: &mut dyn Supply) -> Result<Object> {
        let (content, shell, attributes) = match self {
            // SAFETY: the form's objects are alive.
            Self::Fixed(own) | Self::Same(own) => return Ok(unsafe { Object::new(*own) }),
            Self::Node { content, shell, attributes } => (content, *shell, attributes),
        };
        let with_attributes = |object: Object, is_gpuvec| {
            // SAFETY: as above.
            unsafe { copy_attributes(&object, shell, is_gpuvec) }.map(|()| object)
        };
        let object = match content {
            Content::List(forms) => {
                let len = forms.len() as isize;
                // SAFETY: a jump is held back.
                let list = r::protect(|| unsafe { Rf_allocVector(SEXPTYPE::VECSXP, len) })?;
                for (form, at) in forms.iter().zip(0..) {
                    let item = form.build(supply)?;
                    // SAFETY: the list has that element.
                    unsafe { SET_VECTOR_ELT(list.raw(), at, item.raw()) };
                }
                with_attributes(list, false)?
            }
            Content::S4 => {
                // SAFETY: a jump is held back.
                with_attributes(r::protect(|| unsafe { r::Rf_allocS4Object() })?, false)?
            }
            Content::Known(_) => {
                unreachable!("nothing is built from the form of an outer variable")
            }
            Content::Array(..) => {
                let array = supply.array()?;
                tracing::set_results_plain(false);
                with_attributes(altrep::wrap_with(array, |_| Ok(()))?, true)?
            }
            Content::Complex(_) => {
                let parts = [supply.array()?, supply.array()?];
                tracing::set_results_plain(false);
                with_attributes(Complex::new(parts)?.without_attributes()?, true)?
            }
            Content::Numbers(dtype, len) => supply.numbers(*dtype, *len, shell)?,
        };
        for (name, form) in attributes {
            let value = form.build(supply)?;
            let (object, value) = (object.raw(), value.raw());
            // SAFETY: all are live, and a jump is held back.
            r::protect(|| unsafe { Rf_setAttrib(object, *name, value) })?;
        }
        Ok(object)
    }
}

impl Content {
    fn matches(&self, x: &Object, device: &Device, leaves: &mut Leaves) -> Result<bool> {
        // SAFETY: the object is live.
        let (sexptype, has_class) = (unsafe { TYPEOF(x.raw()) }, x.has_gpuvec_class());
        let is_like = |dtype: DType, len: usize| {
            Result::Ok(host::describe(x).is_ok_and(|own| own.1 == len) && dtype_of(x)? == dtype)
        };
        let arrays = match self {
            Self::List(forms) => {
                if sexptype != SEXPTYPE::VECSXP || x.items().size_hint().0 != forms.len() {
                    return Ok(false);
                }
                for (form, item) in forms.iter().zip(x.items()) {
                    if !form.matches(&item, device, leaves)? {
                        return Ok(false);
                    }
                }
                return Ok(true);
            }
            Self::S4 => return Ok(x.is_s4()),
            Self::Known(known) => {
                let same = |own: Vec<Array>| {
                    own.len() == known.len()
                        && known.iter().zip(&own).all(|(known, own)| known.is(own))
                };
                return Ok(resident_arrays(x)?.is_some_and(same));
            }
            Self::Numbers(dtype, len) if !has_class && is_like(*dtype, *len)? => {
                leaves.numbers.push(bytes_of(x)?);
                return Ok(true);
            }
            Self::Array(dtype, len) if has_class && is_like(*dtype, *len)? => vec![array(x)?],
            Self::Complex(_) if has_class && x.is_complex() => complex_parts(x)?.into(),
            _ => return Ok(false),
        };
        let has_length = !matches!(self, Self::Complex(len) if *len != arrays[0].len());
        let fits = has_length && std::ptr::eq(arrays[0].device(), device);
        leaves.arrays.extend(arrays);
        Ok(fits)
    }
}

/// Those of plain numbers.
pub fn bytes_of(x: &Object) -> Result<Vec<u8>> {
    let copied = |bytes: &[u8]| collected(bytes.iter().copied());
    Ok(match host::describe(x)?.0.is_real() {
        true => copied(bytemuck::cast_slice(&host::values::<f64>(x)?)),
        false => copied(bytemuck::cast_slice(&host::values::<i32>(x)?)),
    }?)
}
