//! Deadlines, retries and bypass.

use super::harness::{Model, crowd, model, reads};

#[test]
fn a_timed_out_load_is_stored_discarded_or_cancelled() {
    let late = reads("a: 0 2").with("app.timeout = '600ms'");
    late.gives("failed = 1, hits = 1, mean_connections = 1/60, latency_max_ms = 600");
    late.with("app.on_timeout = 'discard'")
        .gives("failed = 2, succeeded = 0, mean_connections = 2/60");
    late.with("app.on_timeout = 'cancel'")
        .gives("failed = 2, succeeded = 0, mean_connections = 1.2/60");
}

#[test]
fn only_a_cancelled_load_leaves_the_queue() {
    // A timer's load holds the connection from 7 s to 8 s.
    let queued = reads("a: 7.5")
        .with("cache = { start = 'batch', refresh_timer = '3s', bypass = '100%' }")
        .with("db.pool = 1, app.timeout = '300ms', duration = '10s'");
    queued.gives("db_queries = 2, saturated_s = 0.5");
    queued
        .with("app.on_timeout = 'cancel'")
        .gives("db_queries = 1, saturated_s = 0.3");
}

#[test]
fn a_timed_out_attempt_stops_looking_waiting_and_polling() {
    reads("a: 0")
        .with("cache.latency = '2s', app.timeout = '1s'")
        .gives("failed = 1, db_queries = 0, latency_max_ms = 1000");
    for lock in ["{ ttl = '500ms', poll = '300ms' }", "{ wait = '600ms' }"] {
        reads("a: 0 0.1")
            .with(&format!("cache = {{ coalesce = 'fleet', lock = {lock} }}"))
            .with("app.timeout = '350ms'")
            .gives("failed = 2, succeeded = 0, db_queries = 1");
    }
}

#[test]
fn a_timed_out_attempt_goes_on_if_it_leads_a_load_for_an_upper_layer() {
    reads("a: 0 5")
        .with("local = { ttl = '10s', coalesce = 'instance' }")
        .with("cache.latency = '2s', app.timeout = '1s'")
        .gives("failed = 1, db_queries = 1, hits = 1");
}

fn failing(log: &str, app: &str) -> Model {
    reads(log).with(&format!(
        "db = {{ errors = '100%', pool = 999 }}, app = {{ {app} }}"
    ))
}

#[test]
fn retries_are_attempts_but_not_requests() {
    failing("a: 0", "retries = 2")
        .gives("requests = 1, failed = 1, retries = 2, db_queries = 3, latency_max_ms = 3000");
}

#[test]
fn each_attempt_has_its_own_deadline() {
    reads("a: 0")
        .with("db.latency = '5s', app = { timeout = '1s', retries = 2 }")
        .gives("failed = 1, db_duplicates = 2, latency_max_ms = 3000");
}

#[test]
fn a_deadline_passes_however_many_others_are_met() {
    // So many void deadlines are pruned before their time.
    model("cache = 'none', app.timeout = '30s', duration = '40s', db.latency = '1us'")
        .with("group.first = { traffic = { keys = 1, clients = 1, think = '1ms' }, db.latency = '1m' }")
        .with("group.second.traffic = { keys = 1, rate = [['1s', 320_000], ['1s', 0]] }")
        .gives("first.failed = 1, first.latency_max_ms = 30000, second.failed = 0");
}

#[test]
fn a_retry_starts_from_the_first_layer_and_is_no_hit() {
    reads("a: 0")
        .with("local.ttl = '5s', app = { timeout = '600ms', retries = 1 }")
        .with("app.backoff = { base = '1s', jitter = 'none' }")
        .gives("succeeded = 1, hits = 0, local_hit_ratio = 1/2, cache_hit_ratio = 0")
        .gives("latency_max_ms = 1600");
}

#[test]
fn each_attempt_that_waits_counts_as_coalesced() {
    reads("a: 0 0.1")
        .with("cache.coalesce = 'fleet', app = { timeout = '600ms', retries = 1 }")
        .gives("coalesced = 3, succeeded = 2, db_queries = 1");
}

#[test]
fn back_off_doubles_up_to_its_cap() {
    let doubling = failing(
        "a: 0",
        "retries = 4, backoff = { base = '1s', jitter = 'none' }",
    );
    doubling.gives("latency_max_ms = 20000");
    doubling
        .with("app.backoff.cap = '3s'")
        .gives("latency_max_ms = 14000");
    doubling
        .with("duration = '1500ms'")
        .gives("pending = 1, retries = 0, latency_max_ms = 1500");
}

#[test]
fn full_jitter_draws_from_all_of_the_back_off_and_equal_from_its_upper_half() {
    let backing_off = failing(&crowd(201, 0.0), "retries = 1, backoff.base = '2s'");
    backing_off
        .averages("latency_p50_ms", 3000.0, 100.0)
        .bounds("latency_max_ms", 3800.0..=4000.0);
    backing_off
        .with("app.backoff.jitter = 'equal'")
        .averages("latency_p50_ms", 3500.0, 60.0)
        .bounds("latency_max_ms", 3900.0..=4000.0);
}

#[test]
fn the_retry_budget_is_a_share_of_the_last_ten_seconds_of_requests() {
    let retries = |log| {
        failing(log, "retries = 5, retry_budget = '50%'")
            .with("cache.start = 'cold'")
            .figure("retries")
    };
    assert_eq!(retries("a: 0 0 0 0"), 2.0);
    assert_eq!(retries("a: 0 0 0"), 1.0);
    assert_eq!(retries("a: 0 0; b: 20 20"), 2.0);
    // Alone, a request earns half a retry.
    assert_eq!(retries("a: 0; b: 8.999"), 1.0);
    assert_eq!(retries("a: 0; b: 9"), 0.0);
    // Each leaves the window in its own time.
    assert_eq!(retries("a: 0; b: 9.5; c: 12"), 1.0);
    assert_eq!(retries("a: 0 0; b: 20"), 1.0);
}

#[test]
fn the_retry_budget_counts_the_hits_of_every_group() {
    model("cache = { ttl = 'never', start = 'batch' }, db = { latency = 0, errors = '100%' }")
        .with("group.first.traffic = { keys = 3, rate = 200 }")
        .with("group.second = { traffic = { keys = 1, rate = 100 }, cache = 'none' }")
        .with("app = { retries = 1, retry_budget = '10%' }, warmup = '15s', duration = '25s'")
        .fast_forwards()
        .averages("retries", 300.0, 12.0);
}

#[test]
fn the_retry_budget_varies_with_the_number_of_hits() {
    // 200 requests fail at once, after a Poisson 200 hits. 15% of the sum has a variance of 4.5,
    // and rounding it down adds a twelfth.
    reads(&crowd(200, 15.0))
        .with("traffic.trace = 'none', group.first.traffic = { keys = 1, rate = 20 }")
        .with("group.second = { traffic.trace = { file = 'log.csv', format = 'csv' } }")
        .with("cache = { ttl = 'never', start = 'batch' }, group.second.cache = 'none'")
        .with("db = { pool = 999, errors = '100%' }, app = { retries = 1, retry_budget = '15%' }")
        .fast_forwards()
        .has_variance("retries", 4.6);
}

#[test]
fn a_retry_keeps_its_instance() {
    // b fails if it shares a's instance, however often it tries.
    reads("a: 0; b: 1")
        .with("db = { pool = 1, pool_per = 'instance', queue = 0, latency = '30s' }")
        .with("app = { instances = 2, retries = 9 }")
        .averages("failed", 0.5, 0.15);
}

#[test]
fn a_request_that_bypasses_a_layer_neither_reads_nor_fills_it() {
    let bypassing = reads("a: 0 2").with("cache.bypass = '100%'");
    bypassing.gives("db_queries = 2, peak_entries = 0");
    bypassing
        .with("cache.start = 'batch'")
        .gives("hits = 0, cache_hit_ratio = empty");
}

#[test]
fn bypass_is_drawn_once_per_request_and_layer() {
    let stored = model("traffic = { keys = 5, rate = 100 }, duration = '10s', db.latency = 0")
        .with("cache = { ttl = 'never', start = 'batch', bypass = '30%' }");
    stored
        .fast_forwards()
        .gives("cache_hit_ratio = 1")
        .averages("hit_ratio", 0.7, 0.025);
    stored
        .with("db.errors = '100%', app.retries = 2")
        .averages("error_ratio", 0.3, 0.025);
    stored
        .with("local = { ttl = 'never', start = 'batch', bypass = '50%' }")
        .averages("hit_ratio", 0.85, 0.02);
}
