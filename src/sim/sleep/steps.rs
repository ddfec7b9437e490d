//! The requests of sleeping groups that reach the application: those traced back from a wake-up, and
//! those taken in turn.

use rand::Rng as _;

use super::{HeadStart, Sleep};
use crate::fact::Place;
use crate::scenario::{Phase, Scenario};
use crate::sim::random::Draw;
use crate::sim::traffic::{Ingress, KeyTable, PageKeys};
use crate::time::{Instant, Span};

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

    pub(super) fn is_stepping(&self) -> bool {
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
                true => group.slept.pause(now),
                false => group.slept.resume(now),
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
        Some((group.slept.arrivals.after(now, mass), self.draws))
    }

    /// The rank of that request's first key, and how it comes in.
    pub fn step(&mut self, index: usize, draw: u32, table: &KeyTable) -> Option<(u32, Ingress)> {
        let plain = self.groups[index]
            .as_ref()?
            .plain
            .filter(|_| draw == self.draws)?;
        let work = plain.draw_work(self.is_stepping(), &mut self.step_rng);
        let instance = self.draw_instance(index);
        Some((
            table.rank(self.step_rng.next_u64()),
            Ingress::After(work, instance),
        ))
    }
}
