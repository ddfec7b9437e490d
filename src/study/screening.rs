//! How every search saves work: a candidate is dropped at the first run that it loses, and no run is
//! made twice.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{Outcome, Runner, Trial};
use crate::metrics::{Run, Status};
use crate::scenario::Scenario;
use crate::sim::RunError;

impl Runner<'_> {
    /// Makes the numbered runs in this order, up to the first that fails a check. So put the one first
    /// that is the likeliest to.
    pub(super) fn screen(&self, scenario: &Scenario, numbers: &[u32]) -> Result<Outcome, RunError> {
        let mut trials = until_lost(numbers, |number| {
            let trial = Trial::new(scenario, number, &self.simulate(scenario, number, false)?);
            let passed = Outcome::new(&scenario.checks, vec![trial.clone()]).passed();
            Ok((trial, !passed))
        })?;
        trials.sort_by_key(|it| it.run);
        Ok(Outcome::new(&scenario.checks, trials))
    }
}

/// What `attempt` makes of each number in turn, up to and with the first that it says is lost. The first
/// goes alone, since most losers lose there. The number of jobs changes no result.
pub(super) fn until_lost<T: Send>(
    numbers: &[u32],
    attempt: impl Fn(u32) -> Result<(T, bool), RunError> + Sync,
) -> Result<Vec<T>, RunError> {
    let first_lost = AtomicUsize::new(usize::MAX);
    let is_open = |position: usize| position <= first_lost.load(Ordering::Relaxed);
    let play = |(position, &number): (usize, &u32)| {
        let (result, is_lost) = attempt(number)?;
        if is_lost {
            first_lost.fetch_min(position, Ordering::Relaxed);
        }
        Ok((position, result))
    };
    let mut turns = (numbers.iter().enumerate()).take_while(|&(position, _)| is_open(position));
    let mut played = Vec::from_iter(turns.next().map(play).transpose()?);
    played.extend(
        turns
            .par_bridge()
            .map(play)
            .collect::<Result<Vec<_>, RunError>>()?,
    );
    played.retain(|&(position, _)| is_open(position));
    played.sort_by_key(|&(position, _)| position);
    Ok(played.into_iter().map(|(_, result)| result).collect())
}

/// The numbers with `first` moved to the front.
pub(super) fn led_by(first: u32, mut numbers: Vec<u32>) -> Vec<u32> {
    numbers.sort_by_key(|&it| it != first);
    numbers
}

/// The runs that a search has made, by their settings and number.
#[derive(Default)]
pub(crate) struct Memo(Mutex<HashMap<(String, u32), Run>>);

impl Memo {
    /// A run that would turn out the same, with its detail if that is wanted.
    pub(super) fn recall(
        &self,
        scenario: &Scenario,
        number: u32,
        detail: bool,
        most_steps: Option<u64>,
    ) -> Option<Run> {
        let key = (scenario.settings().to_string(), number);
        let mut run = self.0.lock().expect("no holder panics").get(&key)?.clone();
        run.detail = run.detail.filter(|_| detail);
        (run.detail.is_some() == detail && !may_be_stopped(&run, most_steps)).then_some(run)
    }

    pub(super) fn keep(
        &self,
        scenario: &Scenario,
        number: u32,
        run: &Run,
        most_steps: Option<u64>,
    ) {
        if run.status != Status::Overloaded || !may_be_stopped(run, most_steps) {
            let key = (scenario.settings().to_string(), number);
            (self.0.lock().expect("no holder panics")).insert(key, run.clone());
        }
    }
}

fn may_be_stopped(run: &Run, most_steps: Option<u64>) -> bool {
    most_steps.is_some_and(|most| run.evidence.steps > most)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::ScenarioFile;
    use crate::study::{Advice, CommandLine, Grid, Progress, Subject};

    #[derive(Default)]
    struct RunCount(AtomicUsize);

    impl Progress for RunCount {
        fn expect(&self, _: f64) {}
        fn expect_more(&self, _: f64) {}
        fn advance(&self, _: f64) {}
        fn begin(&self, _: f64) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// One key expires at 10 s, and 2,000/s × 50 ms = 100 ± 10 loads then want a connection each.
    const HOT_KEY: &str = "duration = '15s'
        traffic = { keys = 1, rate = 2000 }
        cache = { ttl = '10s' }
        db = { pool = 20, latency = '50ms' }
        check.peak_queue = '<= 0'";

    /// What one job makes of that scenario, and the runs that it takes.
    fn counted<T: Send>(study: impl Fn(Runner<'_>, Subject<'_>) -> T + Sync) -> (T, usize) {
        let (file, count) = (
            ScenarioFile::parse("test", HOT_KEY).unwrap(),
            RunCount::default(),
        );
        let subject = Subject {
            file: &file,
            variant: "base",
            before_vary: Vec::new(),
            after_vary: Vec::new(),
            replay: CommandLine::new("run"),
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap();
        let result = pool.install(|| study(Runner::new(false, None, &count), subject));
        (result, count.0.into_inner())
    }

    #[test]
    fn each_value_that_cannot_pass_costs_tune_one_run() {
        let (tuning, runs) = counted(|runner, subject| {
            let (subjects, axes) = ([subject], ["db.pool=10,20,30,40,50,200".parse().unwrap()]);
            let grid = Grid::validated(&subjects, &axes).unwrap();
            runner.tune(&grid, CommandLine::new("tune"), 3).unwrap()
        });
        assert_eq!(tuning.variants[0].answer().unwrap().value, "200");
        // Five losers, then the scenario's five runs and three fresh ones.
        assert_eq!(runs, 5 + 5 + 3);
    }

    #[test]
    fn advise_makes_no_run_twice_and_few_of_a_remedy_that_does_nothing() {
        let (advice, runs): (Advice, _) =
            counted(|runner, subject| runner.advise(&subject, CommandLine::new("advise")).unwrap());
        let runs_of = |label| {
            let mut variants = advice.comparison.variants.iter();
            variants.find(|it| it.label == label).unwrap().runs.len()
        };
        // Jitter cannot part the loads of one key, and a lock leaves one.
        assert_eq!((runs_of("jitter"), runs_of("coalesce")), (1, 5));
        // Less than five runs for each row of the table, with all that was tried on the way.
        assert!(runs < 5 * advice.comparison.variants.len(), "{runs}");
    }

    #[test]
    fn the_runs_end_with_the_first_that_is_lost_whichever_ends_sooner() {
        let numbers = Vec::from_iter(1..=1_000);
        let played = until_lost(&numbers, |number| Ok((number, number % 100 >= 70)));
        assert_eq!(played.unwrap(), numbers[..70]);
    }
}
