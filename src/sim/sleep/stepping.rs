//! When sleeping groups take each request in turn for a while, because hits matter: an instance is
//! short of workers or down, lookups queue, or such a change is about to come.
//!
//! No key's stream is touched to begin or to end this. A stream's wake-up is dropped if the request
//! that it stands for would have arrived meanwhile.

use std::ops::Range;

use super::hit_path::HitPath;
use crate::scenario::{Action, Phase, Scenario};
use crate::sim::random::poisson_peak;
use crate::time::{Instant, Span};

/// One slept request in this many might have found every worker busy.
const SAFETY: f64 = 1e9;
/// How often it looks whether there is slack again.
const PATIENCE: Span = Span::SECOND;

pub(super) struct Stepping {
    /// No slept request lasts longer.
    pub reach: Span,
    /// In order of their starts.
    planned: Vec<Range<Instant>>,
    passed: usize,
    since: Option<Instant>,
    total: Span,
    /// The attempts that an instance may have while hits are slept through.
    most_attempts: u32,
    pub next_review: Instant,
}

impl Stepping {
    pub fn new(scenario: &Scenario, plains: &[HitPath]) -> Self {
        let matters = |phase: &Phase| plains.iter().any(|it| it.hits_matter(scenario, phase));
        let calm = scenario.distinct_phases().filter(|phase| !matters(phase));
        let reach = calm.flat_map(|phase| plains.iter().map(|it| it.longest(phase)));
        let reach = reach.max().unwrap_or_default();

        // No slept request is under way as the warm-up or the run ends, or as its settings change.
        let warm = Instant::START + scenario.warmup;
        let mut planned = vec![warm - reach..warm, scenario.end() - reach..Instant::NEVER];
        let ends = scenario
            .phases()
            .skip(1)
            .map(|(from, _)| from)
            .chain([Instant::NEVER]);
        let mut before = &scenario.initial;
        for ((from, phase), to) in scenario.phases().zip(ends) {
            let size = |it: &Phase| (it.fleet.instances, it.fleet.workers);
            let retimes = plains
                .iter()
                .any(|it| it.lookup_time(phase) != it.lookup_time(before));
            if matters(phase) {
                planned.push(from - reach..to);
            } else if retimes || size(phase) != size(before) {
                planned.push(from - reach..from);
            }
            before = phase;
        }
        planned.sort_by_key(|it| it.start);
        Self {
            reach,
            planned,
            passed: 0,
            since: None,
            total: Span::ZERO,
            most_attempts: u32::MAX,
            next_review: Instant::NEVER,
        }
    }

    pub fn is_on(&self) -> bool {
        self.since.is_some()
    }

    #[inline]
    pub fn is_too_many(&self, attempts: u32) -> bool {
        attempts > self.most_attempts && !self.is_on()
    }

    pub fn total(&self, now: Instant) -> Span {
        self.total + self.since.map_or(Span::ZERO, |since| now - since)
    }

    /// Hits hold at most `held` workers on average over the fleet, until `holds_until`. `exceeds` tells
    /// whether any instance has more than so many attempts.
    pub fn review(
        &mut self,
        scenario: &Scenario,
        phase: &Phase,
        now: Instant,
        (held, holds_until): (f64, Instant),
        exceeds: impl Fn(u32) -> bool,
    ) {
        let next = self.next_planned(scenario, now);
        let (is_on, until) = if next.start <= now {
            (true, next.end)
        } else if let Some(workers) = phase.fleet.workers {
            // Those under way as stepping begins go unseen, so the margin holds them a second time.
            let mean = held / f64::from(phase.fleet.instances);
            let most =
                (workers - 1).checked_sub(poisson_peak(mean, SAFETY).saturating_add(mean as u32));
            self.most_attempts = most.unwrap_or(0);
            match most {
                Some(most) if exceeds(most) => (true, now + PATIENCE),
                _ => (most.is_none(), holds_until.min(next.start)),
            }
        } else {
            self.most_attempts = u32::MAX;
            (false, next.start)
        };
        self.total = self.total(now);
        (self.since, self.next_review) = (is_on.then_some(now), until);
    }

    /// The first stretch known beforehand that has not ended.
    fn next_planned(&mut self, scenario: &Scenario, now: Instant) -> Range<Instant> {
        while self.planned[self.passed].end <= now {
            self.passed += 1;
        }
        let is_deploy =
            |action| matches!(action, Action::Restart { down, .. } if down > Span::ZERO);
        let deploys = scenario
            .events
            .iter()
            .filter(|it| is_deploy(it.action))
            .filter_map(|event| {
                let (schedule, length) = (event.schedule, event.length());
                let ended = schedule.count_before(now - length + Span::from_nanos(1));
                let at =
                    (ended < schedule.count_before(scenario.end())).then(|| schedule.nth(ended))?;
                Some(at - self.reach..at + length)
            });
        deploys.fold(self.planned[self.passed].clone(), |first, it| {
            if it.start < first.start { it } else { first }
        })
    }
}
