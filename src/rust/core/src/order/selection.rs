//! Order statistics without a full sort, after Floyd and Rivest: a sample gives two values that
//! very likely enclose each wanted rank, and only what lies between them is sorted.

use super::Order;
use crate::layout::Layout;
use crate::program::Lookup;
use crate::transfer::Host;
use crate::{Array, DType, Operand, Result};

const SAMPLE: usize = 1 << 14;
/// A shorter array is simply sorted.
const LEAST_LEN: usize = 4 * SAMPLE;
/// How far from a rank's expected place in the sample its bounds are taken: three standard errors
/// at the median. Bounds that miss cost time and not correctness.
const MARGIN: usize = 192;

impl Array {
    /// The values at `ranks`, counted from one, among the `present` that are not missing.
    pub fn order_statistics(&self, ranks: &[f64], present: usize) -> Result<Vec<f64>> {
        assert!(ranks.iter().all(|rank| (1.0..=present as f64).contains(rank)));
        if self.len() < LEAST_LEN {
            return self.at_ranks(ranks);
        }
        // Bin `2k` has the values between bounds `k - 1` and `k`, and bin `2k + 1` those equal to
        // bound `k`, which need no sorting however many they are.
        let bounds = self.bounds_around(ranks, present)?;
        let table = self.upload(self.dtype(), &bounds)?;
        let bins =
            table.find(Lookup::Below, self)?.with("+", &table.find(Lookup::AtMost, self)?)?;
        let bins = bins.with("+", Operand::Scalar(1.0, DType::Integer))?;
        let bins = self.map("is.na")?.choose(bins.missing(), &bins)?;
        let counts = bins.tabulate(2 * bounds.len() + 1)?.to_doubles()?;

        let mut before = vec![0.0];
        counts.iter().for_each(|count| before.push(before[before.len() - 1] + count));
        let bin_of = |rank: f64| before.partition_point(|count| *count < rank) - 1;
        let mut wanted = vec![0.0; counts.len()];
        ranks
            .iter()
            .map(|rank| bin_of(*rank))
            .filter(|bin| bin % 2 == 0)
            .for_each(|bin| wanted[bin] = 1.0);

        let kept_before = |bin: usize| (0..bin).map(|bin| wanted[bin] * counts[bin]).sum::<f64>();
        let inner =
            ranks.iter().map(|rank| kept_before(bin_of(*rank)) + rank - before[bin_of(*rank)]);
        let mask = self
            .upload(DType::Logical, &wanted)?
            .take(&bins)?
            .with("identical", Operand::Scalar(1.0, DType::Logical))?;
        let found = self.filter(&mask)?.at_ranks(&inner.collect::<Vec<f64>>())?;
        let values = ranks.iter().zip(found).map(|(rank, found)| match bin_of(*rank) {
            bin if bin % 2 == 1 => bounds[bin / 2],
            _ => found,
        });
        Ok(values.collect())
    }

    fn at_ranks(&self, ranks: &[f64]) -> Result<Vec<f64>> {
        self.sorted(Order::ASCENDING)?.take(&self.upload(DType::Double, ranks)?)?.to_doubles()
    }

    /// Increasing values of the array.
    fn bounds_around(&self, ranks: &[f64], present: usize) -> Result<Vec<f64>> {
        // Random places, so that no pattern in the data can bias the sample. Any fixed key will do.
        let draws = Array::positions(self.device(), &Layout::range(0, SAMPLE))?;
        let operands = vec![(&draws).into(), 0.0.into(), 0.0.into(), (self.len() as f64).into()];
        let mut sample = self.take(&Array::apply("sample.int", operands)?)?.to_doubles()?;
        sample.retain(|value| !value.is_nan());
        sample.sort_unstable_by(f64::total_cmp);
        let around = |rank: &f64| {
            let place = (rank / present as f64 * sample.len() as f64) as usize;
            [place.checked_sub(MARGIN), Some(place + MARGIN)]
        };
        let places = ranks.iter().flat_map(around).flatten();
        let mut bounds: Vec<f64> = places.filter_map(|place| sample.get(place).copied()).collect();
        bounds.sort_unstable_by(f64::total_cmp);
        bounds.dedup();
        Ok(bounds)
    }

    fn upload(&self, dtype: DType, values: &[f64]) -> Result<Array> {
        Array::from_host(self.device(), dtype, Host::Doubles(values))
    }
}
