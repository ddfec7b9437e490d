//! A small fleet with the features of real ones gives the same figures in both paces, also through a
//! wave, a flush and a restart. That includes the approximation of its local layers.

use rayon::prelude::*;
use stampede_sim::Run;

use super::agreement::cases;
use super::harness::{Mode, Model, Sample, figure, model};
use super::invariants::checked_run;
use super::random_scenario::Dice;

/// How far each metric's mean may be off, as a share of it, beyond what chance explains. Peaks have no
/// allowance; the ages and rare shares have that of their estimates.
const ALLOWANCES: [(&str, f64); 17] = [
    ("requests", 0.0),
    ("db_queries", 0.01),
    ("db_duplicates", 0.01),
    ("failed", 0.01),
    ("hit_ratio", 0.01),
    ("local_hit_ratio", 0.01),
    ("cache_hit_ratio", 0.01),
    ("evictions", 0.01),
    ("peak_db_qps", 0.0),
    ("peak_demand", 0.0),
    ("peak_cache_cpu", 0.0),
    ("latency_p50_ms", 0.01),
    ("latency_p99_ms", 0.01),
    ("age_p99_s", 0.01),
    ("age_max_s", 0.05),
    ("outdated_ratio", 0.05),
    ("invalidation_lag_p99_ms", 0.01),
];

/// A difference must show in each round, on fresh runs: so many of them, and so many standard errors.
/// By Student's t, chance alone gets through all three less than once in a million.
const ROUNDS: [(u32, f64); 3] = [(3, 2.0), (8, 2.5), (24, 4.0)];

const LONGEST_LOCAL_TTL: f64 = 4.8;
const LOCAL: &str = "app.instances = 20, local = { ttl = '4s', capacity = 250 }";
const DELETES: &str = "traffic.changes_every = '40s', cache.invalidation = {}, \
    local.invalidation.delay = { p50 = '50ms', p99 = '500ms' }";

fn fleet() -> Model {
    model("traffic = { keys = 5000, rate = 4000, popularity.zipf = 0.9 }, duration = '24s'")
        .with("cache = { ttl = '12s', jitter = '20%', start = 'steady' }")
        .with("db = { pool = 40, latency = { p50 = '20ms', p99 = '100ms' } }")
}

/// Between `model` under fast-forward and `exact` with every request.
fn differences(model: &Model, exact: &Model) -> Vec<String> {
    let (scenario, exact) = (model.scenario(), exact.scenario());
    let (mut suspects, mut next) = (ALLOWANCES.to_vec(), 1);
    assert!(
        checked_run(model, &scenario, Mode::FastForward, 1).fast_forwarded(),
        "{model}"
    );
    let (is_approximated, mut findings) = (model.run().approximated(), Vec::new());
    for (count, errors) in ROUNDS {
        let runs = |(mode, scenario): (Mode, _)| {
            Vec::from_iter((next..next + count).map(|it| mode.run(scenario, it)))
        };
        let sides = [(Mode::FastForward, &scenario), (Mode::EveryRequest, &exact)].map(runs);
        next += count;
        findings.clear();
        suspects.retain(|&(name, allowance)| {
            let sample = |runs: &Vec<Run>| {
                Sample(
                    runs.iter()
                        .map(|it| figure(it, name).unwrap_or(0.0))
                        .collect(),
                )
            };
            let [slept, stepped] = sides.each_ref().map(sample);
            let chance = errors * slept.standard_error().hypot(stepped.standard_error());
            let (slept, stepped) = (slept.mean(), stepped.mean());
            // Entries that a restart cuts short are taken to have lived out their local TTL.
            let is_cautious =
                name == "age_max_s" && (0.0..LONGEST_LOCAL_TTL).contains(&(slept - stepped));
            let differs = (slept - stepped).abs() > allowance * stepped + chance
                && !(is_cautious && is_approximated);
            findings
                .extend(differs.then(|| format!("{name} is {slept}, not {stepped}, in\n{model}")));
            differs
        });
        if suspects.is_empty() {
            break;
        }
    }
    findings
}

fn assert_all_agree(models: Vec<Model>) {
    let found: Vec<_> = models
        .par_iter()
        .flat_map(|it| differences(it, it))
        .collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[track_caller]
fn agrees_through_faults(variant: Model, is_approximated: bool) {
    assert_eq!(variant.run().approximated(), is_approximated);
    // With no local layer, the server that restarts is a shard.
    let restart = match is_approximated {
        true => "event.e = { at = '11s', restart = '100%', over = '3s' }",
        false => "cache.shards = 2, event.e = { at = '11s', outage = 1, for = '1s' }",
    };
    let wave = "cache = { start = 'batch', jitter = '2%' }";
    let flush = "event.e = { at = '11s', flush = '100%' }";
    assert_all_agree([wave, flush, restart].map(|it| variant.with(it)).into());
}

#[test]
fn a_sliding_ttl() {
    agrees_through_faults(fleet().with("cache.sliding = true"), false);
}

#[test]
fn an_expiry_cycle() {
    agrees_through_faults(fleet().with("cache.expire_cost = '100us'"), false);
}

#[test]
fn a_full_lru() {
    agrees_through_faults(fleet().with("cache.capacity = 3000"), false);
}

#[test]
fn a_full_lru_whose_entries_change_and_outlive_their_ttl() {
    let lru = fleet().with("cache.capacity = 3000, traffic.changes_every = '5s'");
    let others = [
        "cache.stale_while_revalidate = '5s'",
        "cache = { sliding = true, ttl = '4s' }",
        "cache.shards = 2, event.e = { at = '9s', outage = 1, for = '3s', data = 'kept' }",
        "app = { work = '2ms', workers = 60 }, traffic.rate = [['4s', 500], ['12s', 5000]]",
    ];
    assert_all_agree(others.map(|it| lru.with(it)).into());
}

#[test]
fn local_lrus() {
    agrees_through_faults(fleet().with(LOCAL), true);
}

#[test]
fn local_layers_before_a_shared_cache_that_drops_idle_entries() {
    let locals = fleet().with("app.instances = 40, local.ttl = '1s'");
    let idle = [
        "cache.capacity = 3900",
        "cache = { sliding = true, ttl = '8s' }",
    ]
    .map(|it| locals.with(it));
    assert!(idle.iter().all(|it| it.run().approximated()));
    assert_all_agree(idle.into());
}

#[test]
fn local_layers_where_the_witness_sees_little() {
    let few = fleet()
        .with("traffic = { keys = 1000, rate = 8000, popularity = 'uniform' }, duration = '16s'")
        .with("app.instances = 20, cache.ttl = '60s'");
    let models = [
        // Expiry keeps them just short of full.
        few.with("local = { ttl = '4s', capacity = 660, start = 'steady' }"),
        fleet()
            .with("app.instances = 20, local = { ttl = '10s', capacity = 250 }")
            .with("event.e = { at = '4s', restart = '50%', down = '12s' }"),
        // The copies of each key expire in step, and an outage meets some of them.
        few.with("traffic.keys = 120, app.instances = 10, local.ttl = '1s', cache.start = 'batch'")
            .with("event.e = { at = '11s', outage = 1, for = '300ms' }"),
    ];
    assert!(models.iter().all(|it| it.run().approximated()));
    assert_all_agree(models.into());
}

#[test]
fn only_the_misses_of_local_layers_hold_workers() {
    let model = fleet()
        .with(LOCAL)
        .with("traffic.popularity.zipf = 1.2, db.latency = 0")
        .with("cache.latency = '20ms', local.start = 'steady'");
    let [slept, stepped] = [Mode::FastForward, Mode::EveryRequest]
        .map(|mode| figure(&mode.run(&model.scenario(), 1), "peak_workers").unwrap());
    // The estimate's sixth, and a peak's own chance. Were all requests to hold one, it would be threefold.
    assert!(
        (slept / stepped - 1.0).abs() < 0.4,
        "{slept} against {stepped}"
    );
}

#[test]
fn local_lrus_with_deletes() {
    agrees_through_faults(fleet().with(LOCAL).with(DELETES), true);
}

#[test]
fn the_comparison_finds_an_lru_that_is_off_by_a_tenth() {
    let model = fleet().with(LOCAL);
    let found = differences(&model, &model.with("local.capacity = 275"));
    assert!(found.iter().any(|it| it.starts_with("local_hit_ratio")));
}

/// Each is drawn for one scenario in three.
const AROUND_LOCAL_LAYERS: &[&str] = &[
    "local.jitter = '<20%|-50%..0%>'",
    "local.start = 'steady'",
    "local.latency = '1ms'",
    "local.coalesce = 'instance'",
    "cache.latency = '<1|5>ms'",
    "cache.coalesce = '<instance|fleet>'",
    "cache = { <xfetch = 2|stale_while_revalidate = '2s'|refresh_timer = '1s'> }",
    "cache = { start = '<batch|cold>', jitter = '<0|5>%' }",
    "traffic.changes_every = '30s'<|, cache.invalidation.delay = '20ms'>, \
        local.invalidation = { delay = { exponential = '100ms' }, loss = '<0|30>%' }",
    "traffic.missing = '5%'<|, cache.negative_ttl = '5s'>",
    "traffic.rate = [['4s', 2500], ['12s', 5000], ['18s', 3000]]",
    "app = { work = { exponential = '2ms' }<|, workers = 60> }",
    "app = { timeout = '300ms', retries = 1 }",
    "warmup = '5s'",
    "event.a = { at = '9s', flush = '<50|100>%', layer = '<local|cache>' }",
    "event.b = { at = '13s', restart = '<25|100>%', over = '<0|4>s'<|, down = '500ms'> }",
    "cache.shards = 4, event.c = { at = '16s', outage = 1, for = '2s', data = '<lost|kept>' }",
    "event.d = { at = '7s', for = '3s', set.db = { <latency = '200ms'|errors = '100%'> } }",
];

#[test]
fn the_two_modes_agree_on_random_fleets() {
    let random_fleet = |case| {
        let mut dice = Dice::new(case);
        let local =
            "app.instances = <16|40>, local = { ttl = '<1|2|4>s'<|, capacity = <200|400>> }";
        let mut model = fleet()
            .with(&dice.roll(local))
            .with(&format!("seed = {case}"));
        for pattern in AROUND_LOCAL_LAYERS {
            if dice.chance(1.0 / 3.0) {
                model = model.with(&dice.roll(pattern));
            }
        }
        model
    };
    let mut models = Vec::from_iter(cases().step_by(15).map(random_fleet));
    let drawn = models.len();
    models.retain(|it| it.run().approximated());
    assert!(models.len() * 2 >= drawn, "{} of {drawn}", models.len());
    assert_all_agree(models);
}
