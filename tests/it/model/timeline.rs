//! The timeline adds up to the metrics, and its step changes none of them.

use super::harness::{Model, model, reads};
use crate::support::Row;

fn timeline(model: &Model, flags: &str) -> (Vec<Row>, Row) {
    let sandbox = model.sandbox();
    sandbox
        .stampede(&format!("run s.toml --runs 1 --quiet {flags}"))
        .exits(0);
    let run = sandbox.csv("output/s/runs.csv").remove(0);
    (sandbox.csv("output/s/timeline.csv"), run)
}

fn column(rows: &[Row], name: &str) -> Vec<f64> {
    rows.iter().map(|row| row.number(name)).collect()
}

#[test]
fn each_row_holds_what_is_dated_within_it_the_warm_up_too() {
    // a, b and c hold the connection from 1.5 s to 4.5 s in turn, and d is refused.
    let log = reads("a: 1.5 3; b: 1.5; c: 1.75; d: 1.9")
        .with("db = { pool = 1, queue = 2 }, cache.ttl = '3s'")
        .with("warmup = '3s', duration = '7s', interval = '2s'");
    let (rows, _) = timeline(&log, "");
    for (name, expected) in [
        ("time_s", [0.0, 2.0, 4.0, 6.0]),
        ("requests", [4.0, 1.0, 0.0, 0.0]),
        ("hits", [0.0, 1.0, 0.0, 0.0]),
        ("failed", [1.0, 0.0, 0.0, 0.0]),
        ("expiries", [0.0, 0.0, 1.0, 1.0]),
        ("db_queries", [1.0, 2.0, 0.0, 0.0]),
        ("connections_mean", [0.25, 1.0, 0.25, 0.0]),
        ("connections_max", [1.0, 1.0, 1.0, 0.0]),
        ("queue_max", [2.0, 2.0, 0.0, 0.0]),
        ("demand_max", [3.0, 3.0, 1.0, 0.0]),
    ] {
        assert_eq!(column(&rows, name), expected, "{name}");
    }
}

#[test]
fn the_interval_changes_no_metric_and_the_rows_add_up() {
    let busy = model("traffic = { keys = 30, rate = [['0s', 50], ['20s', 200]] }")
        .with("traffic = { changes_every = '5s', stale_budget = '3s' }, duration = '20s'")
        .with("cache = { ttl = '4s', jitter = '50%', start = 'batch' }, warmup = '7s'")
        .with("db = { pool = 3, latency = { exponential = '100ms' }, errors = '5%' }");
    for mode in ["", "--every-request"] {
        let [(rows, fine), (_, coarse)] =
            ["70ms", "9s"].map(|step| timeline(&busy, &format!("--set interval={step} {mode}")));
        assert_eq!(fine, coarse);
        let measured = &rows[100..];
        for name in ["requests", "hits", "failed", "db_queries"] {
            let sum: f64 = column(measured, name).iter().sum();
            assert_eq!(sum, fine.number(name), "{name} {mode}");
        }
        let peak = column(measured, "demand_max").into_iter().reduce(f64::max);
        assert_eq!(peak, Some(fine.number("peak_demand")));
    }
}

#[test]
fn slept_hits_fall_in_the_rows_where_they_were_due() {
    // The rate is 10,000 t. The keys are stored from 0.5 s to 3.5 s, and the warm-up ends mid-row.
    let ramp = model("traffic = { keys = 4, rate = [['0s', 0], ['5s', 50_000]] }")
        .with("cache.rules = [{ store = false }], db.latency = 0")
        .with("event.e = { at = '500ms', write = '100%', ttl = '3s' }")
        .with("duration = '5s', warmup = '1500ms', interval = '1s'");
    let (rows, _) = timeline(ramp.fast_forwards(), "");
    let expected = [3750.0_f64, 15_000.0, 25_000.0, 16_250.0, 0.0];
    for (hits, expected) in column(&rows, "hits").into_iter().zip(expected) {
        let is_near = (hits - expected).abs() <= 5.0 * expected.sqrt();
        assert!(is_near, "{hits}, not {expected}");
    }
}

#[test]
fn a_longer_run_begins_as_the_shorter_one_did() {
    for case in 0..40 {
        let model = super::random_scenario::random_scenario(case).with("runs = 1, interval = '1s'");
        let [short, long] = ["12s", "31s"].map(|duration| {
            let dir = model.with(&format!("duration = '{duration}'")).sandbox();
            dir.stampede("run s.toml").exits(0);
            dir.csv("output/s/timeline.csv")
        });
        // With an application, a run takes its last requests in turn, for as long as a hit can take.
        let rows = if case % 2 == 0 { 12 } else { 11 };
        for (short, long) in short.iter().zip(&long).take(rows) {
            // The outcome of a request that is pending at the end comes only in the longer run.
            for column in [
                "requests",
                "expiries",
                "db_queries",
                "connections_max",
                "queue_max",
            ] {
                assert_eq!(
                    short[column], long[column],
                    "{column} at {} s of\n{model}",
                    &short["time_s"]
                );
            }
        }
    }
}
