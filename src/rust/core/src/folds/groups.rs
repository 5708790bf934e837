//! Statistics by group. None uses floating-point atomics, so each repeats to the bit.

use super::many_groups::Groups;
use super::{Fold, Folding, State, Statistic};
use crate::{Array, Buffer, DType, Result};

/// Hopper's multiprocessors, and the kilobytes of shared memory in each. They decide the parts on
/// every card, so that sums are the same.
const PROCESSORS: usize = 132;
const SHARED_KB: usize = 228;
/// A part has at least this many rows, and this many for each group.
const PART_ROWS: usize = 2048;
const ROWS_PER_GROUP: usize = 32;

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
    pub const MAX_GROUPS: usize = 1024;

    /// How many states a part keeps on a GPU. With fewer, more parts run at once.
    pub fn slots(groups: usize) -> usize {
        if groups <= 64 {
            Self::MAX_GROUPS / 2
        } else {
            Self::MAX_GROUPS
        }
    }

    /// As many parts of all columns together as run at once. Each takes a kilobyte besides
    /// the `Slots` of `groups.cu`, which have a count only for means. A wrong guess costs only time.
    fn most_parts(groups: usize, fold: Fold) -> usize {
        let fields = if matches!(fold, Fold::Mean | Fold::Variance) { 4 } else { 3 };
        PROCESSORS
            * (SHARED_KB / (Self::slots(groups) * fields * size_of::<f64>() / 1024 + 1)).min(16)
    }

    pub fn rows(&self) -> usize {
        self.codes.bytes() / DType::Integer.size()
    }
}

impl Array {
    /// Doubles: a row for each group, and a column for each of `cols`. `codes` give each row a group
    /// from 1 to `groups`, or NA for none. A variance takes one column only.
    pub fn by_group(
        &self,
        codes: &Array,
        [groups, cols]: [usize; 2],
        statistic: Statistic,
    ) -> Result<Array> {
        assert_eq!(codes.len() * cols, self.len());
        self.device().require_same("rowsum", codes.device())?;
        // These count places within a group, which takes its rows in order.
        let locates = matches!(statistic.0.fold, Fold::WhichMin | Fold::WhichMax);
        if locates || self.is_empty() || !(1..=Grouping::MAX_GROUPS).contains(&groups) {
            return Groups::new(codes, groups)?.summarise(self, cols, statistic);
        }
        let codes = codes.cast(DType::Integer)?;
        let parts = (Grouping::most_parts(groups, statistic.0.fold) / cols)
            .min(codes.len() / PART_ROWS.max(ROWS_PER_GROUP * groups))
            .max(1);
        let states = self.device().allocate(groups * cols * parts * size_of::<State>())?;
        let grouping =
            Grouping { codes: &*codes.evaluate()?, groups, cols, parts, states: &states };
        let fold = |values: &Array, how: Folding| {
            values.pass_into(
                how.fold.names()[1],
                DType::Double,
                groups * cols,
                |backend, program, out| backend.fold_groups(program, &grouping, how, out),
            )
        };
        self.per_line(statistic, fold, |means| means.take(&codes))
    }
}
