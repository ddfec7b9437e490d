//! The first value of a setting that passes the checks, and passes again on seeds that had no part
//! in choosing it. Values are tried in the order given: passing need not be monotonic.

use std::cmp::Reverse;
use std::ops::RangeFrom;

use super::runner::in_parallel;
use super::{CheckOutcome, CommandLine, Grid, Outcome, Runner, StudyError};
use crate::scenario::Scenario;
use crate::sim::RunError;

/// A confirmation stops after the first batch with a failure. The size is fixed so that what is
/// reported does not depend on the number of jobs.
const BATCH: usize = 16;

#[derive(Debug)]
pub(crate) struct Tuning {
    pub title: String,
    /// The command that reproduces it.
    pub command: CommandLine,
    pub path: String,
    pub variants: Vec<Tuned>,
}

#[derive(Debug)]
pub(crate) struct Tuned {
    pub label: String,
    /// At the last value tried.
    pub scenario: Scenario,
    /// Never empty, and only the last can have passed.
    pub attempts: Vec<TriedValue>,
    /// Those of the scenario at every value, then those of the runs at the best.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct TriedValue {
    pub value: String,
    pub replay: CommandLine,
    /// On the scenario's own runs.
    pub search: Outcome,
    /// On fresh seeds, if the search passed and any were asked for.
    pub confirmation: Option<Outcome>,
}

impl TriedValue {
    /// The last stage that it reached.
    pub fn outcome(&self) -> &Outcome {
        self.confirmation.as_ref().unwrap_or(&self.search)
    }
}

impl Tuned {
    pub fn answer(&self) -> Option<&TriedValue> {
        self.attempts.last().filter(|it| it.outcome().passed())
    }

    /// The answer, or else the first attempt that came nearest to being one.
    pub fn best(&self) -> &TriedValue {
        let merit = |it: &&TriedValue| {
            let outcome = it.outcome();
            let passes = (outcome.passed(), it.search.passes(), outcome.passes());
            let misses: Vec<f64> = outcome.checks.iter().map(CheckOutcome::miss).collect();
            (passes, Reverse(misses))
        };
        let attempts = self.attempts.iter();
        let best = attempts.reduce(|best, it| if merit(&it) > merit(&best) { it } else { best });
        best.expect("an axis has at least one value")
    }
}

impl Runner<'_> {
    /// Searches the one axis of `grid` for each variant, with `confirm` fresh runs for an answer.
    pub fn tune(
        &self,
        grid: &Grid<'_>,
        command: CommandLine,
        confirm: u32,
    ) -> Result<Tuning, StudyError> {
        self.expect_runs(grid.size() * grid.most_runs() as usize);
        let variants = 0..grid.subjects.len();
        Ok(Tuning {
            title: grid.surveys[0].first.title.clone(),
            command,
            path: grid.axes[0].path.clone(),
            variants: in_parallel(variants, |variant| self.search(grid, variant, confirm))?,
        })
    }

    fn search(&self, grid: &Grid<'_>, variant: usize, confirm: u32) -> Result<Tuned, StudyError> {
        let mut tuned = Tuned {
            label: grid.subjects[variant].variant.to_owned(),
            scenario: grid.surveys[variant].first.clone(),
            attempts: Vec::new(),
            warnings: grid.warnings_of(&grid.surveys[variant]),
        };
        // A seed that has turned one value down has had a part in choosing the next.
        let mut fresh = grid.most_runs() + 1..;
        let points = (variant..).step_by(grid.subjects.len());
        for (value, point) in grid.axes[0].values.iter().zip(points) {
            let candidate = grid.candidate(point)?;
            let search = self.measure(&candidate.scenario)?;
            let confirmation = (search.passed() && confirm > 0)
                .then(|| self.confirm(&candidate.scenario, &mut fresh, confirm));
            tuned.attempts.push(TriedValue {
                value: value.text.clone(),
                replay: candidate.replay,
                search,
                confirmation: confirmation.transpose()?,
            });
            tuned.scenario = candidate.scenario;
            if tuned.answer().is_some() {
                break;
            }
        }
        let (path, best) = (&grid.axes[0].path, tuned.best());
        let texts = match best.search.run_warnings() {
            [] => best.outcome().run_warnings(),
            texts => texts,
        };
        let placed = texts
            .iter()
            .map(|it| format!("at {path}={}: {it}", best.value));
        tuned.warnings.extend(placed.collect::<Vec<_>>());
        Ok(tuned)
    }

    fn confirm(
        &self,
        scenario: &Scenario,
        fresh: &mut RangeFrom<u32>,
        runs: u32,
    ) -> Result<Outcome, RunError> {
        let runs = runs as usize;
        let mut trials = Vec::new();
        loop {
            let batch: Vec<u32> = fresh.take(BATCH.min(runs - trials.len())).collect();
            self.expect_runs(batch.len());
            let judged = Outcome::new(&scenario.checks, self.trials(scenario, &batch)?);
            let passed = judged.passed();
            trials.extend(judged.trials);
            if !passed || trials.len() == runs {
                return Ok(Outcome::new(&scenario.checks, trials));
            }
        }
    }
}
