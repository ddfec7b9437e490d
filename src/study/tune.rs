//! The first value of a setting that passes the checks, and passes again on seeds that had no part
//! in choosing it. Values are tried in the order given: passing need not be monotonic.

use std::cmp::Reverse;
use std::sync::Mutex;

use super::runner::in_parallel;
use super::screening::led_by;
use super::{CheckOutcome, CommandLine, Grid, Outcome, Runner, StudyError, Workload};
use crate::scenario::Scenario;
use crate::sim::RunError;

/// Confirmations use up fresh seeds in blocks of this many.
const BLOCK: u32 = 16;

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
    /// The position of the answer, or else of the first attempt that came nearest to being one.
    best: usize,
    /// Those of the scenario at every value, then those of the runs at the best.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct TriedValue {
    pub value: String,
    pub replay: CommandLine,
    /// On the scenario's own runs, up to the first that failed. The best attempt has them all.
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

    pub fn best(&self) -> &TriedValue {
        &self.attempts[self.best]
    }

    fn nearest(&self) -> usize {
        let merit = |position: usize| {
            let attempt = &self.attempts[position];
            let outcome = attempt.outcome();
            let passes = (outcome.passed(), attempt.search.passes(), outcome.passes());
            let misses: Vec<f64> = outcome.checks.iter().map(CheckOutcome::miss).collect();
            (passes, Reverse(misses))
        };
        (1..self.attempts.len()).fold(
            0,
            |best, it| if merit(it) > merit(best) { it } else { best },
        )
    }
}

impl Grid<'_> {
    /// Adds the runs that tuning is expected to make.
    pub fn tuning(&self, confirm: u32, mut workload: Workload) -> Result<Workload, StudyError> {
        let values = self.axes[0].values.len();
        workload.shortcut = (confirm > 0).then_some("a lower `--confirm`");
        // Any value may be the answer, and those at the ends are the largest.
        for variant in 0..self.subjects.len() {
            for value in [0, values / 2, values - 1] {
                let scenario = self
                    .candidate(variant + value * self.subjects.len())?
                    .scenario;
                workload.add(&scenario, expected_runs(&scenario, values, confirm) / 3.0);
            }
        }
        Ok(workload)
    }
}

/// If the answer lies halfway through the `values` that are left.
fn expected_runs(scenario: &Scenario, values: usize, confirm: u32) -> f64 {
    match values {
        0 => 0.0,
        _ => (values - 1) as f64 / 2.0 + f64::from(scenario.runs + confirm),
    }
}

/// The seconds that each variant's search is still expected to take.
struct Outlook<'a> {
    runner: Runner<'a>,
    confirm: u32,
    seconds: Mutex<Vec<f64>>,
}

impl<'a> Outlook<'a> {
    fn new(runner: Runner<'a>, grid: &Grid<'_>, confirm: u32) -> Self {
        let runs = |it: &Scenario| expected_runs(it, grid.axes[0].values.len(), confirm);
        let firsts = grid.surveys.iter().map(|it| &it.first);
        let seconds = Mutex::new(firsts.map(|it| runs(it) * runner.seconds(it)).collect());
        Self {
            runner,
            confirm,
            seconds,
        }
    }

    fn revise(&self, variant: usize, next: &Scenario, values: usize) {
        let mut seconds = self.seconds.lock().expect("no holder panics");
        seconds[variant] = expected_runs(next, values, self.confirm) * self.runner.seconds(next);
        self.runner.progress.expect(seconds.iter().sum());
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
        let outlook = Outlook::new(*self, grid, confirm);
        let variants = 0..grid.subjects.len();
        Ok(Tuning {
            title: grid.surveys[0].first.title.clone(),
            command,
            path: grid.axes[0].path.clone(),
            variants: in_parallel(variants, |variant| self.search(grid, variant, &outlook))?,
        })
    }

    fn search(
        &self,
        grid: &Grid<'_>,
        variant: usize,
        outlook: &Outlook<'_>,
    ) -> Result<Tuned, StudyError> {
        let confirm = outlook.confirm;
        let mut tuned = Tuned {
            label: grid.subjects[variant].variant.to_owned(),
            scenario: grid.surveys[variant].first.clone(),
            attempts: Vec::new(),
            best: 0,
            warnings: grid.warnings_of(&grid.surveys[variant]),
        };
        // A seed that has turned one value down has had a part in choosing the next.
        let (mut fresh, mut hardest) = (grid.most_runs() + 1, 1);
        let points = (variant..).step_by(grid.subjects.len());
        for (value, point) in grid.axes[0].values.iter().zip(points) {
            let candidate = grid.candidate(point)?;
            let scenario = &candidate.scenario;
            outlook.revise(
                variant,
                scenario,
                grid.axes[0].values.len() - tuned.attempts.len(),
            );
            let search = self.screen(scenario, &led_by(hardest, self.numbers(scenario)))?;
            hardest = search.first_failure().unwrap_or(hardest);
            let confirmation = (search.passed() && confirm > 0)
                .then(|| self.confirm(scenario, &mut fresh, confirm));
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
        outlook.revise(variant, &tuned.scenario, 0);
        tuned.best = tuned.nearest();
        let search = &mut tuned.attempts[tuned.best].search;
        if !search.passed() {
            let point = variant + tuned.best * grid.subjects.len();
            *search = self.complete(&grid.candidate(point)?.scenario, search)?;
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
        fresh: &mut u32,
        runs: u32,
    ) -> Result<Outcome, RunError> {
        let outcome = self.screen(scenario, &Vec::from_iter(*fresh..*fresh + runs))?;
        *fresh += (outcome.trials.len() as u32)
            .next_multiple_of(BLOCK)
            .min(runs);
        Ok(outcome)
    }

    /// Adds the runs that a screening left out.
    fn complete(&self, scenario: &Scenario, screened: &Outcome) -> Result<Outcome, RunError> {
        let mut missing = self.numbers(scenario);
        missing.retain(|number| {
            screened
                .trials
                .binary_search_by_key(number, |it| it.run)
                .is_err()
        });
        self.progress
            .expect_more(missing.len() as f64 * self.seconds(scenario));
        let mut trials = [screened.trials.clone(), self.trials(scenario, &missing)?].concat();
        trials.sort_by_key(|it| it.run);
        Ok(Outcome::new(&scenario.checks, trials))
    }
}
