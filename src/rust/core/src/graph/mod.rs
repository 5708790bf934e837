//! Arrays as nodes of an expression graph. A node is stored in a buffer, spilled to the
//! host, overwritten by an assignment, or pending.
//!
//! Three invariants hold for every pending node, and `build` and `view` keep them:
//! - a table, which it may read at any position, is not pending;
//! - the pending nodes below it have its length, so recycling happens only at stored inputs;
//! - it fits in one kernel, which also bounds the depth of any walk or drop.

mod build;
mod evaluate;
mod overwrite;
mod plan;
mod registry;
mod release;
mod slice;
mod spill;
mod transpose;
mod view;
mod walk;

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use build::MAX_OPERATIONS;
use overwrite::{History, Record};
pub(crate) use registry::Registry;

use crate::layout::Layout;
use crate::memory::Spilled;
use crate::ops::Op;
use crate::program::Lookup;
use crate::{Buffer, DType, Device};

/// An immutable vector on a device. Clones share their values.
#[derive(Clone)]
pub struct Array(Arc<Node>);

struct Node {
    device: &'static Device,
    dtype: DType,
    len: usize,
    /// Locked only to read or replace it, never across an allocation on the device or a launch.
    /// A walk locks operands while it holds this, so nothing may lock in the other order.
    state: Mutex<State>,
    /// Whether some kernel has computed all of this node without storing it.
    computed: AtomicBool,
    /// How many operations in progress need this node to stay on the device.
    pins: AtomicUsize,
    last_use: AtomicU64,
    /// Its index in the latest walk that reached it. Only one thread at a time walks a graph.
    walked_at: AtomicUsize,
    /// Few nodes need one, and it takes an allocation.
    history: LazyLock<Mutex<History>>,
}

#[derive(Clone)]
enum State {
    Stored(Arc<Buffer>),
    Spilled(Arc<Spilled>),
    Overwritten(Arc<Record>),
    Pending(Expression),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Residence {
    Stored,
    Spilled,
    Overwritten,
    Pending,
}

#[derive(Clone)]
enum Kind {
    /// Passes the only operand on.
    Convert,
    Apply(&'static Op),
    /// Has no operand.
    Positions(Arc<Layout>),
    /// Its operand is a table.
    View(Arc<Layout>),
    /// Its operands are a table and the keys.
    Find(Lookup),
}

impl Kind {
    /// How many operands, at the front, are tables.
    fn tables(&self) -> usize {
        matches!(self, Self::View(_) | Self::Find(_)).into()
    }

    fn is_pattern(&self) -> bool {
        !matches!(self, Self::Convert | Self::Apply(_))
    }
}

#[derive(Clone)]
struct Expression {
    kind: Kind,
    /// The type to which the operands, other than a table, are converted.
    domain: DType,
    operands: Vec<Operand>,
    /// An estimate. Shared nodes are counted twice, and evaluating a node below trades operations
    /// for one input, so the true operations and inputs together are never more.
    extent: Extent,
    /// For a view that is a transpose, the rows and columns of its table.
    transposes: Option<[usize; 2]>,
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
    /// Layouts and lookups, each of which takes a place among the arguments as an input does.
    patterns: usize,
    /// Bytes of the inputs, which cannot be freed while the node is pending.
    pinned: usize,
}

impl Array {
    fn new(device: &'static Device, dtype: DType, len: usize, state: State) -> Self {
        let array = Self(Arc::new(Node {
            device,
            dtype,
            len,
            state: Mutex::new(state),
            computed: AtomicBool::new(false),
            pins: AtomicUsize::new(0),
            last_use: AtomicU64::new(device.arrays.tick()),
            walked_at: AtomicUsize::new(0),
            history: LazyLock::new(Mutex::default),
        }));
        device.arrays.add(&array);
        array
    }

    fn set_state(&self, state: State) {
        let before = std::mem::replace(&mut *self.0.state.lock(), state);
        // After the lock is released, since this can drop a whole graph.
        drop(before);
    }

    pub(crate) fn from_buffer(buffer: impl Into<Arc<Buffer>>, dtype: DType) -> Self {
        let buffer = buffer.into();
        let (device, len) = (buffer.device(), buffer.bytes() / dtype.size());
        Self::new(device, dtype, len, State::Stored(buffer))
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

    pub fn residence(&self) -> Residence {
        match *self.0.state.lock() {
            State::Stored(_) => Residence::Stored,
            State::Spilled(_) => Residence::Spilled,
            State::Overwritten(_) => Residence::Overwritten,
            State::Pending(_) => Residence::Pending,
        }
    }

    pub(crate) fn stored(&self) -> Option<Arc<Buffer>> {
        match &*self.0.state.lock() {
            State::Stored(buffer) => Some(buffer.clone()),
            _ => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.residence() == Residence::Pending
    }

    pub(crate) fn is(&self, other: &Array) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Operand {
    pub(crate) fn dtype(&self) -> DType {
        match self {
            Operand::Array(array) => array.dtype(),
            Operand::Scalar(_, dtype) => *dtype,
        }
    }

    pub(crate) fn array(&self) -> Option<&Array> {
        match self {
            Operand::Array(array) => Some(array),
            Operand::Scalar(..) => None,
        }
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
