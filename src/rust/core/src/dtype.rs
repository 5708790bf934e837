//! Element types.

use crate::{na, Error, Result};

/// Declared in order of promotion: the greater of two types is their common type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DType {
    Logical,
    Integer,
    Float,
    Double,
}

impl DType {
    pub const ALL: [DType; 4] = [Self::Logical, Self::Integer, Self::Float, Self::Double];

    pub fn name(self) -> &'static str {
        match self {
            Self::Logical => "logical",
            Self::Integer => "integer",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn from_name(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|dtype| dtype.name() == name);
        found.ok_or_else(|| {
            Error::Argument(format!(
                "`type` must be \"double\", \"float\", \"integer\", \"logical\" or \"complex\", \
                 not \"{name}\"."
            ))
        })
    }

    /// The type in which R gives a count of at most `count`.
    pub fn for_count(count: usize) -> Self {
        if count <= i32::MAX as usize {
            Self::Integer
        } else {
            Self::Double
        }
    }

    /// Bytes per element. Logicals take four, as in R.
    pub fn size(self) -> usize {
        match self {
            Self::Double => 8,
            Self::Logical | Self::Integer | Self::Float => 4,
        }
    }

    pub fn is_real(self) -> bool {
        self >= Self::Float
    }

    /// Converts as R's `as.*` functions do. A double can hold every value of every type, so the
    /// result is again a double.
    #[inline]
    pub fn narrow(self, value: f64) -> f64 {
        match self {
            Self::Double => value,
            Self::Float => na::from_float(na::to_float(value)),
            Self::Integer => na::from_integer(na::to_integer(value)),
            Self::Logical => na::from_integer(na::to_logical(value)),
        }
    }

    /// Reads stored elements of this type as doubles. `bytes` must be aligned for the type.
    pub fn decode(self, bytes: &[u8], values: &mut [f64]) {
        match self {
            Self::Double => values.copy_from_slice(bytemuck::cast_slice(bytes)),
            Self::Float => convert(bytemuck::cast_slice(bytes), values, na::from_float),
            Self::Integer | Self::Logical => {
                convert(bytemuck::cast_slice(bytes), values, na::from_integer)
            }
        }
    }

    /// Stores doubles as elements of this type. `bytes` must be aligned for the type.
    pub fn encode(self, values: &[f64], bytes: &mut [u8]) {
        match self {
            Self::Double => bytes.copy_from_slice(bytemuck::cast_slice(values)),
            Self::Float => convert(values, bytemuck::cast_slice_mut(bytes), na::to_float),
            Self::Integer => convert(values, bytemuck::cast_slice_mut(bytes), na::to_integer),
            Self::Logical => convert(values, bytemuck::cast_slice_mut(bytes), na::to_logical),
        }
    }
}

fn convert<A: Copy, B>(from: &[A], to: &mut [B], function: impl Fn(A) -> B) {
    assert_eq!(from.len(), to.len());
    for (target, &source) in to.iter_mut().zip(from) {
        *target = function(source);
    }
}
