//! Where requests come from: rates, curves, clients and traces.

use super::harness::{Model, model};

fn stored(traffic: &str) -> Model {
    model("cache = { ttl = 'never', start = 'batch' }, duration = '10s'")
        .with(&format!("traffic = {{ keys = 4, {traffic} }}"))
}

#[test]
fn the_number_of_requests_is_poisson() {
    stored("rate = 2")
        .fast_forwards()
        .averages("requests", 20.0, 1.5)
        .has_variance("requests", 20.0);
}

#[test]
fn a_curve_is_linear_between_its_points_and_flat_outside() {
    let curve = stored("rate = [['2s', 20], ['6s', 100], ['8s', 0]]");
    curve.fast_forwards().averages("requests", 380.0, 20.0);
    curve
        .with("warmup = '4s', duration = '7s'")
        .averages("requests", 235.0, 15.0);
    curve.with("warmup = '8s'").gives("requests = 0");
    stored("rate = { file = 'qps.csv', per = '10s', scale = 2 }")
        .file("qps.csv", "time_s,count\n0,100\n10,300\n")
        .averages("requests", 400.0, 20.0);
}

#[test]
fn a_miss_waits_for_the_traffic_to_return() {
    let paused = stored("rate = [['1s', 400], ['1s', 0], ['7s', 0], ['7s', 400]]")
        .with("cache.ttl = '4s', db.latency = 0");
    paused.with("duration = '7s'").gives("db_queries = 0");
    paused.with("warmup = '7s'").gives("db_queries = 4");
}

#[test]
fn zipf_gives_rank_k_the_weight_k_to_the_minus_s() {
    // The hottest key alone is stored. Past 512 keys, the weights are summed by a formula.
    for (keys, s) in [(4, 2.0), (600, 1.0), (600, 1.5)] {
        let total: f64 = (1..=keys).map(|rank| f64::from(rank).powf(-s)).sum();
        model(&format!(
            "traffic = {{ keys = {keys}, rate = 1000, popularity.zipf = {s:?} }}"
        ))
        .with("event.e = { at = 0, write = '0.001%', pick = 'hottest' }, duration = '1s'")
        .fast_forwards()
        .averages("hits", 1000.0 / total, 120.0 / total);
    }
}

#[test]
fn a_client_thinks_asks_and_waits_for_the_outcome() {
    // Each asks at 2, 5 and 8 s.
    let clients = stored("clients = 3, think = '2s'").with("cache = 'none'");
    clients.gives("requests = 9, peak_connections = 3");
    clients.with("db.errors = '100%'").gives("failed = 9");
    clients
        .with("db.errors = '100%', app.retries = 2")
        .gives("requests = 6, pending = 3");
    stored("clients = 3, think = '2s'").gives("hits = 12");
    stored("clients = 5, think = { exponential = '100ms' }").averages("requests", 500.0, 30.0);
}

/// Rows of `time_s,key,op,ttl`, whose first is at time 0.
fn traced(options: &str, rows: &str) -> Model {
    let rows = rows.split_whitespace().collect::<Vec<_>>().join("\n");
    model(&format!(
        "traffic.trace = {{ file = 'log.csv', format = 'csv', {options} }}"
    ))
    .file("log.csv", &format!("time_s,key,op,ttl\n{rows}\n"))
}

#[test]
fn a_traced_delete_drops_the_key_from_every_layer() {
    traced("", "0.5,a,get, 2.5,a,get, 3.5,a,delete, 4.5,a,get,")
        .with("local.ttl = '1m'")
        .gives("requests = 3, hits = 1, db_queries = 2");
}

#[test]
fn a_traced_write_is_ignored_stores_or_deletes() {
    let rows = "0.5,a,set, 1.5,a,get, 3.5,b,get, 5.5,b,set, 6.5,b,get,";
    traced("", rows).gives("requests = 3, hits = 1");
    let storing = traced("writes = 'store'", rows);
    storing.gives("hits = 2, db_queries = 1, age_max_s = 1");
    storing
        .with("local.ttl = '1s'")
        .gives("local_hit_ratio = 0, cache_hit_ratio = 2/3");
    traced("writes = 'delete'", rows).gives("hits = 0");
}

#[test]
fn a_keys_ttl_is_the_last_that_the_trace_gave_it() {
    // a is stored at 2.5 s for 3 s; b has no TTL of its own.
    let rows = "0.5,a,set,30 0.6,a,set,3 1.5,a,get, 1.5,b,get, 5.4,a,get, 5.6,a,get, 9.5,b,get,";
    traced("", rows).gives("hits = 3");
    let own = traced("use_ttls = true", rows);
    own.gives("hits = 2");
    own.with("local.ttl = '1m'").gives("local_hit_ratio = 3/5");
}

#[test]
fn operations_of_one_whole_second_are_spread_over_it() {
    traced("", "7,a,get, 7,a,get, 7,a,get, 7,a,get, 8,a,get,")
        .with("db.latency = '500ms'")
        .gives("db_queries = 2, hits = 3");
}

#[test]
fn by_default_a_trace_starts_cold_and_is_covered_to_its_last_operation() {
    traced("", "0.5,a,get, 5.5,a,get,")
        .with("duration = 'none', cache.start = 'none'")
        .gives("requests = 2, hits = 1");
}
