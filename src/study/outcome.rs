//! The metrics of a scenario's runs, and what its checks make of them.

use serde::{Deserialize, Serialize};

use super::runner::seed_of;
use super::{CheckOutcome, Stats, stored, warnings};
use crate::metrics::{Metric, Metrics, Run, Status};
use crate::scenario::{Check, Scenario};
use crate::time::Span;

/// A run reduced to its metrics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    /// Counts from 1.
    pub run: u32,
    pub seed: u64,
    #[serde(with = "stored::StatusName")]
    pub status: Status,
    pub metrics: Metrics,
    /// Empty for a scenario that declares no groups.
    pub groups: Vec<GroupTrial>,
    /// Those read from this run, without the scenario's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The `duration` that a `short` run must exceed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_duration_s: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroupTrial {
    pub name: String,
    #[serde(serialize_with = "stored::group_metrics")]
    pub metrics: Metrics,
}

impl Trial {
    pub(super) fn new(scenario: &Scenario, number: u32, run: &Run) -> Self {
        let groups = scenario.groups().iter().zip(&run.groups);
        let named = groups.filter_map(|(group, run)| {
            Some(GroupTrial {
                name: group.name.clone()?,
                metrics: run.metrics.clone(),
            })
        });
        Self {
            run: number,
            seed: seed_of(scenario.seed, number),
            status: run.status,
            metrics: run.metrics.clone(),
            groups: named.collect(),
            warnings: warnings::of_run(scenario, run),
            needs_duration_s: run.unplayed.as_ref().map(|it| it.needs.seconds()),
        }
    }

    pub(super) fn needs(&self) -> Option<Span> {
        self.needs_duration_s.map(Span::from_seconds)
    }

    /// A metric of the named group, or else of the whole run.
    pub fn value(&self, group: Option<&str>, metric: Metric) -> Option<f64> {
        match group {
            Some(name) => self.groups.iter().find(|group| group.name == name)?.metrics[metric],
            None => self.metrics[metric],
        }
    }
}

/// What came of running one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    #[serde(rename = "runs")]
    pub trials: Vec<Trial>,
    pub checks: Vec<CheckOutcome>,
}

impl Outcome {
    /// `trials` is never empty.
    pub(super) fn new(checks: &[Check], trials: Vec<Trial>) -> Self {
        let judged = checks.iter().map(|check| CheckOutcome::new(check, &trials));
        Self {
            checks: judged.collect(),
            trials,
        }
    }

    /// Whether every check held in every run, as it does where there is none.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|check| check.passed())
    }

    /// Whether this run went the distance and broke no check.
    pub fn passed_in(&self, trial: &Trial) -> bool {
        let broke = |check: &CheckOutcome| check.failed_runs.binary_search(&trial.run).is_ok();
        trial.status == Status::Ok && !self.checks.iter().any(broke)
    }

    /// The lowest number of a run that broke a check.
    pub(super) fn first_failure(&self) -> Option<u32> {
        self.checks
            .iter()
            .filter_map(|it| it.failed_runs.first().copied())
            .min()
    }

    /// The number of runs that passed.
    pub fn passes(&self) -> usize {
        self.trials.iter().filter(|it| self.passed_in(it)).count()
    }

    /// Of the runs with warnings, the first that needs the longest duration.
    pub(super) fn warned(&self) -> Option<&Trial> {
        let warned = self.trials.iter().filter(|it| !it.warnings.is_empty());
        warned.rev().max_by_key(|it| it.needs())
    }

    pub fn run_warnings(&self) -> &[String] {
        self.warned().map_or(&[], |trial| &trial.warnings)
    }

    /// The gravest status of any run.
    pub fn status(&self) -> Status {
        let statuses = self.trials.iter().map(|trial| trial.status);
        statuses.max().unwrap_or(Status::Ok)
    }

    /// Over the runs in which the metric has a value; `None` if it has none.
    pub fn stats(&self, metric: Metric) -> Option<Stats> {
        self.group_stats(None, metric)
    }

    pub fn group_stats(&self, group: Option<&str>, metric: Metric) -> Option<Stats> {
        let trials = self.trials.iter();
        Stats::of(trials.filter_map(|trial| trial.value(group, metric)))
    }
}
