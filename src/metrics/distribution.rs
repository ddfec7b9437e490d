//! Quantiles of durations to three digits, with an exact maximum.

use crate::time::Span;

/// Each doubling has 2¹⁰ buckets.
const BITS: u32 = 10;
const PAGE: usize = 64;

/// The buckets are HdrHistogram's. Its crate takes a tenth of a run's time to find one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    /// Only the pages that have a count, since each of a thousand groups may use few.
    pages: Vec<Option<Box<[u64; PAGE]>>>,
    max: Span,
}

impl Distribution {
    #[inline(always)]
    pub fn record(&mut self, value: Span, count: u64) {
        if count > 0 {
            self.raise_max(value);
            self.record_estimate(value, count);
        }
    }

    /// Records a sample that stands for `count` values, and has no say in the maximum.
    #[inline(always)]
    pub fn record_estimate(&mut self, value: Span, count: u64) {
        let nanos = value.nanos().max(0) as u64;
        let shift = (nanos | 1 << BITS).ilog2() - BITS;
        self.add(
            (u64::from(shift << BITS) + (nanos >> shift)) as usize,
            count,
        );
    }

    #[inline(always)]
    fn add(&mut self, bucket: usize, count: u64) {
        match self.pages.get_mut(bucket / PAGE) {
            Some(Some(page)) => page[bucket % PAGE] += count,
            _ => self.add_on_new_page(bucket, count),
        }
    }

    #[cold]
    fn add_on_new_page(&mut self, bucket: usize, count: u64) {
        self.pages
            .resize(self.pages.len().max(bucket / PAGE + 1), None);
        self.pages[bucket / PAGE].insert(Box::new([0; PAGE]))[bucket % PAGE] = count;
    }

    /// The buckets that have a count, rising.
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let pages = (0..).step_by(PAGE).zip(&self.pages);
        let pages =
            pages.filter_map(|(first, page)| Some((first..).zip(page.as_deref()?.iter().copied())));
        pages.flatten().filter(|&(_, count)| count > 0)
    }

    /// Makes `value` the maximum if it is greater, without giving it a sample's weight.
    pub fn raise_max(&mut self, value: Span) {
        self.max = self.max.max(value);
    }

    pub fn absorb(&mut self, other: &Self) {
        self.raise_max(other.max);
        other
            .counts()
            .for_each(|(bucket, count)| self.add(bucket as usize, count));
    }

    pub fn quantiles(&self) -> Quantiles {
        let (mut ranks, mut rank) = (Vec::new(), 0);
        for (bucket, count) in self.counts() {
            rank += count;
            let shift = (bucket >> BITS).saturating_sub(1);
            let low = (bucket - (shift << BITS)) << shift;
            let high = low + (1 << shift) - 1;
            let max = self.max.nanos() as u64;
            let value = match low {
                0 => 0,
                _ if low < max => roundest(low, high.min(max)),
                _ => max,
            };
            ranks.push((rank, Span::from_nanos(value as i64)));
        }
        // A few hits may have gone unsampled.
        if ranks.is_empty() && self.max > Span::ZERO {
            ranks.push((1, self.max));
        }
        Quantiles {
            ranks,
            max: self.max,
        }
    }
}

/// The number in `low..=high` with the fewest digits, so that a constant 50 ms reads as 50.
fn roundest(low: u64, high: u64) -> u64 {
    let mut step = 10_u64.pow((high - low).max(1).ilog10());
    while high / (step * 10) * (step * 10) >= low {
        step *= 10;
    }
    high / step * step
}

pub(crate) struct Quantiles {
    /// How many samples are no greater than each value.
    ranks: Vec<(u64, Span)>,
    max: Span,
}

impl Quantiles {
    pub fn at(&self, fraction: f64) -> Option<Span> {
        let &(samples, _) = self.ranks.last()?;
        if fraction >= 1.0 {
            return Some(self.max);
        }
        let wanted = (fraction * samples as f64).ceil() as u64;
        let position = self.ranks.partition_point(|&(rank, _)| rank < wanted);
        Some(self.ranks[position].1)
    }

    /// Over all samples.
    pub fn sum(&self, weigh: impl Fn(Span) -> f64) -> f64 {
        let before = std::iter::once(0).chain(self.ranks.iter().map(|&(rank, _)| rank));
        let parts = self.ranks.iter().zip(before);
        parts
            .map(|(&(rank, value), before)| (rank - before) as f64 * weigh(value))
            .sum()
    }

    /// Each percent up to 90, then twenty points for each further nine up to 99.9999%, then all.
    pub fn curve(&self) -> Vec<(f64, Span)> {
        let body = (0..90).map(|percent| f64::from(percent) / 100.0);
        let tail = (20..=120).map(|step| 1.0 - 10_f64.powf(-f64::from(step) / 20.0));
        (body.chain(tail).chain([1.0]))
            .filter_map(|fraction| Some((fraction, self.at(fraction)?)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantile_is_within_a_thousandth_at_every_size() {
        for nanos in (0..390).map(|power| 1.11_f64.powi(power) as i64) {
            let mut ages = Distribution::default();
            ages.record(Span::from_nanos(nanos), 1);
            ages.raise_max(Span::FOREVER);
            let median = ages.quantiles().at(0.5).unwrap().nanos();
            assert!((median - nanos).abs() <= nanos / 1_000, "{nanos}: {median}");
        }
    }

    #[test]
    fn quantiles_are_the_nearest_rank() {
        let mut latency = Distribution::default();
        assert_eq!(latency.quantiles().at(0.5), None);
        latency.record(Span::ZERO, 50);
        latency.record(Span::from_millis(50), 49);
        latency.record(Span::from_nanos(1_234_567_891), 1);
        let quantiles = latency.quantiles();
        let nanos = [0.5, 0.51, 0.99, 1.0].map(|at| quantiles.at(at).map(Span::nanos));
        assert_eq!(nanos, [0, 50_000_000, 50_000_000, 1_234_567_891].map(Some));
    }
}
