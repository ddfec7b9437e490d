//! How many requests a group has slept through.
//!
//! The sleeping share of the rate adds up to a mass, and the count is one fixed Poisson process read
//! at that mass. So no count depends on when the others were asked for, or on the run's length.

use std::collections::VecDeque;

use super::rate::SleptRate;
use crate::scenario::App;
use crate::sim::random::{Concern, Draw, Seed};
use crate::time::Instant;

/// Shares are summed as whole numbers of this, so that rounding errors do not pile up.
pub(super) const SHARE_UNIT: f64 = 1.0 / (1_u64 << 60) as f64;
const BLOCK: f64 = (1 << 24) as f64;

#[inline]
pub(super) fn units(share: f32) -> i64 {
    (f64::from(share) / SHARE_UNIT) as i64
}

pub(super) struct SleptCount {
    latest: Checkpoint,
    reported: u64,
    process: PoissonProcess,
    /// Only for a retry budget: the checkpoints of its window, and the process at the window's start.
    recent: Option<(VecDeque<Checkpoint>, PoissonProcess)>,
}

#[derive(Clone, Copy, Default)]
struct Checkpoint {
    at: Instant,
    share: i64,
    mass_before: f64,
}

impl Checkpoint {
    #[inline]
    fn mass_until(&self, time: Instant, rate: &SleptRate) -> f64 {
        self.mass_before + self.share as f64 * SHARE_UNIT * rate.mass(self.at, time.max(self.at))
    }
}

impl SleptCount {
    pub fn new(has_budget: bool, seed: Seed) -> Self {
        Self {
            latest: Checkpoint::default(),
            reported: 0,
            process: PoissonProcess::new(seed),
            recent: has_budget.then(|| (VecDeque::new(), PoissonProcess::new(seed))),
        }
    }

    /// So many [`units`] of the rate fall asleep or, if negative, wake.
    #[inline]
    pub fn shift(&mut self, units: i64, now: Instant, rate: &SleptRate) {
        self.latest = Checkpoint {
            at: now,
            share: self.latest.share + units,
            mass_before: self.latest.mass_until(now, rate),
        };
        if let Some((history, _)) = &mut self.recent {
            history.pop_back_if(|last| last.at == now);
            history.push_back(self.latest);
            while (history.get(1)).is_some_and(|second| second.at <= now - App::BUDGET_WINDOW) {
                history.pop_front();
            }
        }
    }

    pub fn share(&self) -> f64 {
        self.latest.share as f64 * SHARE_UNIT
    }

    /// The requests since this was last asked.
    pub fn take(&mut self, now: Instant, rate: &SleptRate) -> u64 {
        let total = self.process.count(self.latest.mass_until(now, rate));
        total - std::mem::replace(&mut self.reported, total)
    }

    /// The requests of the retry budget's window.
    pub fn recent(&mut self, now: Instant, rate: &SleptRate) -> u64 {
        let (Some((history, behind)), from) = (&mut self.recent, now - App::BUDGET_WINDOW) else {
            return 0;
        };
        let position = history
            .partition_point(|it| it.at <= from)
            .saturating_sub(1);
        let earlier = (history.get(position)).map_or(0.0, |it| it.mass_until(from, rate));
        (self.process.count(self.latest.mass_until(now, rate)))
            .saturating_sub(behind.count(earlier))
    }
}

/// A Poisson process of rate 1 that its seed fixes whole. Each block's points are split between its
/// halves, and so on, only as far as a question needs.
struct PoissonProcess {
    seed: Seed,
    passed: u64,
    /// The stretches not yet passed, with their points, the nearest last.
    ahead: Vec<(f64, f64, u64)>,
    drawn_until: f64,
}

impl PoissonProcess {
    fn new(seed: Seed) -> Self {
        let (passed, ahead, drawn_until) = (0, Vec::new(), 0.0);
        Self {
            seed,
            passed,
            ahead,
            drawn_until,
        }
    }

    /// The points up to `mass`, which must not fall from one call to the next.
    fn count(&mut self, mass: f64) -> u64 {
        let seed = self.seed;
        let rng_at = |point: f64| seed.of_bits(point.to_bits()).rng(Concern::SleptCount);
        loop {
            let Some((from, to, points)) = self.ahead.pop() else {
                let from = self.drawn_until;
                self.drawn_until += BLOCK;
                (self.ahead).push((from, from + BLOCK, rng_at(from).poisson(BLOCK)));
                continue;
            };
            let middle = from.midpoint(to);
            if to <= mass {
                self.passed += points;
            } else if points == 0 || mass <= from || middle <= from {
                self.ahead.push((from, to, points));
                return self.passed;
            } else {
                let first = rng_at(middle).binomial(points, 0.5);
                (self.ahead).extend([(middle, to, points - first), (from, middle, first)]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_poisson_whatever_was_asked_before() {
        let mut process = PoissonProcess::new(Seed(1));
        let counts = Vec::from_iter((0..=10_000).map(|step| process.count(f64::from(step) * 3e3)));
        assert_eq!(PoissonProcess::new(Seed(1)).count(3e7), counts[10_000]);
        let square = |[before, after]: &[u64; 2]| ((after - before) as f64 - 3e3).powi(2);
        let variance = counts.array_windows().map(square).sum::<f64>() / 1e4;
        // The variance of 10,000 samples is off by √(2/10,000) = 1.4%; this allows four times that.
        assert!((variance / 3e3 - 1.0).abs() < 0.057, "{variance}");
    }
}
