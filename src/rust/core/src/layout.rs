//! Regular patterns of positions in an array: ranges, slices, repeats and permuted dimensions.

/// A kernel takes a layout of at most this many axes as an argument.
pub const MAX_RANK: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub extent: usize,
    /// Zero repeats an element, and a negative step goes backwards.
    pub step: isize,
}

/// Maps an index to a position, both counted from zero. The first axis varies fastest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    offset: usize,
    axes: Vec<Axis>,
}

impl Layout {
    /// Keeps as few axes as give the same positions, but at least one.
    pub fn new(offset: usize, axes: impl IntoIterator<Item = Axis>) -> Self {
        let mut merged: Vec<Axis> = Vec::new();
        for axis in axes.into_iter().filter(|axis| axis.extent != 1) {
            match merged.last_mut() {
                Some(last) if last.step * last.extent as isize == axis.step => {
                    last.extent *= axis.extent;
                }
                _ => merged.push(axis),
            }
        }
        if merged.is_empty() {
            merged.push(Axis { extent: 1, step: 1 });
        }
        Self { offset, axes: merged }
    }

    pub fn range(first: usize, len: usize) -> Self {
        Self::new(first, [Axis { extent: len, step: 1 }])
    }

    /// Each of `len` positions `each` times in a row, and all that `times` over.
    pub fn repeating(each: usize, len: usize, times: usize) -> Self {
        Self::new(0, [(each, 0), (len, 1), (times, 0)].map(|(extent, step)| Axis { extent, step }))
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn position(&self, mut index: usize) -> usize {
        let mut position = self.offset as isize;
        for axis in &self.axes {
            position += (index % axis.extent) as isize * axis.step;
            index /= axis.extent;
        }
        position as usize
    }

    /// Whether every position lies in an array of `len` elements.
    pub fn fits(&self, len: usize) -> bool {
        let spans = || self.axes.iter().map(|axis| (axis.extent as isize - 1) * axis.step);
        let least = self.offset as isize + spans().filter(|span| *span < 0).sum::<isize>();
        let greatest = self.offset as isize + spans().filter(|span| *span > 0).sum::<isize>();
        self.is_empty() || (least >= 0 && (greatest as usize) < len)
    }

    /// The positions of `self` at those of `outer`, if they are again regular for certain.
    pub fn at(&self, outer: &Layout) -> Option<Layout> {
        let [Axis { step, .. }] = self.axes[..] else { return None };
        let axes = outer.axes.iter().map(|axis| Axis { step: axis.step * step, ..*axis });
        Some(Self::new(self.position(outer.offset), axes))
    }

    /// Divides `count` indices from `start` on into stretches along the first axis. Each is given
    /// as its first position and its length.
    pub fn runs(&self, start: usize, count: usize) -> impl Iterator<Item = (usize, usize)> + '_ {
        let (extent, end, mut index) = (self.axes[0].extent, start + count, start);
        std::iter::from_fn(move || {
            let (first, len) = (index, (extent - index % extent).min(end - index));
            index += len;
            (len > 0).then(|| (self.position(first), len))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(layout: &Layout) -> Vec<usize> {
        (0..layout.len()).map(|index| layout.position(index)).collect()
    }

    #[test]
    fn whole_columns_are_one_range() {
        let columns = Layout::new(8, [Axis { extent: 4, step: 1 }, Axis { extent: 3, step: 4 }]);
        assert_eq!(columns, Layout::range(8, 12));
    }

    #[test]
    fn a_layout_of_a_reversed_range_is_regular() {
        let reversed = Layout::new(9, [Axis { extent: 10, step: -1 }]);
        let composed = reversed.at(&Layout::repeating(2, 2, 2)).unwrap();
        assert_eq!(positions(&composed), [9, 9, 8, 8, 9, 9, 8, 8]);
        assert!(composed.fits(10) && !composed.fits(9));
        assert_eq!(composed.at(&reversed), None);
    }
}
