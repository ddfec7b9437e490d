//! The slept requests of the last few seconds, which a retry budget counts too.

use std::collections::VecDeque;

use crate::sim::calendar::Calendar;
use crate::sim::request::BUDGET_WINDOW;
use crate::sim::traffic::RateCurve;
use crate::time::Instant;

#[derive(Default)]
pub(super) struct RecentSleep {
    /// Changes still to come in the share of the group's rate that is asleep.
    changes: Calendar<f32>,
    /// The changes within the window, and the last one before it.
    history: VecDeque<Checkpoint>,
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

    /// The number expected.
    pub fn requests(&mut self, now: Instant, rate: &RateCurve) -> f64 {
        self.catch_up(now, rate);
        let until = |checkpoint: Option<&Checkpoint>, time| {
            checkpoint.map_or(0.0, |point| point.mass_until(time, rate))
        };
        until(self.history.back(), now) - until(self.history.front(), now - BUDGET_WINDOW)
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
