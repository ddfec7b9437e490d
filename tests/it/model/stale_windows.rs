//! Answers past the TTL: `stale_while_revalidate` and `stale_if_error`. Entries start as a batch,
//! and so expire at 10 s.

use super::harness::{Model, hits_end_at, idle, reads};

const REVALIDATING: &str = "cache = { start = 'batch', stale_while_revalidate = '5s' }";

fn rescuing(log: &str) -> Model {
    reads(log).with("cache = { start = 'batch', stale_if_error = '5s' }, db.errors = '100%'")
}

#[test]
fn a_stale_read_is_a_hit_until_the_window_ends() {
    hits_end_at(15.0, "a: 0", REVALIDATING);
    reads("a: 9.999999999 10")
        .with(REVALIDATING)
        .gives("stale_hits = 1, db_queries = 1");
}

#[test]
fn every_stale_read_starts_a_load_unless_they_coalesce() {
    let stale = reads("a: 12 12.5 13").with(REVALIDATING);
    stale
        .gives("hits = 3, stale_hits = 2, stale_ratio = 2/3, cache_hit_ratio = 1")
        .gives("db_queries = 2, db_duplicates = 1, latency_max_ms = 0, age_max_s = 12.5");
    stale
        .with("cache.coalesce = 'fleet'")
        .gives("stale_hits = 2, db_queries = 1, coalesced = 0");
}

#[test]
fn a_miss_joins_the_background_load() {
    reads("a: 14.5 15.25")
        .with(REVALIDATING)
        .with("cache.coalesce = 'fleet'")
        .gives("db_queries = 1, coalesced = 1, latency_max_ms = 250");
}

#[test]
fn a_background_load_has_no_deadline_and_no_retries_and_is_no_request() {
    let app = "app = { timeout = '100ms', on_timeout = 'cancel', retries = 3 }";
    let stale = |log| reads(log).with(REVALIDATING).with(app);
    stale("a: 12 14").gives("hits = 2, stale_hits = 1, refresh_failures = 0");
    stale("a: 12")
        .with("db.errors = '100%'")
        .gives("db_queries = 1, refresh_failures = 1, retries = 0, failed = 0, recovery_s = 0");
    stale("a: 12")
        .with("duration = '12500ms'")
        .gives("requests = 1, pending = 0");
}

#[test]
fn a_background_load_asks_the_layer_below_without_counting_as_a_lookup() {
    reads("a: 3 3.5")
        .with("local = { ttl = '2s', start = 'batch', stale_while_revalidate = '5s' }")
        .with("cache.start = 'batch'")
        .gives("stale_hits = 1, local_hit_ratio = 1, cache_hit_ratio = empty, db_queries = 0");
}

#[test]
fn a_rescue_is_a_stale_answer_but_never_a_hit() {
    rescuing("a: 12")
        .gives("rescued = 1, succeeded = 1, hits = 0, stale_hits = 0, stale_ratio = 1")
        .gives("age_max_s = 13, latency_max_ms = 1000, recovery_s = 0");
    // Not even if the load is refused at once.
    rescuing("a: 12 12")
        .with("db = { pool = 1, queue = 0 }")
        .gives("rescued = 2, hits = 0, latency_p50_ms = 0");
    // Nor if the attempt times out before it has missed.
    rescuing("a: 12")
        .with("cache.latency = '2s', app.timeout = '1s'")
        .gives("rescued = 1, hits = 0");
    rescuing("a: 12")
        .with("db.errors = 0")
        .gives("rescued = 0, hits = 0, stale_ratio = 0");
}

#[test]
fn a_rescue_takes_the_entry_as_it_is_when_the_attempt_fails() {
    rescuing("a: 13.999999999").gives("rescued = 1");
    rescuing("a: 14").gives("rescued = 0, failed = 1");
    rescuing("a: 12")
        .with("event.e = { at = '12500ms', flush = '100%' }")
        .gives("failed = 1");
    let written = rescuing("a: 12").with("event.e = { at = '12500ms', write = '100%' }");
    written.gives("rescued = 1, stale_ratio = 0, age_max_s = 0.5");
    written.with("cache.stale_if_error = 0").gives("failed = 1");
}

#[test]
fn the_two_windows_end_apart() {
    rescuing("a: 16")
        .with("cache.stale_while_revalidate = '2s', cache.stale_if_error = '20s'")
        .gives("hits = 0, rescued = 1");
}

#[test]
fn a_rescue_follows_a_time_out_and_comes_before_a_retry() {
    rescuing("a: 12")
        .with("db.errors = 0, app = { timeout = '300ms', retries = 2 }")
        .gives("rescued = 1, retries = 0, latency_max_ms = 300");
}

#[test]
fn the_deepest_layer_rescues_first_and_fills_those_above() {
    let local = "local = { ttl = '5s', start = 'batch', stale_if_error = '1m' }";
    let newer = "event.e = { at = '1s', write = '100%' }";
    let both = |log| rescuing(log).with(local).with(newer);
    both("a: 12").gives("age_max_s = 12");
    both("a: 12 17").gives("rescued = 1, hits = 1");
    // The layer that rescues is not renewed itself.
    both("a: 30 32").gives("rescued = 2, age_max_s = 33");
}

#[test]
fn an_entry_is_held_until_both_windows_end_but_expires_once() {
    for (first, second) in [(5, 2), (2, 5)] {
        let kept = idle("cache.start = 'batch'").with(&format!(
            "cache = {{ stale_while_revalidate = '{first}s', stale_if_error = '{second}s' }}"
        ));
        kept.holds(&[(14.999, 100), (15.0, 0)]);
        kept.gives("peak_expiries_per_s = 100");
        kept.with("warmup = '11s'").gives("peak_expiries_per_s = 0");
    }
}
