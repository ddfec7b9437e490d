//! Keeps sleeping groups asleep only while their hits can neither wait nor make another wait.

use super::System;
use crate::fact::{Fact, Key, Observer};
use crate::sim::agenda::Timer;
use crate::sim::traffic::Ingress;

impl<O: Observer> System<'_, O> {
    /// An instance has one more attempt.
    #[inline(always)]
    pub fn watch_slack(&mut self, instance: u32) {
        if self.app.tracked() > 0 && self.sleep.is_too_many(self.app.attempts_at(instance)) {
            self.review_pace();
        }
    }

    pub fn review_pace_if_due(&mut self) {
        if self.sleep.next_review() == self.now() {
            self.review_pace();
        }
    }

    #[inline(never)]
    pub fn review_pace(&mut self) {
        let (now, due) = (self.now(), self.sleep.next_review());
        let exceeds = |most| (0..self.app.tracked()).any(|it| self.app.attempts_at(it) > most);
        if self.sleep.review(self.scenario, self.phase, now, exceeds) {
            (0..self.phase.groups.len()).for_each(|group| self.schedule_step(group as u16));
            self.estimate_hits(false);
        }
        if self.sleep.next_review() != due {
            self.agenda.at(self.sleep.next_review(), Timer::ReviewPace);
        }
    }

    fn schedule_step(&mut self, group: u16) {
        if let Some((at, draw)) = self.sleep.next_step(group.into(), self.agenda.now) {
            self.agenda.at(at, Timer::Steps { group, draw });
        }
    }

    /// The request that a sleeping group takes in turn now, unless the draw is outdated.
    pub fn step(&mut self, group: u16, draw: u32) -> Option<(Key, Ingress)> {
        let (rank, ingress) = self
            .sleep
            .step(group.into(), draw, self.heat.table(group.into()))?;
        self.schedule_step(group);
        Some((self.keys.key(group.into(), rank), ingress))
    }

    /// Renews what is estimated of slept hits: the workers that they hold, and their rates at the shards.
    pub fn estimate_hits(&mut self, repeats: bool) {
        let waiting = self.collect_waits();
        if let Some((workers, lasts)) =
            self.sleep
                .estimate_workers(self.app.busy, waiting, self.agenda.now)
        {
            self.update_shards(lasts);
            self.report(Fact::SleptWorkers(workers));
            if repeats {
                self.agenda.after(lasts, Timer::EstimateHits);
            }
        }
    }
}
