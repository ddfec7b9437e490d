//! Who asks for which keys, and how the values behind them change.

use std::sync::Arc;

use super::Latency;
use crate::import::Trace;
use crate::time::{Instant, Span};

#[derive(Clone, Debug)]
pub(crate) struct Traffic {
    /// At least 1. For a trace, its distinct keys.
    pub keys: u32,
    pub demand: Demand,
    pub fan_out: FanOut,
    /// Rank k has weight k^-zipf, so 0 is uniform.
    pub zipf: f64,
    pub changes_every: Option<Span>,
    pub missing: f64,
    pub stale_budget: Option<Span>,
}

/// The keys that one request reads. With more than one, it is a page.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FanOut {
    pub keys: u32,
    pub mode: Reading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Serial,
    Parallel,
    Batch,
}

impl FanOut {
    pub fn reads(self) -> f64 {
        self.keys.into()
    }

    /// The lookups that it makes one after another.
    pub fn rounds(self) -> u32 {
        if self.mode == Reading::Serial {
            self.keys
        } else {
            1
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Demand {
    Poisson(Rate),
    Clients { count: u32, think: Latency },
    Replay(Replay),
}

#[derive(Clone, Debug)]
pub(crate) struct Replay {
    pub trace: Arc<Trace>,
    pub use_ttls: bool,
    pub writes: TracedWrites,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TracedWrites {
    Ignore,
    Store,
    Delete,
}

/// Requests per second: linear between points, flat outside them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rate {
    /// Never empty, and in time order. Two points at one time make a step.
    pub points: Arc<[(Instant, f64)]>,
}

impl Rate {
    pub fn constant(per_second: f64) -> Self {
        let points = Arc::new([(Instant::START, per_second)]);
        Self { points }
    }

    pub fn scaled(self, factor: f64) -> Self {
        if factor == 1.0 {
            return self;
        }
        let points = self.points.iter().map(|&(at, rate)| (at, rate * factor));
        Self {
            points: points.collect(),
        }
    }

    pub fn peak(&self) -> f64 {
        self.points
            .iter()
            .map(|&(_, rate)| rate)
            .fold(0.0, f64::max)
    }

    pub fn at(&self, time: Instant) -> f64 {
        let next = self.points.partition_point(|&(at, _)| at <= time);
        let (from, rate) = self.points[next.saturating_sub(1)];
        match self.points.get(next) {
            Some(&(to, next_rate)) if next > 0 => {
                rate + (next_rate - rate) * (time - from).seconds() / (to - from).seconds()
            }
            _ => rate,
        }
    }
}

impl Traffic {
    /// Requests per second over all keys: the mean for a trace, and for clients the rate that
    /// they reach while answers take no time.
    pub fn rate_at(&self, time: Instant) -> f64 {
        match &self.demand {
            Demand::Poisson(rate) => rate.at(time),
            Demand::Clients { count, think } => f64::from(*count) / think.mean_seconds(),
            Demand::Replay(replay) => replay.trace.mean_rate(),
        }
    }

    /// The same for the reads of keys.
    pub fn reads_at(&self, time: Instant) -> f64 {
        self.rate_at(time) * self.fan_out.reads()
    }

    /// The highest [`Self::rate_at`] up to `time`.
    pub fn peak_until(&self, time: Instant) -> f64 {
        let Demand::Poisson(rate) = &self.demand else {
            return self.rate_at(time);
        };
        let earlier = rate.points.iter().take_while(|it| it.0 < time);
        earlier.fold(rate.at(time), |most, it| most.max(it.1))
    }

    /// Each key's share of the requests. Keys count from 0, hottest first except in a trace.
    pub fn popularity(&self) -> Popularity<'_> {
        let mut popularity = Popularity {
            traffic: self,
            scale: 1.0,
        };
        let total = match self.demand {
            Demand::Poisson(_) | Demand::Clients { .. } if self.zipf == 0.0 => f64::from(self.keys),
            Demand::Poisson(_) | Demand::Clients { .. } => zipf_total(self.keys, self.zipf),
            Demand::Replay(_) => (0..self.keys).map(|key| popularity.share(key)).sum(),
        };
        popularity.scale = total.max(1.0).recip();
        popularity
    }

    /// Whether `key` has no row at the start.
    pub fn starts_missing(&self, key: u32) -> bool {
        // In billionths, so that 29% of 100 is 29 and not 28.999.
        const WHOLE: u64 = 1_000_000_000;
        let share = (self.missing * WHOLE as f64 + 0.5) as u64;
        share > 0 && (u64::from(key) + 1) * share / WHOLE > u64::from(key) * share / WHOLE
    }
}

/// The sum of k^-`exponent` for k from 1 to `keys`. Past the first terms it takes the
/// Euler-Maclaurin formula, whose next term is below the precision of the sum.
fn zipf_total(keys: u32, exponent: f64) -> f64 {
    const SUMMED: u32 = 512;
    let weight = |rank: f64| rank.powf(-exponent);
    let head: f64 = (1..=keys.min(SUMMED)).map(|rank| weight(rank.into())).sum();
    if keys <= SUMMED {
        return head;
    }
    let (from, to) = (f64::from(SUMMED), f64::from(keys));
    let log_ratio = (to / from).ln();
    let integral = match 1.0 - exponent {
        0.0 => log_ratio,
        power => from.powf(power) * (power * log_ratio).exp_m1() / power,
    };
    let correction = |rank: f64| weight(rank) * (0.5 - exponent / (12.0 * rank));
    head + integral + correction(to) - correction(from)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Popularity<'a> {
    traffic: &'a Traffic,
    scale: f64,
}

impl Popularity<'_> {
    pub fn share(&self, key: u32) -> f64 {
        let rank = f64::from(key) + 1.0;
        let weight = match (&self.traffic.demand, self.traffic.zipf) {
            (Demand::Replay(replay), _) => replay.trace.reads_of(key) as f64,
            (_, 0.0) => 1.0,
            (_, 1.0) => rank.recip(),
            (_, exponent) => rank.powf(-exponent),
        };
        weight * self.scale
    }
}
