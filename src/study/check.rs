//! A check holds only if it holds in every run, on a value that exists, in a run that is `ok`.

use serde::{Deserialize, Serialize};

use super::{Trial, stored};
use crate::metrics::{Metric, Status};
use crate::scenario::{Check, Relation};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CheckOutcome {
    /// As `--check` would spell it.
    #[serde(rename = "check")]
    pub text: String,
    pub group: Option<String>,
    #[serde(with = "stored::metric_name")]
    pub metric: Metric,
    #[serde(with = "stored::RelationSign")]
    pub relation: Relation,
    /// In the metric's own unit.
    pub bound: f64,
    /// Their numbers, rising.
    pub failed_runs: Vec<u32>,
    /// The run that failed by the most, or else came nearest to failing.
    pub worst: Reading,
}

/// What a check saw in one run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub run: u32,
    #[serde(with = "stored::StatusName")]
    pub status: Status,
    pub value: Option<f64>,
}

impl CheckOutcome {
    pub(super) fn new(check: &Check, trials: &[Trial]) -> Self {
        let group = check
            .group
            .map(|group| trials[0].groups[group].name.clone());
        let readings = trials.iter().map(|trial| Reading {
            run: trial.run,
            status: trial.status,
            value: trial.value(group.as_deref(), check.metric),
        });
        let failures = readings.clone().filter(|reading| !reading.meets(check));
        let failed_runs = failures.map(|reading| reading.run).collect();
        let worst = readings
            .reduce(|worst, next| {
                let is_worse = next.gravity(check) > worst.gravity(check);
                if is_worse { next } else { worst }
            })
            .expect("a scenario has at least one run");
        Self {
            text: check.to_string(),
            group,
            metric: check.metric,
            relation: check.relation,
            bound: check.bound,
            failed_runs,
            worst,
        }
    }

    pub fn passed(&self) -> bool {
        self.failed_runs.is_empty()
    }

    /// How far the worst run is from meeting the bound; infinite if its value proves nothing.
    pub fn miss(&self) -> f64 {
        match (self.worst.status, self.worst.value) {
            _ if self.passed() => 0.0,
            (Status::Ok, Some(value)) => (value - self.bound).abs(),
            _ => f64::INFINITY,
        }
    }
}

impl Reading {
    fn meets(&self, check: &Check) -> bool {
        self.status == Status::Ok && self.value.is_some_and(|value| check.holds(value))
    }

    /// Orders readings so that any that fails lies above all that pass.
    fn gravity(&self, check: &Check) -> (Status, f64) {
        let excess = self.value.map(|value| match check.relation {
            Relation::Below | Relation::AtMost => value,
            Relation::Above | Relation::AtLeast => -value,
        });
        (self.status, excess.unwrap_or(f64::INFINITY))
    }
}
