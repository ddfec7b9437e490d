//! The model against what was measured on real Redis and PostgreSQL servers. `validation/cases`
//! repeats the measurements.

use super::harness::{Mode, Model, Sample, figure, model};

fn overload(fate: &str) -> Model {
    model("traffic = { keys = 2000, rate = 1500 }, cache = { ttl = '6s', start = 'batch' }")
        .with("db = { pool = 20, latency = '50ms' }, duration = '20s'")
        .with(&format!(
            "app = {{ timeout = '400ms', on_timeout = '{fate}' }}"
        ))
}

/// The tolerances are 5%.
#[test]
fn discarding_late_loads_keeps_the_cache_empty() {
    overload("discard")
        .fast_forwards()
        .gives("recovery_s = empty")
        .averages("hits", 9850.0, 492.0)
        .averages("peak_queue", 14_400.0, 720.0);
}

#[test]
fn storing_late_loads_halves_the_misses_but_does_not_recover() {
    overload("fill")
        .fast_forwards()
        .gives("recovery_s = empty")
        .averages("hits", 19_800.0, 990.0)
        .averages("peak_queue", 4600.0, 230.0);
}

#[test]
fn coalescing_cures_the_overload_only_if_late_loads_are_stored() {
    let coalescing = |fate| overload(fate).with("cache.coalesce = 'fleet'");
    // Now and then the next wave, a TTL later, is trouble too.
    coalescing("fill").bounds("recovery_s", 1.0..=12.0);
    coalescing("discard").gives("recovery_s = empty");
}

/// gunicorn's threads before Redis and PostgreSQL. Each real figure is the mean of three runs of 30 s.
fn application(settings: &str) -> Model {
    model("duration = '30s', app.work = '20ms', cache.start = 'batch', allow_short = true")
        .with(settings)
}

/// Queries agree within 3%. The real peaks and percentile lie within the spread of single runs, once
/// they are rid of the 2 ms that real requests took besides.
#[track_caller]
fn agrees(model: &Model, queries: f64, others: [(&str, f64); 3]) {
    model
        .fast_forwards()
        .averages("db_queries", queries, 0.03 * queries);
    let scenario = model.scenario();
    for mode in [Mode::FastForward, Mode::EveryRequest] {
        let runs = Vec::from_iter((1..=100).map(|number| mode.run(&scenario, number)));
        for (name, real) in others {
            let sample = Sample(runs.iter().map(|run| figure(run, name).unwrap()).collect());
            let (mean, deviation) = (sample.mean(), sample.variance().sqrt());
            println!("{mode:?}: {name} is {mean:.1} ± {deviation:.1}, against {real}");
            let overhead = if name == "latency_p99_ms" { 2.0 } else { 0.0 };
            assert!(
                (real - overhead - mean).abs() <= 2.0 * deviation,
                "{mode:?}: {name} is {mean} ± {deviation}"
            );
        }
    }
}

#[test]
fn a_wave_takes_every_worker() {
    let workers =
        application("traffic = { keys = 300, rate = 150 }, cache.ttl = '12s', app.workers = 16")
            .with("db = { pool = 8, latency = '150ms' }");
    agrees(
        &workers,
        540.0,
        [
            ("peak_workers", 16.0),
            ("peak_backlog", 267.0),
            ("latency_p99_ms", 1919.0),
        ],
    );
}

#[test]
fn a_serial_page_meets_a_wave_ten_times() {
    let page = application(
        "traffic = { keys = 1000, rate = 40, fan_out = 10 }, cache.ttl = '12s', app.workers = 200",
    )
    .with("db = { pool = 10, latency = '50ms' }");
    agrees(
        &page,
        1732.0,
        [
            ("peak_workers", 87.0),
            ("peak_backlog", 0.0),
            ("latency_p99_ms", 2398.0),
        ],
    );
}

#[test]
fn a_dead_cache_sends_every_request_to_the_database() {
    let dead = application(
        "traffic = { keys = 300, rate = 150 }, cache.ttl = '60s', app.workers = 200",
    )
    .with(
        "db = { pool = 20, latency = '100ms' }, event.e = { at = '10s', for = '5s', outage = 1 }",
    );
    agrees(
        &dead,
        1049.0,
        [
            ("peak_workers", 32.0),
            ("peak_backlog", 0.0),
            ("latency_p99_ms", 139.0),
        ],
    );
}

#[test]
fn a_dead_lock_holder_keeps_everyone_waiting_for_its_lease() {
    let stuck = application("traffic = { keys = 1, rate = 50 }, app.workers = 400, db = { pool = 8, latency = '500ms' }")
        .with("cache = { ttl = '8s', coalesce = 'fleet', lock = { ttl = '4s', poll = '100ms' } }")
        .with("event.e = { at = 0, for = '10s', set.app.crashes = '100%' }");
    agrees(
        &stuck,
        4.0,
        [
            ("peak_workers", 239.0),
            ("peak_backlog", 0.0),
            ("latency_p99_ms", 4310.0),
        ],
    );
}
