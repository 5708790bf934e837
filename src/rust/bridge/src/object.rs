//! Makes and reads protected R objects.

use std::ffi::CStr;

use extendr_ffi::{
    R_NamesSymbol, Rf_allocVector, Rf_getAttrib, Rf_protect, Rf_unprotect, ALTREP, DATAPTR_RO,
    R_CHAR, SET_STRING_ELT, SET_VECTOR_ELT, SEXPTYPE, STRING_ELT, TYPEOF, VECTOR_ELT, XLENGTH,
};
use gpuvec_core::{na, Result};

use crate::r;
pub use crate::r::Object;

impl Object {
    pub fn null() -> Self {
        // SAFETY: `NULL` is always live.
        unsafe { Self::new(r::nil()) }
    }

    pub fn strings(strings: &[&str]) -> Result<Self> {
        // SAFETY: the vector is protected while its elements are made.
        r::protect(|| unsafe {
            let vector = Rf_protect(Rf_allocVector(SEXPTYPE::STRSXP, strings.len() as isize));
            for (index, text) in strings.iter().enumerate() {
                SET_STRING_ELT(vector, index as isize, r::string(text));
            }
            Rf_unprotect(1);
            vector
        })
    }

    pub fn list(items: &[Object]) -> Result<Self> {
        // SAFETY: the items are live, and nothing allocates after the list is made.
        r::protect(|| unsafe {
            let list = Rf_allocVector(SEXPTYPE::VECSXP, items.len() as isize);
            for (index, item) in items.iter().enumerate() {
                SET_VECTOR_ELT(list, index as isize, item.raw());
            }
            list
        })
    }

    /// The length of an argument that the package's R code has made of this type.
    fn len_as(&self, sexptype: SEXPTYPE) -> usize {
        // SAFETY: the object is live, and is asked for its length only if it is a vector.
        unsafe {
            assert!(TYPEOF(self.raw()) == sexptype, "an argument has the wrong type");
            XLENGTH(self.raw()) as usize
        }
    }

    fn slice<T>(&self, sexptype: SEXPTYPE) -> Result<&[T]> {
        let (len, vector) = (self.len_as(sexptype), self.raw());
        if len == 0 {
            return Ok(&[]);
        }
        // SAFETY: the first call expands a compact vector, which may fail; the second cannot.
        // Callers pair `T` with its type.
        unsafe {
            if ALTREP(vector) != 0 {
                r::protect(|| {
                    DATAPTR_RO(vector);
                    r::nil()
                })?;
            }
            Ok(std::slice::from_raw_parts(DATAPTR_RO(vector).cast(), len))
        }
    }

    pub fn doubles(&self) -> Result<&[f64]> {
        self.slice(SEXPTYPE::REALSXP)
    }

    /// The value of a logical, integer or double vector of one element, unless it is an ALTREP.
    pub fn plain_scalar(&self) -> Option<f64> {
        // SAFETY: the object is live, and is read only as the type and length that it has.
        unsafe {
            let is_one = || ALTREP(self.raw()) == 0 && XLENGTH(self.raw()) == 1;
            match TYPEOF(self.raw()) {
                SEXPTYPE::REALSXP if is_one() => Some(*DATAPTR_RO(self.raw()).cast()),
                SEXPTYPE::INTSXP | SEXPTYPE::LGLSXP if is_one() => {
                    Some(na::from_integer(*DATAPTR_RO(self.raw()).cast()))
                }
                _ => None,
            }
        }
    }

    /// The value of `TRUE` or `FALSE`, unless it is an ALTREP.
    pub fn plain_flag(&self) -> Option<bool> {
        // SAFETY: the object is live.
        let is_logical = unsafe { TYPEOF(self.raw()) } == SEXPTYPE::LGLSXP;
        self.plain_scalar().filter(|value| is_logical && !value.is_nan()).map(|value| value != 0.0)
    }

    /// The real and imaginary part of each element of a complex vector.
    pub fn pairs(&self) -> Result<&[[f64; 2]]> {
        self.slice(SEXPTYPE::CPLXSXP)
    }

    pub fn is_character(&self) -> bool {
        // SAFETY: the object is live.
        unsafe { TYPEOF(self.raw()) == SEXPTYPE::STRSXP }
    }

    pub fn is_s4(&self) -> bool {
        // SAFETY: the object is live.
        unsafe { extendr_ffi::Rf_isS4(self.raw()) }.into()
    }

    /// The same object, protected once more.
    pub fn share(&self) -> Self {
        // SAFETY: the object is live.
        unsafe { Self::new(self.raw()) }
    }

    pub fn is_complex(&self) -> bool {
        // SAFETY: the object is live.
        unsafe { TYPEOF(self.raw()) == SEXPTYPE::CPLXSXP }
    }

    /// Whether there is a real or complex number in it, at any depth.
    pub fn holds_reals(&self) -> bool {
        // SAFETY: the object is live.
        match unsafe { TYPEOF(self.raw()) } {
            real @ (SEXPTYPE::REALSXP | SEXPTYPE::CPLXSXP) => self.len_as(real) > 0,
            SEXPTYPE::VECSXP => self.items().any(|item| item.holds_reals()),
            _ => false,
        }
    }

    /// A count that R passes as one double.
    pub fn count(&self) -> Result<usize> {
        Ok(self.doubles()?[0] as usize)
    }

    /// The elements of a list. Each is protected only while it is held, since R has room for few.
    pub fn items(&self) -> impl Iterator<Item = Object> + '_ {
        // SAFETY: the list is live, and the indices are within it.
        let item = |index: usize| unsafe { Self::new(VECTOR_ELT(self.raw(), index as isize)) };
        (0..self.len_as(SEXPTYPE::VECSXP)).map(item)
    }

    /// The elements of a list that has just so many.
    pub fn fields<const N: usize>(&self) -> [Object; N] {
        let mut items = self.items();
        assert_eq!(self.len_as(SEXPTYPE::VECSXP), N);
        std::array::from_fn(|_| items.next().expect("it has the length"))
    }

    /// The element of a named list that has this name.
    pub fn field(&self, name: &str) -> Object {
        // SAFETY: the list is live, and R allocates nothing to get its names.
        let names = unsafe { Self::new(Rf_getAttrib(self.raw(), R_NamesSymbol)) };
        let at = names.texts().position(|own| own == name);
        at.and_then(|at| self.items().nth(at)).expect("the list has the field")
    }

    /// Whether it has the class of a gpuvec, as host data can.
    pub fn has_gpuvec_class(&self) -> bool {
        self.inherits(c"gpuvec")
    }

    pub fn has_class(&self) -> bool {
        // SAFETY: the object is live.
        unsafe { r::Rf_isObject(self.raw()) }.into()
    }

    pub fn inherits(&self, class: &CStr) -> bool {
        // SAFETY: the object is live, and the name is a C string.
        unsafe { r::Rf_inherits(self.raw(), class.as_ptr()) }.into()
    }

    /// Whether it is a vector of this type that is no ALTREP, so that reading it cannot fail.
    pub fn is_plain(&self, sexptype: SEXPTYPE) -> bool {
        // SAFETY: the object is live.
        unsafe { TYPEOF(self.raw()) == sexptype && ALTREP(self.raw()) == 0 }
    }

    pub fn is_null(&self) -> bool {
        self.raw() == r::nil()
    }

    pub fn flag(&self) -> Result<bool> {
        Ok(self.slice::<i32>(SEXPTYPE::LGLSXP)?[0] != 0)
    }

    pub fn flags<const N: usize>(&self) -> Result<[bool; N]> {
        let flags = self.slice::<i32>(SEXPTYPE::LGLSXP)?;
        Ok(std::array::from_fn(|index| flags[index] != 0))
    }

    /// The text of one string in UTF-8, unless it is an ALTREP.
    pub fn plain_text(&self) -> Option<&str> {
        let is_one = self.is_plain(SEXPTYPE::STRSXP) && self.len_as(SEXPTYPE::STRSXP) == 1;
        // SAFETY: the vector holds the string, which lives as long as it does.
        is_one.then(|| unsafe { CStr::from_ptr(R_CHAR(STRING_ELT(self.raw(), 0))) })?.to_str().ok()
    }

    pub fn text(&self) -> &str {
        assert_eq!(self.len_as(SEXPTYPE::STRSXP), 1);
        self.texts().next().expect("it has the length")
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len_as(SEXPTYPE::STRSXP)).map(|index| {
            // SAFETY: the vector holds the string, which lives as long as it does.
            let text = unsafe { CStr::from_ptr(R_CHAR(STRING_ELT(self.raw(), index as isize))) };
            text.to_str().expect("R passes UTF-8")
        })
    }
}
