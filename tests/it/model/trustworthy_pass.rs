//! If a run is `ok` and passes its check, so does one in which every entry expires twice.

use rayon::prelude::*;
use stampede_sim::{Metric, Run, Status};

use super::agreement::cases;
use super::harness::{Mode, Model};
use super::invariants::checked_run;
use super::random_scenario::Dice;

const POOL: f64 = 20.0;
/// No entry below lives for 100 s, and none is written after the short run's 40 s at most.
const LONG: &str = "duration = '260s'";

/// Between them they leave each kind of wave in the cache, some harmless and some not.
const PATTERNS: &[&str] = &[
    "cache.jitter = '<2|10|30>%'",
    "cache.align_expiry = '20s'",
    "cache.coalesce = '<instance|fleet>'",
    "cache.xfetch = <1|3>",
    "cache.sliding = true",
    "cache.stale_while_revalidate = '10s'",
    "cache.refresh_timer = <'2s'|{ before = '2s', extend = '30s' }>",
    "cache.rules = [{ <load_below = '50%'|rate_above = 5>, ttl = '<15|50>s' }]",
    "cache.capacity = <300|900>",
    "local = { ttl = '<1|5|60>s', start = '<cold|steady>' }",
    "event.write = { at = '<1|7>s', write = '<10|100>%'<|, over = '2s'><|, every = '<5|500>s'> }",
    "event.import = { at = '6s', write = '100%' }",
    "event.flush = { at = '<2|7>s', flush = '<5|100>%' }",
    "event.slow = { at = '3s', for = '4s', set.db.latency = '80ms' }",
    "event.lull = { at = '7s', for = '<10|35>s', set.<traffic.rate = 5|db.pool = 500> }",
    "cache.invalidation.delay = '<1|20>s', event.change = { at = '5s', change = '100%' }",
    "traffic.fan_out = { keys = 4, mode = '<serial|parallel|batch>' }",
    "app = { workers = <12|60>, work = '2ms' }",
    "db.queue = 1000",
    "db.cores = <4|16>",
    "app = { timeout = '<30|200>ms', on_timeout = '<fill|discard|cancel>', retries = <0|2> }",
];

fn random_gate(case: u64) -> Model {
    let mut dice = Dice::new(case);
    let base = dice.roll(
        "duration = '<8|15|25|40>s', app.instances = <1|4>, check.peak_queue = 'AT_MOST', \
         traffic = { keys = <5|200|1000>, rate = <100|300|1200>, popularity = <'uniform'|{ zipf = <0.8|1.5> }> }, \
         cache = { ttl = '<20|45>s', start = '<steady|steady|steady|cold|batch>' }, \
         db = { pool = 20, latency = <'20ms'|'50ms'|{ exponential = '50ms' }> }",
    );
    let mut model = Model::default().with(&base.replace("AT_MOST", "<= 0"));
    for pattern in PATTERNS {
        if dice.chance(0.2) {
            model = model.with(&dice.roll(pattern));
        }
    }
    model
}

fn runs(model: &Model, count: u32) -> Vec<Run> {
    let scenario = model.scenario();
    (1..=count)
        .map(|number| checked_run(model, &scenario, Mode::FastForward, number))
        .collect()
}

/// The loads at once are about Poisson, so a pool that a short run nearly filled can be passed by
/// chance in a long one. A queue of the pool's own size is 4.5 standard deviations beyond that.
fn fails_beyond_chance(run: &Run) -> bool {
    waiting(run) > POOL
}

fn waiting(run: &Run) -> f64 {
    [Metric::PeakQueue, Metric::PeakBacklog]
        .map(|it| run.metric(it).unwrap())
        .iter()
        .sum()
}

#[test]
fn a_pass_still_holds_once_every_entry_has_expired_twice() {
    let judge = |case| {
        let model = random_gate(case);
        let short = &runs(&model, 1)[0];
        let is_calm = waiting(short) == 0.0;
        let fails_later = is_calm && fails_beyond_chance(&runs(&model.with(LONG), 1)[0]);
        let passes = is_calm && short.status() == Status::Ok;
        assert!(
            !(passes && fails_later),
            "case {case} passed too soon:\n{model}"
        );
        (passes, fails_later)
    };
    let outcomes: Vec<_> = cases().into_par_iter().map(judge).collect();
    let passed = outcomes.iter().filter(|it| it.0).count();
    let caught = outcomes.iter().filter(|it| it.1).count();
    println!(
        "of {}, {passed} passed and {caught} were rightly held back",
        outcomes.len()
    );
    assert!(passed >= outcomes.len() / 4 && caught >= outcomes.len() / 30);
}
