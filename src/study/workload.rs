//! What a command is about to simulate, and what that should take.

use super::Candidate;
use crate::scenario::Scenario;
use crate::sim::Cost;

#[derive(Default)]
pub(crate) struct Workload {
    every_request: bool,
    only_one_run: bool,
    pub runs: f64,
    /// On one core.
    pub seconds: f64,
    /// The scenarios whose runs take the most time, and the most memory.
    pub slowest: Option<(Scenario, Cost)>,
    pub largest: Option<(Scenario, Cost)>,
    /// The most that a job holds at once.
    pub job_bytes: f64,
    /// What would shorten it, of what only this command offers.
    pub shortcut: Option<&'static str>,
}

impl Workload {
    pub fn new(every_request: bool, only_one_run: bool) -> Self {
        Self {
            every_request,
            only_one_run,
            ..Self::default()
        }
    }

    /// The runs that judge a scenario.
    pub(super) fn runs_of(&self, scenario: &Scenario) -> f64 {
        if self.only_one_run {
            1.0
        } else {
            scenario.runs.into()
        }
    }

    /// With the runs of each of these.
    pub fn comparing<'a>(mut self, candidates: impl IntoIterator<Item = &'a Candidate>) -> Self {
        for Candidate { scenario, .. } in candidates {
            self.add(scenario, self.runs_of(scenario));
        }
        self
    }

    pub(super) fn add(&mut self, scenario: &Scenario, runs: f64) {
        let cost = Cost::of(scenario, self.every_request);
        self.runs += runs;
        self.seconds += runs * cost.seconds;
        let keep_most = |most: &mut Option<(Scenario, Cost)>, size: fn(&Cost) -> f64| {
            if most.as_ref().is_none_or(|(_, it)| size(it) < size(&cost)) {
                *most = Some((scenario.clone(), cost.clone()));
            }
        };
        keep_most(&mut self.slowest, |it| it.seconds);
        keep_most(&mut self.largest, |it| it.tables);
        self.job_bytes = self.job_bytes.max(cost.tables + cost.backlog);
    }
}
