//! The rate of the requests that are slept through, by the time of their lookups. It leaves out
//! those that arrived while each request was taken in turn.

use crate::sim::traffic::RateCurve;
use crate::time::{Instant, Span};

pub(super) struct SleptRate {
    /// By the time of arrival, with nothing left out.
    pub arrivals: RateCurve,
    /// The mean time from an arrival to its lookups.
    pub delay: Span,
    /// In order of time. Empty only for a group that never steps.
    gaps: Vec<Gap>,
}

struct Gap {
    from: Instant,
    to: Instant,
    mass_before: f64,
}

impl SleptRate {
    /// `delay` is `None` for a group that never steps.
    pub fn new(arrivals: RateCurve, delay: Option<Span>) -> Self {
        let before_the_run = Gap {
            from: Instant::from_nanos(i64::MIN),
            to: Instant::START,
            mass_before: 0.0,
        };
        Self {
            arrivals,
            delay: delay.unwrap_or_default(),
            gaps: Vec::from_iter(delay.map(|_| before_the_run)),
        }
    }

    pub fn pause(&mut self, now: Instant) {
        let (from, to, mass_before) = (now, Instant::NEVER, self.mass_until(now));
        self.gaps.push(Gap {
            from,
            to,
            mass_before,
        });
    }

    pub fn resume(&mut self, now: Instant) {
        if let Some(gap) = self.gaps.last_mut().filter(|it| it.to == Instant::NEVER) {
            gap.to = now;
        }
    }

    fn last_gap(&self, arrived: Instant) -> &Gap {
        &self.gaps[self.gaps.partition_point(|gap| gap.from <= arrived) - 1]
    }

    /// Whether a request that arrived then was slept through.
    pub fn covers(&self, arrived: Instant) -> bool {
        self.gaps.is_empty() || self.last_gap(arrived).to <= arrived
    }

    fn mass_until(&self, arrived: Instant) -> f64 {
        match self.last_gap(arrived) {
            gap if gap.to < arrived => gap.mass_before + self.arrivals.mass(gap.to, arrived),
            gap => gap.mass_before,
        }
    }

    /// The requests expected from `from` to `to`.
    #[inline(always)]
    pub fn mass(&self, from: Instant, to: Instant) -> f64 {
        match self.gaps.is_empty() {
            true => self.arrivals.mass(from, to),
            false => self.mass_between_gaps(from, to),
        }
    }

    #[inline(never)]
    fn mass_between_gaps(&self, from: Instant, to: Instant) -> f64 {
        (self.mass_until(to - self.delay) - self.mass_until(from - self.delay)).max(0.0)
    }

    /// When `mass` requests are expected since `from`.
    #[inline(always)]
    pub fn after(&self, from: Instant, mass: f64) -> Instant {
        match self.gaps.is_empty() {
            true => self.arrivals.after(from, mass),
            false => self.after_between_gaps(from, mass),
        }
    }

    #[inline(never)]
    fn after_between_gaps(&self, from: Instant, mass: f64) -> Instant {
        let target = self.mass_until(from - self.delay) + mass;
        match &self.gaps[self.gaps.partition_point(|gap| gap.mass_before <= target) - 1] {
            gap if gap.to == Instant::NEVER => (gap.from + self.delay).max(from),
            gap => self.arrivals.after(gap.to, target - gap.mass_before) + self.delay,
        }
    }
}
