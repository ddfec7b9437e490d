//! Seeded draws. Each concern has its own stream, so that one cannot disturb another.

use std::f64::consts::{SQRT_2, TAU};

use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Distribution, Exp1, Gamma, Poisson, StandardNormal};

use statrs::function::erf::{erfc, erfc_inv};

use crate::scenario::Latency;
use crate::time::Span;

pub(super) type Rng = rand::rngs::Xoshiro256PlusPlus;

#[derive(Clone, Copy)]
pub(super) enum Concern {
    Arrivals,
    Routing,
    Ttl,
    Eviction,
    EarlyRefresh,
    ExpiryCycle,
    Start,
    Queries,
    Retries,
    Changes,
    Script,
    Sleep,
    /// Draws that affect the metrics but not the run.
    Reporting,
    SleptCount,
    Forecast,
    Work,
    Instances,
    Pages,
    Stepping,
    SleptLatency,
    SleptPages,
    SleptWorkers,
    SleptWaits,
    LastHits,
    Locals,
    LocalSample,
}

/// A run's seed.
#[derive(Clone, Copy)]
pub(super) struct Seed(pub u64);

impl Seed {
    /// The seed of one of several like things, such as layers or groups.
    pub fn of(self, index: usize) -> Seed {
        self.of_bits(index as u64)
    }

    pub fn of_bits(self, bits: u64) -> Seed {
        Seed(scramble(scramble(self.0) ^ bits))
    }

    /// SplitMix64's output at any position, for draws that are to be made again.
    #[inline]
    pub fn bits_at(self, position: u32) -> u64 {
        scramble(self.0.wrapping_add(GOLDEN.wrapping_mul(position.into())))
    }

    pub fn rng(self, concern: Concern) -> Rng {
        Rng::seed_from_u64(scramble(!self.0).wrapping_add(concern as u64))
    }
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's step.
#[inline]
fn scramble(mut bits: u64) -> u64 {
    bits = bits.wrapping_add(GOLDEN);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub(super) trait Draw: RngExt + Sized {
    /// Uniform from 0 up to 1.
    #[inline]
    fn fraction(&mut self) -> f64 {
        self.random()
    }

    /// Draws nothing where the answer is known to be no.
    #[inline]
    fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.fraction() < probability
    }

    /// One of `0..count`.
    #[inline]
    fn one_of(&mut self, count: u32) -> u32 {
        if count == 1 {
            0
        } else {
            self.random_range(0..count)
        }
    }

    /// Exponential with mean 1.
    #[inline(always)]
    fn exponential(&mut self) -> f64 {
        Exp1.sample(self)
    }

    fn normal(&mut self) -> f64 {
        self.sample(StandardNormal)
    }

    /// The sum of so many exponentials.
    fn gamma(&mut self, count: f64) -> f64 {
        Gamma::new(count, 1.0).map_or(0.0, |gamma| gamma.sample(self))
    }

    fn poisson(&mut self, mean: f64) -> u64 {
        Poisson::new(mean).map_or(0, |poisson| poisson.sample(self) as u64)
    }

    fn binomial(&mut self, trials: u64, probability: f64) -> u64 {
        Binomial::new(trials, probability.min(1.0)).map_or(0, |binomial| binomial.sample(self))
    }

    #[inline(always)]
    fn duration(&mut self, latency: Latency) -> Span {
        match latency {
            Latency::Constant(span) => span,
            _ => self.varying_duration(&latency),
        }
    }

    fn varying_duration(&mut self, latency: &Latency) -> Span {
        match *latency {
            Latency::Constant(span) => span,
            Latency::LogNormal { median, sigma } => median.scaled((sigma * self.normal()).exp()),
            Latency::Exponential { mean } => mean.scaled(self.exponential()),
            Latency::Uniform { min, max } => min + (max - min).scaled(self.fraction()),
        }
    }
}

impl Draw for Rng {}

/// The duration that this share of the draws exceed.
pub(super) fn at_tail(latency: Latency, tail: f64) -> Span {
    let tail = tail.max(f64::MIN_POSITIVE);
    match latency {
        Latency::Constant(span) => span,
        Latency::LogNormal { median, sigma } => {
            median.scaled((sigma * SQRT_2 * erfc_inv(2.0 * tail)).exp())
        }
        Latency::Exponential { mean } => mean.scaled(-tail.ln()),
        Latency::Uniform { min, max } => max - (max - min).scaled(tail),
    }
}

/// The share of the draws that exceed `span`.
pub(super) fn tail_beyond(latency: Latency, span: Span) -> f64 {
    match latency {
        _ if span < at_tail(latency, 1.0 - f64::EPSILON) => 1.0,
        _ if span >= at_tail(latency, 0.0) => 0.0,
        Latency::Constant(_) => 0.0,
        Latency::LogNormal { median, sigma } => {
            erfc((span.seconds() / median.seconds()).ln() / (sigma * SQRT_2)) / 2.0
        }
        Latency::Exponential { mean } => (-span.seconds() / mean.seconds()).exp(),
        Latency::Uniform { min, max } => (max - span).seconds() / (max - min).seconds(),
    }
}

/// About the most that a Poisson count with this `mean` comes to if it is looked at so many times.
pub(super) fn poisson_peak(mean: f64, looks: f64) -> u32 {
    let mut count = mean.floor();
    // The chance of the likeliest count, by Stirling's formula.
    let mut chance = if mean < 1.0 {
        (-mean).exp()
    } else {
        (TAU * mean).sqrt().recip()
    };
    loop {
        chance *= mean / (count + 1.0);
        if chance * looks < 1.0 || count >= 1e9 {
            return count.min(1e9) as u32;
        }
        count += 1.0;
    }
}

/// A random order of `0..len` that takes no memory: a Feistel network, applied until it falls in
/// range.
#[derive(Clone, Copy)]
pub(super) struct Shuffle {
    len: u32,
    half_bits: u32,
    secret: u64,
}

impl Shuffle {
    pub fn new(len: u32, rng: &mut Rng) -> Self {
        Self {
            len,
            // Halves of fewer bits shuffle unevenly.
            half_bits: (len.max(64) - 1).ilog2() / 2 + 1,
            secret: rng.random(),
        }
    }

    pub fn at(&self, position: u32) -> u32 {
        let mask = (1 << self.half_bits) - 1;
        let mut value = u64::from(position);
        loop {
            for round in 0..6 {
                let (left, right) = (value >> self.half_bits, value & mask);
                let noise = scramble(self.secret ^ (round << 32) ^ right) & mask;
                value = right << self.half_bits | (left ^ noise);
            }
            if value < u64::from(self.len) {
                return value as u32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffle_has_each_item_once() {
        for len in [1, 2, 63, 64, 65, 1_000] {
            let shuffle = Shuffle::new(len, &mut Seed(1).rng(Concern::Script));
            let mut items: Vec<u32> = (0..len).map(|position| shuffle.at(position)).collect();
            items.sort_unstable();
            assert!(items.into_iter().eq(0..len));
        }
    }

    #[test]
    fn any_item_is_as_likely_to_come_first() {
        let (mut rng, mut firsts) = (Seed(1).rng(Concern::Script), [0; 10]);
        for _ in 0..10_000 {
            firsts[Shuffle::new(10, &mut rng).at(0) as usize] += 1;
        }
        // Binomial(10,000, 0.1) has a standard deviation of 30; this allows four.
        assert!(
            firsts.iter().all(|count| (880..=1_120).contains(count)),
            "{firsts:?}"
        );
    }

    #[test]
    fn scrambling_gives_the_published_outputs_of_splitmix64() {
        assert_eq!(scramble(0), 0xe220_a839_7b1d_cdaf);
        assert_eq!(scramble(1_234_567), 6_457_827_717_110_365_317);
    }
}
