//! Sleeping groups at the application: the requests that they take in turn, and the workers that
//! their hits hold.

use rand::Rng as _;

use super::{HeadStart, Sleep};
use crate::fact::Place;
use crate::scenario::{Phase, Scenario};
use crate::sim::random::{Draw, crest};
use crate::sim::traffic::{KeyTable, PageKeys};
use crate::time::{Instant, Span};

/// An estimate lasts a second, or this share of the time so far.
const ESTIMATE_LASTS: f64 = 1e-3;
const LATEST_WEIGHT: f64 = 0.25;

impl Sleep {
    /// Whether the group's wake-ups must go through [`Self::trace_back`].
    #[inline]
    pub fn traces_back(&self, group: usize) -> bool {
        self.stepping.is_some()
            && self.groups[group]
                .as_ref()
                .is_some_and(|it| it.plain.is_some())
    }

    /// The request that a wake-up stands for, unless another stream or a step does.
    pub fn trace_back(&mut self, place: Place, now: Instant) -> Option<HeadStart> {
        let (group, rng) = (self.groups[place.key.group()].as_ref()?, &mut self.step_rng);
        let keys = PageKeys {
            seed: rng.next_u64(),
            position: rng.one_of(group.plain?.fan_out.keys),
            rank: self.keys.rank(place.key),
        };
        group.trace_back(&self.streams, keys, place.copy, now, rng)
    }

    /// Whether so many attempts at one instance leave too little slack to sleep on.
    #[inline]
    pub fn is_too_many(&self, attempts: u32) -> bool {
        self.stepping
            .as_ref()
            .is_some_and(|it| it.is_too_many(attempts))
    }

    pub fn next_review(&self) -> Instant {
        self.stepping
            .as_ref()
            .map_or(Instant::NEVER, |it| it.next_review)
    }

    pub fn stepped(&self, now: Instant) -> Span {
        self.stepping
            .as_ref()
            .map_or(Span::ZERO, |it| it.total(now))
    }

    fn is_stepping(&self) -> bool {
        self.stepping.as_ref().is_some_and(|it| it.is_on())
    }

    /// Begins or ends stepping as needed, and tells whether each group's next step must be drawn anew.
    pub fn review(
        &mut self,
        scenario: &Scenario,
        phase: &Phase,
        now: Instant,
        exceeds: impl Fn(u32) -> bool,
    ) -> bool {
        let Some(stepping) = &mut self.stepping else {
            return false;
        };
        let (mut held, mut holds_until, was_on) = (0.0, Instant::NEVER, stepping.is_on());
        for group in self.groups.iter().flatten() {
            if let Some(plain) = group.plain {
                let (reads, until) = group.rate.ceiling(now);
                held += reads / plain.fan_out.reads() * group.holds_worker().0.seconds();
                holds_until = holds_until.min(until);
            }
        }
        stepping.review(scenario, phase, now, (held, holds_until), exceeds);
        if stepping.is_on() == was_on && self.draws > 0 {
            return false;
        }
        self.draws += 1;
        for group in self
            .groups
            .iter_mut()
            .flatten()
            .filter(|it| it.plain.is_some())
        {
            match stepping.is_on() {
                true => group.quiet.pause(now),
                false => group.quiet.resume(now),
            }
        }
        true
    }

    /// When the group next takes a request in turn: any while it steps, and otherwise a slow one.
    pub fn next_step(&mut self, index: usize, now: Instant) -> Option<(Instant, u32)> {
        let group = self.groups[index].as_ref()?;
        let slow = group.plain?.slow_share;
        let share = if self.is_stepping() { 1.0 } else { slow };
        let mass = (share > 0.0).then(|| self.step_rng.exponential() * (1.0 - slow) / share)?;
        Some((group.quiet.arrivals.after(now, mass), self.draws))
    }

    /// The rank of that request's first key, and its work.
    pub fn step(&mut self, index: usize, draw: u32, table: &KeyTable) -> Option<(u32, Span)> {
        let plain = self.groups[index]
            .as_ref()?
            .plain
            .filter(|_| draw == self.draws)?;
        let work = plain.draw_work(self.is_stepping(), &mut self.step_rng);
        Some((table.rank(self.step_rng.next_u64()), work))
    }

    /// What slept requests will add to the most workers at once, and for how long that stands. `None`
    /// if they never hold one. The other requests hold `busy` now.
    pub fn estimate_workers(&mut self, busy: u32, now: Instant) -> Option<(u32, Span)> {
        let lasts = now.since_start().scaled(ESTIMATE_LASTS).max(Span::SECOND);
        let (mut mean, mut arrivals, mut can_hold) = (0.0, 0.0, self.stepping.is_some());
        for group in self.groups.iter().flatten() {
            let (whole, work) = group.holds_worker();
            can_hold |= whole > Span::ZERO;
            if whole > Span::ZERO && !(group.plain.is_some() && self.is_stepping()) {
                let (rate, share) = (group.quiet.arrivals.at(now), group.count.share());
                // One that is to miss is seen only once it has done its work.
                mean += rate * (share * whole.seconds() + (1.0 - share) * work.seconds()).max(0.0);
                arrivals += rate * lasts.seconds();
            }
        }
        // The two kinds seldom peak together, so what counts is how much the peak of their sum rises.
        self.usually_busy += (f64::from(busy) - self.usually_busy) * LATEST_WEIGHT;
        let looks = arrivals / self.estimate_rng.exponential();
        let [all, others] = [mean + self.usually_busy, self.usually_busy].map(|part| {
            let looks = looks * part / (mean + self.usually_busy);
            if looks >= 1.0 {
                crest(part, looks) + 1
            } else {
                part as u32
            }
        });
        can_hold.then_some((all.saturating_sub(others), lasts))
    }
}
