//! Shards that are down or busy, lookups that fail, and failures that are stored.

use super::harness::{Model, crowd, model, reads};

/// The cache holds a from the start, and is down from 2 s to 4 s.
fn down(log: &str, settings: &str) -> Model {
    reads(log)
        .with("cache.start = 'batch', event.down = { at = '2s', for = '2s', outage = 1 }")
        .with(settings)
}

#[test]
fn one_shard_in_several_fails_every_page_that_reads_from_it() {
    for mode in ["serial", "batch"] {
        model("traffic = { keys = 600, rate = 200 }, duration = '20s', event.e = { at = 0, outage = 1 }")
            .with(&format!("traffic.fan_out = {{ keys = 5, mode = '{mode}' }}"))
            .with("cache = { ttl = 'never', start = 'batch', shards = 6, on_error = 'fail' }")
            .fast_forwards()
            .averages("error_ratio", 1.0 - (5.0 / 6.0_f64).powi(5), 0.006)
            .gives("db_queries = 0");
    }
}

#[test]
fn after_a_failed_lookup_a_load_takes_no_fleet_wide_lock_and_stores_nothing() {
    let refused = down("a: 1 3.5 3.6 5", "");
    refused.gives("cache_errors = 2, db_queries = 3, hits = 1, cache_hit_ratio = 1/4");
    refused
        .with("cache.coalesce = 'fleet'")
        .gives("db_queries = 3");
    refused
        .with("cache.coalesce = 'instance'")
        .gives("db_queries = 2");
    refused
        .with("event.down.data = 'kept'")
        .gives("db_queries = 2, hits = 2");
    refused
        .with("cache.on_error = 'fail'")
        .gives("db_queries = 1, failed = 2");
    down("a: 2 3.5", "local.ttl = '1m'").gives("db_queries = 1, hits = 1");
}

#[test]
fn a_lookup_at_a_hung_shard_waits_for_its_return_or_the_time_out() {
    let hung = down("a: 2.5", "event.down = { mode = 'hang', data = 'kept' }");
    hung.gives("hits = 1, latency_max_ms = 1500, cache_errors = 0, peak_workers = 1");
    hung.with("event.down.data = 'lost'")
        .gives("hits = 0, latency_max_ms = 2500");
    hung.with("cache.timeout = '100ms'")
        .gives("cache_errors = 1, latency_max_ms = 1100");
    hung.with("event.dead = { at = '3s', outage = 1 }")
        .gives("cache_errors = 1, latency_max_ms = 1500");
}

#[test]
fn a_fill_or_a_delete_that_meets_a_shard_that_is_down_is_lost() {
    down("a: 1.5 5", "cache.start = 'cold', event.down.data = 'kept'").gives("db_queries = 2");
    down("a: 5", "cache.invalidation = {}, event.down.data = 'kept', event.e = { at = '3s', change = '100%' }")
        .gives("hits = 1, outdated_ratio = 1");
}

#[test]
fn the_hottest_shard_is_that_with_most_reads() {
    // Of three shards with a key each, the first has 6/11 of the reads.
    model("traffic = { keys = 3, rate = 100, popularity.zipf = 1 }, event.e = { at = 0, outage = 1, pick = 'hottest' }")
        .with("cache = { ttl = 'never', start = 'batch', shards = 3, on_error = 'fail' }")
        .averages("error_ratio", 6.0 / 11.0, 0.01);
}

#[test]
fn a_shard_serves_one_lookup_at_a_time() {
    let busy =
        reads(&crowd(4, 0.0)).with("cache = { start = 'batch', throughput = 10, latency = '5ms' }");
    busy.gives("hits = 4, latency_max_ms = 405");
    busy.with("cache.shards = 2").gives("latency_max_ms = 205");
    busy.with("cache.timeout = '250ms'")
        .gives("hits = 2, cache_errors = 2, latency_max_ms = 1250");
    busy.with("event.e = { at = '150ms', set.cache.throughput = 100 }")
        .gives("latency_max_ms = 225");
    // In M/D/1 at half load, half the lookups find the shard idle.
    model("traffic = { keys = 9, rate = 50 }, cache = { ttl = 'never', start = 'batch' }, duration = '30s'")
        .with("event.e = { at = '10s', for = '10s', set.cache.throughput = 100 }, app.timeout = '10ms'")
        .fast_forwards()
        .averages("failed", 250.0, 12.0);
}

#[test]
fn a_lookup_that_is_slower_than_the_time_out_fails() {
    model("traffic = { keys = 9, rate = 50 }, cache = { ttl = 'never', start = 'batch', timeout = '50ms', on_error = 'fail' }")
        .with("event.e = { at = '10s', for = '10s', set.cache.latency = '80ms' }")
        .fast_forwards()
        .averages("cache_errors", 500.0, 15.0)
        .gives("latency_max_ms = 50");
}

#[test]
fn a_stored_error_fails_reads_at_once_but_displaces_no_old_value() {
    let failing =
        "cache.error_ttl = '5s', event.e = { at = 0, for = '2s', set.db.errors = '100%' }";
    reads("a: 0 3 5.999 6")
        .with(failing)
        .gives("failed = 3, db_queries = 2, hits = 0");
    (reads("a: 0 3 7")
        .with(failing)
        .with("cache.stale_while_revalidate = '1m'"))
    .gives("failed = 2, stale_hits = 0");
    reads("a: 0 3")
        .with(failing)
        .with("cache = { ttl = '1ms', start = 'batch', stale_if_error = '1m' }, event.e.for = '9s'")
        .gives("failed = 0");
    // One failed lookup is kept above, long after the cache is back.
    down(
        "a: 3 30",
        "cache.on_error = 'fail', local = { ttl = '1s', error_ttl = '1m' }",
    )
    .gives("failed = 2, cache_errors = 1");
}

#[test]
fn a_cache_that_cannot_be_reached_rescues_nobody() {
    reads("a: 12").with("cache = { start = 'batch', stale_if_error = '1m', latency = '1s', timeout = '10ms' }, db.errors = '100%'").gives("failed = 1");
}

#[test]
fn a_wait_at_a_shard_is_trouble() {
    down("a: 2.5", "event.down = { mode = 'hang', data = 'kept' }").gives("recovery_s = 1.5");
    model("traffic = { keys = 9, rate = 100 }, cache = { start = 'batch', throughput = 50 }")
        .gives("recovery_s = empty");
}
