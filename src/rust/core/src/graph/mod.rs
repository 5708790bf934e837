//! Arrays as nodes of an expression graph. A node is either stored in a buffer or pending.
//!
//! Two invariants hold for every pending node, and `build` keeps them:
//! - the pending nodes below it have its length, so recycling happens only at stored inputs;
//! - it fits in one kernel, which also bounds the depth of any walk or drop.

mod build;
mod evaluate;
mod pending;
mod plan;
mod walk;

use std::sync::atomic::AtomicBool;
use std::sync::Arc;

use parking_lot::Mutex;

pub use build::{MAX_INPUTS, MAX_OPERATIONS};
pub(crate) use pending::PendingList;

use crate::ops::Op;
use crate::{Buffer, DType, Device};

/// An immutable vector on a device. Clones share their values.
#[derive(Clone)]
pub struct Array(Arc<Node>);

struct Node {
    device: &'static Device,
    dtype: DType,
    len: usize,
    /// Locked only to read or replace it, never across an allocation or a launch.
    state: Mutex<State>,
    /// Whether some kernel has computed all of this node without storing it.
    computed: AtomicBool,
}

#[derive(Clone)]
enum State {
    Stored(Arc<Buffer>),
    Pending(Expression),
}

#[derive(Clone)]
struct Expression {
    /// `None` passes the only operand on, converted to `domain`.
    op: Option<&'static Op>,
    domain: DType,
    operands: Vec<Operand>,
    /// An upper bound: shared and since-evaluated nodes make the true extent smaller.
    extent: Extent,
}

#[derive(Clone)]
pub enum Operand {
    Array(Array),
    /// A host value, passed to kernels as an argument. It does not widen a float to a double.
    Scalar(f64, DType),
}

/// The size of the kernel that would compute a node.
#[derive(Clone, Copy, Default)]
struct Extent {
    operations: usize,
    inputs: usize,
    /// Bytes of the inputs, which cannot be freed while the node is pending.
    pinned: usize,
}

impl Array {
    fn new(device: &'static Device, dtype: DType, len: usize, state: State) -> Self {
        Self(Arc::new(Node {
            device,
            dtype,
            len,
            state: Mutex::new(state),
            computed: AtomicBool::new(false),
        }))
    }

    pub(crate) fn from_buffer(buffer: Buffer, dtype: DType) -> Self {
        let (device, len) = (buffer.device(), buffer.bytes() / dtype.size());
        Self::new(device, dtype, len, State::Stored(Arc::new(buffer)))
    }

    pub fn device(&self) -> &'static Device {
        self.0.device
    }

    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> usize {
        self.len() * self.dtype().size()
    }

    /// The buffer, unless the array is pending.
    pub fn stored(&self) -> Option<Arc<Buffer>> {
        match &*self.0.state.lock() {
            State::Stored(buffer) => Some(buffer.clone()),
            State::Pending(_) => None,
        }
    }

    pub(crate) fn is(&self, other: &Array) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl From<&Array> for Operand {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl From<f64> for Operand {
    fn from(value: f64) -> Self {
        Self::Scalar(value, DType::Double)
    }
}
