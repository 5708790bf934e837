//! Few groups: each has a state in each part of the rows, and the parts are then merged.

use crate::reduce::{Reduction, Statistic};
use crate::{Array, Buffer, DType, Launch, Result};

/// A part has at least this many rows, and one for each group. One warp works through it, so long parts
/// would leave a GPU idle.
const PART_ROWS: usize = 512;

/// Few groups, each of which has a state in each part of each column.
#[derive(Clone, Copy)]
pub struct Grouping<'a> {
    /// An integer for each row. One that is not from 1 to `groups` leaves its row out.
    pub codes: &'a Buffer,
    pub groups: usize,
    pub cols: usize,
    pub parts: usize,
    /// Room for all those states.
    pub states: &'a Buffer,
}

impl Grouping<'_> {
    /// The most groups whose states fit in the shared memory that any card gives a block.
    pub fn most_groups(statistic: &Statistic) -> usize {
        if statistic.state_bytes <= 32 {
            1024
        } else {
            512
        }
    }

    pub fn rows(&self) -> usize {
        self.codes.bytes() / DType::Integer.size()
    }
}

pub(super) fn reduce(
    values: &Array,
    codes: &Array,
    [groups, cols]: [usize; 2],
    reduction: Reduction,
) -> Result<Array> {
    let (codes, statistic) = (codes.cast(DType::Integer)?, reduction.statistic);
    let parts = (values.device().backend()?.group_parts(groups, statistic) / cols)
        .min(codes.len() / PART_ROWS.max(groups))
        .max(1);
    let states = values.device().allocate(groups * cols * parts * statistic.state_bytes)?;
    let grouping = Grouping { codes: &*codes.evaluate()?, groups, cols, parts, states: &states };
    let name = format!("group_{}", statistic.plural);
    values.pass_into(&name, (DType::Double, groups * cols), |backend, program, out| {
        backend.launch(Launch::Groups { program, grouping, reduction, out })
    })
}
