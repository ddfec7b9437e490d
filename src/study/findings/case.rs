//! One run, as the findings see it.

use super::strain::Strain;
use super::trigger::Trigger;
use crate::metrics::{Metric, Run};
use crate::scenario::{Group, Scenario};
use crate::text::printable;

pub(super) struct Case<'a> {
    pub scenario: &'a Scenario,
    pub number: u32,
    pub run: &'a Run,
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
            trigger: passing.and_then(|strain| Trigger::of(scenario, run, strain)),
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

/// " of group `prices`", or nothing in a scenario without groups.
pub(super) fn of_group(group: &Group) -> String {
    printable(&group.mention("of"))
}
