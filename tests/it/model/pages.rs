//! `traffic.fan_out`.

use super::harness::{Mode, Model, figure, model};

const MODES: [&str; 3] = ["serial", "parallel", "batch"];

fn pages(keys: u32, mode: &str, settings: &str) -> Model {
    model(&format!(
        "traffic.fan_out = {{ keys = {keys}, mode = '{mode}' }}"
    ))
    .with(settings)
}

/// One client asks for one page of three keys that are all different, at 40 s.
fn one_page(mode: &str, settings: &str) -> Model {
    pages(
        3,
        mode,
        "traffic = { keys = 100_000, clients = 1, think = '40s' }, cache.latency = '10ms'",
    )
    .with(settings)
}

#[test]
fn the_hit_ratio_of_a_page_is_that_of_its_keys_to_the_power_of_their_number() {
    // A key is read twice a second, so it is fresh for 20 of every 21 reads. Its requests are Poisson
    // and few pages share two keys, so keys miss independently.
    let key = 20.0 / 21.0_f64;
    for mode in MODES {
        pages(
            10,
            mode,
            "traffic = { keys = 500, rate = 100 }, cache.start = 'steady', db.latency = 0",
        )
        .fast_forwards()
        .averages("cache_hit_ratio", key, 0.001)
        .averages("hit_ratio", key.powi(10), 0.006)
        .averages("requests", 6000.0, 80.0);
    }
}

#[test]
fn misses_are_loaded_in_turn_at_once_or_in_one_query() {
    one_page("serial", "")
        .gives("db_queries = 3, peak_connections = 1, latency_max_ms = 3030, age_max_s = 3.02");
    one_page("parallel", "")
        .gives("db_queries = 3, peak_connections = 3, latency_max_ms = 1010, peak_workers = 1");
    one_page("batch", "")
        .gives("db_queries = 1, peak_entries = 3, latency_max_ms = 1010, succeeded = 1");
}

#[test]
fn a_mode_may_be_laid_over_a_bare_number_of_keys() {
    one_page(
        "serial",
        "traffic.fan_out = 3, variant.base.traffic.fan_out.mode = 'batch'",
    )
    .gives("db_queries = 1, peak_entries = 3");
    one_page("batch", "variant.base.traffic.fan_out = 4").gives("db_queries = 1, peak_entries = 4");
}

#[test]
fn a_key_that_is_drawn_twice_is_looked_up_twice_and_loaded_once() {
    one_page("serial", "traffic.keys = 1").gives("db_queries = 1, cache_hit_ratio = 2/3, hits = 0");
    one_page("parallel", "traffic.keys = 1").gives("db_queries = 1, cache_hit_ratio = 0");
    one_page(
        "batch",
        "traffic.keys = 1, cache = { start = 'batch', ttl = 'never', throughput = 10 }",
    )
    .gives("hits = 1, latency_max_ms = 310");
}

#[test]
fn a_serial_page_stops_at_its_first_failure_and_a_retry_reads_the_same_keys() {
    let failing = "event.e = { at = '41500ms', for = '1s', set.db.errors = '100%' }";
    one_page("serial", failing).gives("db_queries = 2, failed = 1");
    one_page("serial", failing)
        .with("app.retries = 1")
        .gives("db_queries = 4, failed = 0, cache_hit_ratio = 1/5");
    one_page("parallel", "db = { pool = 1, queue = 1 }")
        .gives("db_queries = 2, failed = 1, rejected = 1");
    one_page("batch", "db.errors = '100%'").gives("db_queries = 1, failed = 1, peak_entries = 0");
}

#[test]
fn a_timed_out_page_reads_on_unless_it_is_cancelled() {
    let late = |mode, fate| {
        one_page(
            mode,
            &format!("app = {{ timeout = '500ms', on_timeout = '{fate}' }}, cache.ttl = 'never'"),
        )
    };
    late("serial", "fill").gives("failed = 1, db_queries = 3, peak_entries = 3");
    late("serial", "discard").gives("failed = 1, db_queries = 3, peak_entries = 0");
    late("serial", "cancel").gives("failed = 1, db_queries = 1, peak_entries = 0");
    late("batch", "cancel").gives("failed = 1, mean_connections = 0.49/60, peak_entries = 0");
}

#[test]
fn old_values_rescue_a_page_only_if_each_key_has_one() {
    for mode in MODES {
        let old = one_page(
            mode,
            "cache = { start = 'batch', stale_if_error = '1m' }, traffic.keys = 1000",
        );
        old.with("db.errors = '100%'")
            .gives("rescued = 1, failed = 0");
        old.with("app.timeout = '500ms'")
            .gives("rescued = 1, latency_max_ms = 500");
        old.with("app.timeout = '500ms', event.e = { at = '40200ms', flush = '100%' }")
            .gives("failed = 1");
    }
}

#[test]
fn a_page_is_as_old_as_its_oldest_value() {
    // Ages are even over the TTL, so the oldest of four is over 5 s in all but one page in 16.
    pages(
        4,
        "parallel",
        "traffic = { keys = 400, rate = 4000, stale_budget = '5s' }, duration = '10s'",
    )
    .with("cache.start = 'steady', db.latency = 0")
    .fast_forwards()
    .averages("over_budget_ratio", 15.0 / 16.0, 0.004)
    .averages("age_p99_s", 10.0 * 0.99_f64.powf(0.25), 0.02);
    // A change of a quarter of the keys outdates every page that reads one.
    pages(
        4,
        "serial",
        "traffic = { keys = 400, rate = 4000 }, duration = '5s', cache.start = 'batch'",
    )
    .with("event.e = { at = 0, change = '25%' }")
    .averages("outdated_ratio", 1.0 - 0.75_f64.powi(4), 0.004);
}

#[test]
fn a_serial_page_that_had_hit_a_key_misses_it_once_it_has_gone() {
    // At 5 s, 1,000 pages a second × 10 ms are between their first lookup and their last. Each misses
    // next, and so do the pages that begin while the load takes its 2 ms.
    pages(11, "serial", "traffic = { keys = 1, rate = 1000 }, duration = '6s'")
        .with("cache = { ttl = '5s', start = 'batch', latency = '1ms' }, db = { pool = 99, latency = '2ms' }")
        .fast_forwards()
        .averages("db_queries", 10.0 + 3.0 + 1.0 / 11.0, 0.4);
}

#[test]
fn a_day_of_pages_costs_no_more_than_its_misses() {
    let scenario = pages(50, "serial", "traffic = { keys = 100, rate = 1e5 }, duration = '1d'")
        .with("cache = { ttl = '6h', start = 'steady' }, db.latency = 0, app = { workers = 9999, work = '1ms' }")
        .scenario();
    // Five standard deviations of a Poisson count.
    let requests = figure(&Mode::FastForward.run(&scenario, 1), "requests").unwrap();
    assert!((requests - 8.64e9).abs() < 4.7e5, "{requests}");
}

#[test]
fn a_page_whose_worker_dies_stores_none_of_its_keys() {
    one_page(
        "parallel",
        "db.pool = 1, event.e = { at = 0, for = '41500ms', set.app.crashes = '100%' }",
    )
    .gives("failed = 1, peak_entries = 0");
}

#[test]
fn pages_are_counted_rightly_while_their_lookups_are_slow() {
    pages(
        10,
        "serial",
        "traffic = { keys = 20, rate = 50 }, cache.latency = '1ms', db.latency = 0",
    )
    .with("event.e = { at = '10s', set.cache.latency = '500ms' }")
    .fast_forwards()
    .averages("requests", 3000.0, 50.0);
}
