//! What comes first within an instant, and which moment dates what.

use super::harness::{hits_end_at, idle, reads};

#[test]
fn an_entry_is_fresh_from_its_store_until_just_before_its_ttl_ends() {
    reads("a: 0 0.999999999").gives("hits = 0, db_queries = 2");
    reads("a: 0 1").gives("hits = 1, db_queries = 1");
    hits_end_at(11.0, "a: 0", "");
}

#[test]
fn a_query_ends_before_an_event_acts() {
    let flush = "event.e = { at = '1s', flush = '100%' }";
    reads("a: 0 2").with(flush).gives("hits = 0");
    // Also if something else happens while both are waiting.
    reads("a: 0 2")
        .with(flush)
        .with("event.other = { at = '500ms', set.db.pool = 9 }")
        .gives("hits = 0");
}

#[test]
fn a_query_ends_before_an_entry_expires() {
    // The timer's load runs from 9 s to 10 s.
    idle("traffic.keys = 1, cache = { start = 'batch', refresh_timer = '1s' }")
        .gives("db_queries = 6, peak_expiries_per_s = 0");
}

#[test]
fn queries_that_end_together_end_in_the_order_of_their_start() {
    for cores in ["", "db.cores = 2"] {
        reads("x: 0; y: 0; a: 2; b: 2 4")
            .with("cache.capacity = 1")
            .with(cores)
            .gives("hits = 1");
    }
}

#[test]
fn an_event_acts_before_a_request_arrives() {
    hits_end_at(5.0, "a: 0", "event.e = { at = '5s', flush = '100%' }");
    reads("a: 5")
        .with("event.e = { at = '5s', write = '100%' }")
        .gives("hits = 1, age_max_s = 0, db_queries = 0");
    reads("a: 5")
        .with("event.e = { at = '5s', set = { db.latency = '3s' } }")
        .gives("latency_max_ms = 3000");
}

#[test]
fn a_query_frees_its_connection_before_a_request_arrives() {
    reads("a: 0; b: 1")
        .with("db = { pool = 1, queue = 0 }")
        .gives("failed = 0, peak_demand = 1");
}

#[test]
fn a_query_that_ends_on_the_deadline_is_in_time() {
    let one = reads("a: 0");
    one.with("app.timeout = '1s'").gives("succeeded = 1");
    one.with("app.timeout = '999999us'").gives("failed = 1");
}

#[test]
fn a_request_arrives_before_a_deadline_frees_a_connection() {
    let tight = "db = { pool = 1, queue = 0 }, app = { timeout = '500ms', on_timeout = 'cancel' }";
    reads("a: 0; b: 0.5").with(tight).gives("db_queries = 1");
    reads("a: 0; b: 0.501").with(tight).gives("db_queries = 2");
}

#[test]
fn the_run_stops_short_of_its_duration() {
    reads("a: 0 2; b: 4 5")
        .with("duration = '5s'")
        .gives("requests = 3, succeeded = 2, pending = 1, success_ratio = 2/3, error_ratio = 0");
    idle("cache.start = 'batch', duration = '10s'").gives("peak_expiries_per_s = 0");
}

#[test]
fn requests_are_dated_by_arrival_and_queries_by_their_connection() {
    // b arrives in the warm-up and gets the connection at 5.5 s; c waits from 5 s to 6.5 s.
    reads("a: 4.5 6; b: 4.6; c: 5")
        .with("warmup = '5s', duration = '15s', db.pool = 1")
        .gives("requests = 2, succeeded = 2, hits = 1, cache_hit_ratio = 1/2")
        .gives("db_queries = 2, mean_db_qps = 2/10, mean_connections = 2.5/10")
        .gives("saturated_s = 1.5, longest_saturation_s = 1.5, peak_queue = 2");
}

#[test]
fn what_ends_within_the_warm_up_leaves_no_mark() {
    reads("a: 0 0 0 0; b: 20")
        .with("warmup = '20s', db = { pool = 2, queue = 1 }")
        .gives("requests = 1, failed = 0, db_duplicates = 0, peak_db_qps = 1, recovery_s = 0")
        .gives("peak_connections = 1, peak_queue = 0, saturated_s = 0, latency_max_ms = 1000");
}

#[test]
fn age_counts_from_the_moment_that_the_query_got_its_connection() {
    reads("a: 0; b: 0 5")
        .with("db.pool = 1")
        .gives("age_max_s = 4");
}

#[test]
fn a_written_value_is_as_old_as_the_write() {
    reads("a: 7")
        .with("cache.start = 'batch'")
        .gives("age_max_s = 7, age_p99_s = 7");
    reads("a: 7")
        .with("event.e = { at = '3s', write = '100%' }")
        .gives("age_max_s = 4");
}

#[test]
fn a_lookup_sees_the_entry_as_of_its_start() {
    reads("a: 9")
        .with("cache = { start = 'batch', latency = '2s' }")
        .gives("hits = 1, latency_max_ms = 2000, age_max_s = 11");
    // The first load runs from 2 s to 3 s, and its fill takes no time.
    reads("a: 0 2.5 3")
        .with("cache.latency = '2s'")
        .gives("db_queries = 2, hits = 1, latency_max_ms = 3000");
}

#[test]
fn a_lookup_tries_the_lock_at_its_end() {
    // The lock is held from 2 s to 3 s.
    let slow = "cache = { latency = '2s', coalesce = 'fleet' }";
    reads("a: 0 0.5").with(slow).gives("db_queries = 1");
    reads("a: 0 2.5").with(slow).gives("db_queries = 2");
}

#[test]
fn a_query_takes_the_latency_in_force_when_it_gets_its_connection() {
    reads("a: 0; b: 0")
        .with("db.pool = 1, event.e = { at = '500ms', set = { db.latency = '3s' } }")
        .gives("latency_p50_ms = 1000, latency_max_ms = 4000");
}

#[test]
fn a_query_fails_by_the_error_share_in_force_when_it_ends() {
    let outage = "event.e = { at = '500ms', for = '1s', set = { db.errors = '100%' } }";
    reads("a: 0").with(outage).gives("failed = 1");
    reads("a: 0.75").with(outage).gives("failed = 0");
}
