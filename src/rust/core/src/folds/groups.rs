//! Statistics by group. The rows are sorted by group and each group is then a line, so a sum needs
//! no floating-point atomics and repeats to the bit.

use super::{Lines, Statistic};
use crate::layout::Layout;
use crate::order::Order;
use crate::program::Lookup;
use crate::subscript::Subscript;
use crate::{Array, DType, Result};

pub struct Groups {
    /// The rows in the order of their groups, and the group of each.
    rows: Array,
    codes: Array,
    /// How many rows come before each group, and before the end of the last.
    bounds: Array,
}

impl Groups {
    /// `codes` give each row a group from 1 to `count`, or NA for none.
    pub fn new(codes: &Array, count: usize) -> Result<Self> {
        let (codes, rows) = codes.cast(DType::Integer)?.sorted_with_positions(Order::ASCENDING)?;
        let groups = Array::positions(codes.device(), &Layout::range(0, count + 1))?;
        let bounds = codes.find(Lookup::AtMost, &groups)?.cast(DType::Double)?;
        Ok(Self { rows, codes, bounds })
    }

    /// Doubles: a row for each group, and a column for each of the `cols` of `values`. A variance
    /// takes one column only.
    pub fn summarise(&self, values: &Array, cols: usize, statistic: Statistic) -> Result<Array> {
        let rows = self.rows.len();
        assert_eq!(rows * cols, values.len());
        let subscripts = [
            Subscript::Listed { indices: self.rows.clone(), distinct: true },
            Subscript::Run { first: 1, step: 1, count: cols },
        ];
        let sorted = match cols {
            1 => values.take(&self.rows)?,
            _ => values.extract(&[rows, cols], &subscripts)?,
        };
        let bounds = self.bounds.evaluate()?;
        let (before, after) = self.bounds.neighbours()?;
        let longest =
            after.with("-", &before)?.extremes()?.bounds.map_or(0, |sizes| sizes[1] as usize);
        let lines = Lines::Ragged { bounds: &bounds, longest, rows, cols };
        sorted.per_line(lines, statistic, |means| means.take(&self.codes))
    }
}
