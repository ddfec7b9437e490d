//! The `worst_` metrics, and `recovery_s` among stray failures.

use super::harness::{model, reads};

#[test]
fn a_window_holds_the_requests_that_arrived_in_it() {
    // Of the two from 10 s on, the miss fails; the other four succeed.
    let outage = reads("a: 0 2 9 10.5; b: 19.5 25")
        .with("event.e = { at = '19s', for = '3s', set.db.errors = '100%' }");
    outage.gives("error_ratio = 1/6, worst_error_ratio = 1/2, worst_latency_p99_ms = 1000");
    outage.with("window = '1s'").gives("worst_error_ratio = 1");
    outage
        .with("window = '1h'")
        .gives("worst_error_ratio = 1/6");
}

#[test]
fn a_longer_run_does_not_dilute_an_outage() {
    // A fifth of the requests bypass the cache, and for 10 s those fail, after a second.
    let outage = model("traffic = { keys = 10, rate = 500 }, db = { pool = 500, latency = '1ms' }")
        .with("cache = { ttl = 'never', start = 'batch', bypass = '20%' }")
        .with(
            "event.e = { at = '20s', for = '11s', set.db = { errors = '100%', latency = '1s' } }",
        );
    for duration in ["40s", "6m"] {
        // 5,000 requests give a standard deviation of 0.0057; this allows four.
        (outage.with(&format!("duration = '{duration}'")))
            .bounds("worst_error_ratio", 0.177..=0.223)
            .gives("worst_latency_p99_ms = 1000");
    }
    outage.with("duration = '6m'").gives("latency_p99_ms = 1");
}

#[test]
fn each_group_has_its_own_worst_window() {
    model("group.first.traffic = { keys = 1, rate = 100 }, cache = { ttl = 'never', start = 'batch' }")
        .with("group.second = { traffic = { keys = 1, rate = 1 }, cache = 'none' }, db.errors = '100%'")
        .gives("first.worst_error_ratio = 0, second.worst_error_ratio = 1, first.worst_latency_p99_ms = 0");
}

#[test]
fn stray_failures_are_no_outage() {
    let stray =
        model("traffic = { keys = 1000, rate = 200 }, db = { latency = '5ms', errors = '1%' }");
    stray.bounds("failed", 10.0..=100.0).gives("recovery_s = 0");
    let outage = stray.with("event.e = { at = '30s', for = '5s', set.db.errors = '100%' }");
    // A stray failure within ten loads of the outage joins it, and there are 60 loads a second.
    outage.bounds("recovery_s", 4.8..=5.5);
}

#[test]
fn a_sliver_of_a_window_joins_its_neighbour() {
    let outage =
        reads("a: 0 11 12 13; b: 20.5").with("event.e = { at = '20s', set.db.errors = '100%' }");
    outage
        .with("duration = '22s'")
        .gives("worst_error_ratio = 1/4");
    outage
        .with("duration = '25s'")
        .gives("worst_error_ratio = 1");
}

#[test]
fn a_stray_error_that_fails_many_waiters_is_no_outage() {
    model("duration = '20m', traffic = { keys = 1, rate = 1000 }, db = { latency = '50ms', errors = '2%' }")
        .with("cache = { ttl = '2s', coalesce = 'fleet' }")
        .bounds("failed", 100.0..=2000.0)
        .gives("recovery_s = 0");
}
