//! Classes of keys that share the pool and the layers.

use super::harness::{Model, model};

/// The first group reads a at 0 and 2 s; the second reads its own a at 0.5 s and 5 s.
fn two_logs(settings: &str) -> Model {
    let log = |from: f64, to: f64| format!("time_s,key,op\n0.1,a,set\n{from},a,get\n{to},a,get\n");
    model("group.first.traffic.trace = { file = 'first.csv', format = 'csv' }")
        .with("group.second.traffic.trace = { file = 'second.csv', format = 'csv' }")
        .with(settings)
        .file("first.csv", &log(0.1, 2.1))
        .file("second.csv", &log(0.6, 5.1))
}

#[test]
fn each_group_has_its_own_keys_settings_and_metrics() {
    two_logs("group.second = { cache.ttl = '1s', db.latency = '2s' }")
        .gives("first.hits = 1, first.db_queries = 1, first.latency_max_ms = 1000")
        .gives("second.hits = 0, second.db_queries = 2, second.latency_max_ms = 2000")
        .gives("requests = 4, hit_ratio = 1/4, db_queries = 3, db_duplicates = 0")
        .gives("peak_db_qps = 2, first.peak_db_qps = 1, first.peak_connections = empty")
        .gives("latency_p50_ms = 1000, latency_max_ms = 2000, cache_hit_ratio = 1/4");
}

#[test]
fn groups_share_the_pool_and_the_capacity() {
    two_logs("db.pool = 1").gives("second.latency_max_ms = 1500");
    two_logs("cache.capacity = 1").gives("hits = 0, evictions = 3");
}

#[test]
fn a_group_may_lack_a_layer_or_a_budget() {
    two_logs("group.second.cache = 'none', group.first.traffic.stale_budget = '1500ms'")
        .with("event.e = { at = '4s', write = '100%' }")
        .gives("second.hits = 0, second.cache_hit_ratio = empty, cache_hit_ratio = 1/2")
        .gives("first.over_budget_ratio = 1/2, second.over_budget_ratio = empty")
        .gives("over_budget_ratio = 1/4");
}

#[test]
fn an_event_acts_on_its_group_alone() {
    let acting = |action| two_logs(&format!("event.e = {{ at = '1750ms', {action} }}"));
    acting("flush = '100%'").gives("hits = 0");
    acting("flush = '100%', group = 'second'").gives("first.hits = 1, second.hits = 0");
    acting("change = '100%', group = 'first'")
        .gives("first.outdated_ratio = 1/2, second.outdated_ratio = 0");
}

#[test]
fn a_restart_or_a_clock_jump_may_reach_one_group() {
    for action in ["restart = '100%'", "clock_jump = '1h', layer = 'local'"] {
        two_logs("cache = 'none', local.ttl = '10s'")
            .with(&format!(
                "event.e = {{ at = '1800ms', group = 'first', {action} }}"
            ))
            .gives("first.hits = 0, second.hits = 1");
    }
}

#[test]
fn a_change_reaches_a_group_that_has_no_cache() {
    two_logs("group.second.cache = 'none', event.e = { at = '750ms', change = '100%' }")
        .gives("second.outdated_ratio = 1/2");
}

#[test]
fn a_share_applies_within_each_group() {
    let shares = model("group.first.traffic = { keys = 10, rate = 0 }")
        .with("group.second = { traffic = { keys = 30, rate = 0 }, cache.ttl = '20s' }")
        .with("event.e = { at = 0, write = '50%' }");
    shares.holds(&[(1.0, 20), (11.0, 15)]);
}

#[test]
fn a_groups_own_value_shadows_a_change_at_the_top_level() {
    let slower = two_logs("event.e = { at = 0, set = { db.latency = '1200ms' } }");
    slower
        .with("group.second.db.latency = '2s'")
        .gives("first.latency_max_ms = 1200, second.latency_max_ms = 2000");
    slower
        .with("event.e.group = 'second'")
        .gives("first.latency_max_ms = 1000, second.latency_max_ms = 1200");
}

#[test]
fn sleeping_groups_keep_their_own_rates_and_ttls() {
    model("db.latency = 0, cache.start = 'batch', duration = '11s'")
        .with("group.first.traffic = { keys = 2, rate = 100 }")
        .with("group.second = { traffic = { keys = 3, rate = 300 }, cache.ttl = '2s' }")
        .fast_forwards()
        .gives("first.db_queries = 2, second.db_queries = 15")
        .averages("first.requests", 1100.0, 55.0)
        .averages("second.requests", 3300.0, 100.0);
}
