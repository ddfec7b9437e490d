//! Gives a variant's first and worst run their detail, though the worst is known only at the end.
//!
//! A few runs all record it. Of many, the worst is made again, which costs less time and no memory.

use super::{Runner, Variant};
use crate::metrics::Detail;
use crate::scenario::Scenario;
use crate::sim::RunError;

/// With this many runs, one more costs about as much as recording in all of them.
const MANY_RUNS: usize = 12;
/// The most rows of timelines that are recorded only to be dropped.
const SPARE_ROWS: i64 = 1_000_000;
/// The same for each candidate of a search.
const KEPT_ROWS: i64 = 25_000;

/// Whether each of so many `runs` is to record its detail.
pub(super) fn is_for_all(scenario: &Scenario, runs: usize) -> bool {
    let rows = scenario.duration.nanos() / scenario.interval.nanos();
    runs < MANY_RUNS && rows * (runs as i64 - 2) <= SPARE_ROWS
}

/// Whether a search is to record the detail of the runs that it keeps, though it may report few of them.
pub(super) fn is_worth_keeping(scenario: &Scenario, runs: usize) -> bool {
    scenario.duration.nanos() / scenario.interval.nanos() * runs as i64 <= KEPT_ROWS
}

impl Runner<'_> {
    /// Leaves the first and the worst run with their detail, and no other.
    pub(super) fn settle_detail(&self, variant: &mut Variant) -> Result<(), RunError> {
        let (worst, _) = variant.worst_run();
        let numbered = variant.outcome.trials.iter().zip(&mut variant.runs);
        for (trial, run) in numbered.skip(1) {
            if trial.run != worst {
                run.detail = None;
            } else if run.detail.is_none() {
                self.progress.expect_more(self.seconds(&variant.scenario));
                run.detail = self.simulate(&variant.scenario, worst, true)?.detail;
            }
        }
        Ok(())
    }
}

impl Variant {
    /// The timeline and distributions of the worst run, which is the one that texts quote.
    pub fn detail(&self) -> &Detail {
        let detail = self.worst_run().1.detail.as_deref();
        detail.expect("the worst run is given its detail")
    }

    /// Those of the first run, with its number.
    pub fn first_detail(&self) -> (u32, &Detail) {
        let detail = self.runs[0].detail.as_deref();
        let detail = detail.expect("the first run is asked for its detail");
        (self.outcome.trials[0].run, detail)
    }
}
