//! Loads before the TTL ends: `xfetch` and `refresh_timer`.

use std::f64::consts::E;

use super::harness::{Model, crowd, hits_end_at, idle, model, reads};

/// So great a β that XFetch chooses all but one read in 100,000.
fn eager(log: &str) -> Model {
    reads(log).with("cache = { start = 'batch', xfetch = 1e6 }")
}

#[test]
fn a_read_that_xfetch_chooses_waits_for_its_load() {
    eager("a: 1").gives("hits = 0, cache_hit_ratio = 0, db_queries = 1, latency_max_ms = 1000");
    eager("a: 1").with("cache.ttl = 'never'").gives("hits = 1");
}

#[test]
fn with_coalescing_it_is_a_plain_hit_while_a_load_is_under_way() {
    eager("a: 1 1.5").gives("hits = 0, db_queries = 2");
    eager("a: 1 1.5")
        .with("cache.coalesce = 'fleet'")
        .gives("hits = 1, db_queries = 1, coalesced = 0");
}

#[test]
fn if_the_early_load_fails_the_entry_answers_while_it_is_fresh() {
    for trouble in ["db.errors = '100%'", "app.timeout = '600ms'"] {
        eager("a: 1")
            .with(trouble)
            .gives("succeeded = 1, hits = 0, rescued = 0, stale_ratio = 0");
        let late = eager("a: 9.5").with(trouble);
        late.gives("failed = 1");
        late.with("cache.stale_if_error = '5s'")
            .gives("rescued = 1");
    }
}

#[test]
fn xfetch_chooses_by_the_time_left_in_mean_query_times() {
    for (beta, left) in [(1.0_f64, 1.0), (2.0, 1.0), (1.0, 3.0)] {
        reads(&crowd(200, 10.0 - left))
            .with(&format!("cache = {{ start = 'batch', xfetch = {beta} }}"))
            .averages("hit_ratio", 1.0 - (-left / beta).exp(), 0.03);
    }
    reads(&crowd(200, 9.0))
        .with("cache.xfetch = 1, event.slower = { at = '1s', set = { db.latency = '3s' } }")
        .with("event.e = { at = '2s', write = '100%' }")
        .averages("hit_ratio", 1.0 - 1.0 / E, 0.03);
}

#[test]
fn the_last_loads_time_runs_from_the_miss_and_includes_the_wait_for_a_connection() {
    // a takes 2 s to load, and is read 2 s before it expires.
    reads("b: 0; a: 0 10")
        .with("db.pool = 1, cache.xfetch = 1")
        .averages("hits", 1.0 - 1.0 / E, 0.1);
    // It misses the cache at 5 s and fills it at 6 s; the second lookup there is at 15 s.
    reads("a: 0 10")
        .with("local = { ttl = 0, latency = '5s' }, cache.xfetch = 1")
        .averages("hits", 1.0 - 1.0 / E, 0.1);
    // A load from the layer below took no time at all.
    reads("a: 1 2")
        .with("local = { ttl = '5s', xfetch = 1e6 }, cache.start = 'batch'")
        .gives("local_hit_ratio = 1/2");
}

#[test]
fn xfetch_strikes_a_very_hot_key_long_before_it_expires() {
    // A key's strikes by time t average λΔ·e^−(T − t)/Δ, which here is 1; the first loads it.
    for rate in ["5e7", "[['0s', 1e8], ['10ms', 1e8], ['10ms', 5e7]]"] {
        let hot = model("cache = { ttl = '1s', start = 'batch', xfetch = 1, coalesce = 'fleet' }")
            .with(&format!("traffic = {{ keys = 50, rate = {rate} }}"))
            .with("db = { pool = 99, latency = '22026us' }, duration = '779740us'");
        let queries = hot.sample("db_queries", 12).mean() / 50.0;
        // Five standard errors.
        assert!((queries - (1.0 - 1.0 / E)).abs() < 0.1, "{queries}");
    }
}

fn timed(timer: &str) -> Model {
    idle("traffic.keys = 1, cache.start = 'batch'").with(&format!("cache.refresh_timer = {timer}"))
}

#[test]
fn a_timer_reloads_each_fill_whether_or_not_it_is_read() {
    // At 7 s, and then every 8 s.
    let timer = timed("'3s'");
    timer.gives("db_queries = 7, peak_expiries_per_s = 0, requests = 0");
    timer.at(7.0).gives("db_queries = 1");
    timer.at(15.0).gives("db_queries = 1");
}

#[test]
fn a_timer_fires_once_and_never_if_it_is_as_long_as_the_ttl() {
    timed("'3s'")
        .with("db.errors = '100%'")
        .gives("db_queries = 1, refresh_failures = 1, peak_expiries_per_s = 1");
    timed("'10s'").gives("db_queries = 0");
}

#[test]
fn a_timer_goes_with_its_entry() {
    let timer = timed("'3s'").with("duration = '10s'");
    for action in ["flush", "write"] {
        timer
            .with(&format!("event.e = {{ at = '5s', {action} = '100%' }}"))
            .gives("db_queries = 0");
    }
}

#[test]
fn each_copy_has_its_own_timer() {
    idle("traffic.keys = 1, cache = 'none', app.instances = 3, duration = '16s'")
        .with("local = { ttl = '10s', start = 'batch', refresh_timer = '3s' }")
        .gives("db_queries = 6");
}

#[test]
fn a_timer_follows_a_sliding_expiry() {
    let slid = reads("a: 5").with("cache = { start = 'batch', sliding = true }");
    let slid = slid.with("cache.refresh_timer = '3s'");
    slid.with("duration = '12s'").gives("db_queries = 0");
    slid.at(12.0).gives("db_queries = 1");
}

#[test]
fn an_extension_counts_from_the_timer_and_comes_once_per_fill() {
    let staged = "cache.start = 'batch', cache.refresh_timer = { before = '3s', extend = '20s' }";
    let and = |more| format!("{staged}, {more}");
    hits_end_at(27.0, "a: 0", staged);
    hits_end_at(30.0, "a: 0", &and("cache.jitter = '10%..10%'"));
    hits_end_at(46.0, "a: 26", &and("cache.sliding = true"));
    let budget = "cache.respect_budget = true, traffic.stale_budget = '15s'";
    hits_end_at(15.0, "a: 0", &and(budget));
    timed("{ before = '3s', extend = '20s' }").gives("db_queries = 0");
}
