//! The database, its pool and their metrics.

use super::harness::{Model, model, reads};

#[test]
fn waiters_are_served_in_the_order_of_their_arrival() {
    // b, c and d end at 2, 3 and 4 s. The other way round, b would take 3.9 s.
    reads("a: 0; b: 0.1; c: 0.2; d: 0.3")
        .with("db.pool = 1, duration = '10s'")
        .gives("latency_max_ms = 3700, latency_p50_ms = 1900, latency_p99_ms = 3700")
        .gives("peak_connections = 1, peak_queue = 3, peak_demand = 4, mean_connections = 0.4")
        .gives("saturated_s = 2.9, longest_saturation_s = 2.9, recovery_s = 2.9");
}

#[test]
fn a_full_pool_is_not_saturated_until_a_load_waits() {
    reads("a: 0; b: 0")
        .with("db.pool = 2")
        .gives("peak_connections = 2, peak_queue = 0, saturated_s = 0, recovery_s = 0");
}

#[test]
fn saturation_adds_up_and_is_trouble_from_one_second() {
    let brief = "a: 0; b: 0.25; c: 5; d: 5.5";
    reads(brief)
        .with("db.pool = 1")
        .gives("saturated_s = 1.25, longest_saturation_s = 0.75, recovery_s = 0");
    reads(&format!("{brief}; e: 10; f: 10; g: 20; h: 20"))
        .with("db.pool = 1")
        .gives("saturated_s = 3.25, longest_saturation_s = 1, recovery_s = 11");
}

#[test]
fn recovery_runs_from_the_first_trouble_to_the_last() {
    let refusing = "db = { pool = 1, queue = 0 }";
    reads("a: 3 3.5; b: 20 20.25")
        .with(refusing)
        .gives("failed = 2, recovery_s = 16.75");
    // Saturation from 2 s to 3 s, then a failure at 30 s.
    reads("a: 2 2; b: 30 30 30")
        .with("db = { pool = 1, queue = 1, latency = '1s' }")
        .gives("failed = 1, recovery_s = 29");
}

#[test]
fn recovery_is_empty_if_trouble_reaches_the_last_second() {
    let refusing = "db = { pool = 1, queue = 0 }";
    let [early, late] = ["58.9", "59.1"].map(|time| reads(&format!("a: 3 3; b: 58.5 {time}")));
    early.with(refusing).gives("recovery_s = 55.9");
    late.with(refusing).gives("recovery_s = empty");
    reads("a: 50 50")
        .with("db = { pool = 1, latency = '1m' }")
        .gives("recovery_s = empty, saturated_s = 10, longest_saturation_s = 10")
        .gives("pending = 2, latency_p50_ms = 10000, db_queries = 1, mean_connections = 1/6");
}

#[test]
fn queries_are_counted_in_whole_seconds() {
    reads("a: 0.5; b: 0.999999999; c: 1; d: 1.2; e: 1.4; f: 2")
        .gives("peak_db_qps = 3, mean_db_qps = 6/60, peak_connections = 5");
}

#[test]
fn a_duplicate_is_asked_for_while_another_query_for_the_key_waits_or_runs() {
    reads("a: 0; b: 0.1 0.2 2.5 3")
        .with("db.pool = 1, cache = 'none'")
        .gives("db_queries = 5, db_duplicates = 3");
    reads("a: 0 1")
        .with("cache = 'none'")
        .gives("db_duplicates = 0");
}

#[test]
fn a_load_that_finds_the_queue_full_fails_at_once() {
    reads("a: 0; b: 0; c: 0; d: 0; e: 0; f: 1")
        .with("db = { pool = 1, queue = 2 }")
        .gives("failed = 2, error_ratio = 2/6, db_queries = 4, peak_queue = 2")
        .gives("latency_p50_ms = 1000");
}

#[test]
fn a_load_fails_when_it_has_waited_too_long_but_not_once_it_runs() {
    // b gets the connection just in time, at 1 s. c leaves at 1.5 s, so d follows b at 2 s.
    reads("a: 0; b: 0; c: 0.5; d: 1.75")
        .with("db = { pool = 1, wait_timeout = '1s' }")
        .gives("failed = 1, db_queries = 3, latency_max_ms = 2000, saturated_s = 1.75");
}

#[test]
fn a_load_that_left_the_queue_makes_room_in_it() {
    reads("a: 0; b: 0; c: 0.6")
        .with("db = { pool = 1, queue = 1, wait_timeout = '500ms' }")
        .gives("failed = 1, db_queries = 2, peak_queue = 1");
}

#[test]
fn a_failed_query_holds_its_connection_and_stores_nothing() {
    reads("a: 0 2")
        .with("db.errors = '100%'")
        .gives("failed = 2, db_queries = 2, latency_p50_ms = 1000, age_max_s = empty");
    uncached("db.errors = '30%'").averages("error_ratio", 0.3, 0.02);
}

#[test]
fn queries_share_the_cores() {
    // a has half left when b joins, so it ends at 1.5 s; b has half left then, and ends at 2 s.
    reads("a: 0; b: 0.5")
        .with("db.cores = 1, duration = '10s'")
        .gives("latency_p50_ms = 1500, latency_max_ms = 1500, mean_connections = 0.3");
    let three = reads("a: 0; b: 0; c: 0");
    three.with("db.cores = 2").gives("latency_p50_ms = 1500");
    three.with("db.cores = 4").gives("latency_max_ms = 1000");
    three
        .with("db = { cores = 1, pool = 1 }")
        .gives("latency_p50_ms = 2000");
}

#[test]
fn a_cancelled_query_gives_its_cores_back() {
    // a needs 5 s and is cancelled at 2 s. b has had half of its 1 s by then, and ends at 2.5 s.
    reads("a: 0; b: 1")
        .with("db = { cores = 1, latency = '5s' }")
        .with("event.e = { at = '1s', set = { db.latency = '1s' } }")
        .with("app = { timeout = '2s', on_timeout = 'cancel' }")
        .gives("failed = 1, latency_p50_ms = 1500");
}

#[test]
fn each_instance_has_its_own_pool_and_queue() {
    let swamped = model("traffic = { keys = 1, rate = 500 }, duration = '900ms'")
        .with("app.instances = 3, db = { pool = 2, queue = 4 }");
    swamped.gives("peak_connections = 2, peak_queue = 4");
    swamped
        .with("db.pool_per = 'instance'")
        .gives("peak_connections = 6, peak_queue = 12, peak_demand = 18, pending = 18");
}

#[test]
fn the_cores_serve_every_instances_pool() {
    reads("a: 0; b: 0; c: 0; d: 0")
        .with("app.instances = 50, db = { pool_per = 'instance', cores = 1 }")
        .gives("latency_p50_ms = 4000");
}

fn uncached(settings: &str) -> Model {
    model("traffic = { keys = 1, rate = 50 }, cache = 'none', db = { pool = 999, latency = '1ms' }")
        .with(settings)
}

#[test]
fn query_times_follow_their_distribution() {
    uncached("db.latency = { p50 = '10ms', p99 = '40ms' }")
        .averages("latency_p50_ms", 10.0, 0.3)
        .averages("latency_p99_ms", 40.0, 2.5);
    uncached("db.latency = { exponential = '10ms' }")
        .averages("latency_p50_ms", 10.0 * 2_f64.ln(), 0.3)
        .averages("latency_p999_ms", 10.0 * 1000_f64.ln(), 8.0);
    uncached("db.latency = { min = '10ms', max = '30ms' }")
        .averages("latency_p50_ms", 20.0, 0.4)
        .averages("latency_max_ms", 30.0, 0.05);
}
