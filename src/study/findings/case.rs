//! One run, as the findings see it.

use super::strain::Strain;
use crate::fact::Reason;
use crate::metrics::{Activity, Metric, Run};
use crate::scenario::{Action, Event, Group, Scenario};
use crate::text::printable;
use crate::time::{Instant, Span};

#[derive(Clone, Copy)]
pub(super) enum Trigger<'a> {
    Expiries,
    /// The layer next to the database was empty at 0.
    EmptyStart,
    /// It took entries away from this moment.
    Event(&'a Event, Instant),
    /// Requests per second before and after.
    Traffic(f64, f64),
}

pub(super) struct Case<'a> {
    pub scenario: &'a Scenario,
    pub number: u32,
    pub run: &'a Run,
    /// Of all groups, over the whole run.
    pub activity: Activity,
    /// `None` if the database coped.
    pub strain: Option<Strain<'a>>,
    /// What began the strain, unless the steady load is enough to explain it.
    pub trigger: Option<Trigger<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(scenario: &'a Scenario, number: u32, run: &'a Run) -> Self {
        let strain = Strain::of(scenario, run);
        let passing = strain.as_ref().filter(|it| !it.is_steady_overload());
        Self {
            trigger: passing.and_then(trigger),
            activity: Activity::total(run.groups.iter().map(|it| &it.activity)),
            scenario,
            number,
            run,
            strain,
        }
    }

    /// The strain, if it is more than the steady load.
    pub fn surge(&self) -> Option<&Strain<'a>> {
        self.strain.as_ref().filter(|it| !it.is_steady_overload())
    }

    /// The share of the queries that repeated a load under way.
    pub fn duplicate_share(&self) -> f64 {
        self.run.figure(Metric::DbDuplicates) / self.run.figure(Metric::DbQueries).max(1.0)
    }
}

fn trigger<'a>(strain: &Strain<'a>) -> Option<Trigger<'a>> {
    let cause = strain.cause?;
    let event = cause.event.and_then(|id| strain.scenario.event(id));
    if let Some(event) = event.filter(|it| !matches!(it.action, Action::Write { .. })) {
        let at = event
            .schedule
            .last_before(strain.spell.peak_at + Span::from_nanos(1));
        return Some(Trigger::Event(event, at.unwrap_or(event.schedule.at)));
    }
    let earlier = [1, 10, 60].map(|ago| (strain.onset - Span::from_secs(ago)).max(Instant::START));
    let before = earlier
        .into_iter()
        .fold(f64::INFINITY, |least, at| least.min(strain.rate_at(at)));
    let after = strain
        .rate_at(strain.onset)
        .max(strain.rate_at(strain.spell.peak_at));
    match cause.reason {
        Reason::Expired | Reason::Refresh if strain.burst.is_some() => Some(Trigger::Expiries),
        _ if after >= 2.0 * before => Some(Trigger::Traffic(before, after)),
        Reason::Cold => Some(Trigger::EmptyStart),
        _ => None,
    }
}

/// " of group `prices`", or nothing in a scenario without groups.
pub(super) fn of_group(group: &Group) -> String {
    printable(&group.mention("of"))
}
