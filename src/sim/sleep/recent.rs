//! The slept requests of the last few seconds, which a retry budget counts too.

use std::collections::VecDeque;

use crate::sim::calendar::Calendar;
use crate::sim::random::{Draw, Rng};
use crate::sim::request::{BUDGET_STEP, BUDGET_WINDOW};
use crate::sim::traffic::RateCurve;
use crate::time::Instant;

pub(super) struct RecentSleep {
    /// Changes still to come in the share of the group's rate that is asleep.
    changes: Calendar<f32>,
    /// The changes within the window, and the last one before it.
    history: VecDeque<Checkpoint>,
    /// The requests that have been drawn and are still within the window, and their sum.
    drawn: VecDeque<Drawn>,
    total: u64,
    next_draw: Instant,
    rng: Rng,
}

/// The requests between two readings of the slept mass.
struct Drawn {
    from: f64,
    to: f64,
    count: u64,
}

#[derive(Clone, Copy, Default)]
struct Checkpoint {
    at: Instant,
    share: f64,
    mass_before: f64,
}

impl Checkpoint {
    fn mass_until(&self, time: Instant, rate: &RateCurve) -> f64 {
        self.mass_before + self.share * rate.mass(self.at, time.max(self.at))
    }
}

impl RecentSleep {
    pub fn new(rng: Rng) -> Self {
        Self {
            changes: Calendar::default(),
            history: VecDeque::new(),
            drawn: VecDeque::new(),
            total: 0,
            next_draw: Instant::START,
            rng,
        }
    }

    /// A stream with this `share`, asleep until `old` (now, if it was awake), now sleeps until `new`.
    pub fn move_end(
        &mut self,
        share: f32,
        old: Instant,
        new: Instant,
        now: Instant,
        rate: &RateCurve,
    ) {
        if old != new {
            self.changes.push(old, share);
            self.changes.push(new, -share);
            self.catch_up(now, rate);
        }
    }

    pub fn requests(&mut self, now: Instant, rate: &RateCurve) -> u64 {
        if now >= self.next_draw {
            self.next_draw = now + BUDGET_STEP;
            self.catch_up(now, rate);
            let until = |checkpoint: Option<&Checkpoint>, time| {
                checkpoint.map_or(0.0, |point| point.mass_until(time, rate))
            };
            let from = until(self.history.front(), now - BUDGET_WINDOW);
            self.move_window(from, until(self.history.back(), now));
        }
        self.total
    }

    /// Draws only what is new to the window, so that one count follows from the last.
    fn move_window(&mut self, from: f64, to: f64) {
        while let Some(past) = self.drawn.pop_front_if(|drawn| drawn.to <= from) {
            self.total -= past.count;
        }
        if let Some(first) = self.drawn.front_mut().filter(|first| first.from < from) {
            let past =
                (self.rng).binomial(first.count, (from - first.from) / (first.to - first.from));
            (first.from, first.count) = (from, first.count - past);
            self.total -= past;
        }
        let from = self.drawn.back().map_or(from, |last| last.to);
        if from < to {
            let count = self.rng.poisson(to - from);
            self.drawn.push_back(Drawn { from, to, count });
            self.total += count;
        }
    }

    fn catch_up(&mut self, now: Instant, rate: &RateCurve) {
        while let Some((at, change)) = self.changes.pop_through(now) {
            let last = self.history.back().copied().unwrap_or_default();
            self.history.pop_back_if(|last| last.at == at);
            self.history.push_back(Checkpoint {
                at,
                share: last.share + f64::from(change),
                mass_before: last.mass_until(at, rate),
            });
        }
        while self
            .history
            .get(1)
            .is_some_and(|second| second.at <= now - BUDGET_WINDOW)
        {
            self.history.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::random::{Concern, Seed};

    #[test]
    fn the_count_follows_the_mass_within_the_window_as_that_moves() {
        let mut recent = RecentSleep::new(Seed(1).rng(Concern::Retries));
        // In millions: part of a draw leaves, then more of it, then whole ones.
        for (from, to) in [(1, 9), (3, 9), (4, 11), (8, 12), (10, 15), (20, 21)] {
            let [from, to] = [from, to].map(|millions| f64::from(millions) * 1e6);
            recent.move_window(from, to);
            let (count, mean) = (recent.total as f64, to - from);
            // Five standard deviations of a Poisson count.
            assert!(
                (count - mean).abs() < 5.0 * mean.sqrt(),
                "{count}, not {mean}"
            );
        }
    }
}
