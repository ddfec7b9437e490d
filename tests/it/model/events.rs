//! Writes, flushes, restarts and changes of settings.

use super::harness::{Model, crowd, hits_end_at, idle, model, reads};

/// A hundred permanent entries.
fn full(event: &str) -> Model {
    idle("cache = { start = 'batch', ttl = 'never' }").with(&format!("event.e = {{ {event} }}"))
}

#[test]
fn a_write_stores_its_share_with_no_query() {
    let written = idle("event.e = { at = '5s', write = '30%' }");
    written.holds(&[(4.9, 0), (5.0, 30), (14.9, 30), (15.0, 0)]);
    written.gives("db_queries = 0, peak_expiries_per_s = 30");
}

#[test]
fn a_share_is_the_nearest_count_but_one_rather_than_none() {
    for (share, left) in [("25.6%", 74), ("25.4%", 75), ("0.1%", 99), ("0%", 100)] {
        full(&format!("at = '1s', flush = '{share}'")).holds(&[(1.5, left)]);
    }
}

#[test]
fn an_event_repeats_so_many_times_or_until_the_end() {
    let repeating = full("at = '1s', every = '2s', flush = '10%', pick = 'next'");
    repeating.holds(&[(0.9, 100), (2.9, 90), (3.1, 80), (17.1, 10), (19.1, 0)]);
    repeating.with("event.e.times = 3").holds(&[(50.0, 70)]);
}

#[test]
fn the_same_keys_are_picked_again_by_default_and_the_next_ones_wrap_round() {
    full("at = '1s', every = '2s', flush = '10%'").holds(&[(50.0, 90)]);
    // The third write takes the last 20 keys and the first 20 again.
    idle("event.e = { at = 0, every = '4s', times = 3, write = '40%', pick = 'next' }").holds(&[
        (8.1, 100),
        (10.1, 80),
        (14.1, 40),
    ]);
}

#[test]
fn two_events_pick_their_keys_apart() {
    full("at = '1s', flush = '50%'")
        .with("event.other = { at = '2s', flush = '50%' }")
        .at(3.0)
        .averages("peak_entries", 25.0, 3.0);
}

#[test]
fn the_hottest_keys_are_picked_by_their_share_of_the_reads() {
    // Zipf's weights are 12, 6, 4 and 3.
    let skewed = model("traffic = { keys = 4, rate = 500, popularity = { zipf = 1.0 } }")
        .with("cache.start = 'batch', duration = '900ms', event.e = { at = 0, flush = '50%' }");
    skewed.averages("hit_ratio", 0.5, 0.1);
    skewed
        .with("event.e.pick = 'hottest'")
        .averages("hit_ratio", 7.0 / 25.0, 0.03);
    let traced = reads("a: 2; b: 2 2 2 2; c: 2 2")
        .with("cache.start = 'batch', event.e = { at = '1s', flush = '67%', pick = 'hottest' }");
    traced.gives("hits = 1");
    traced.with("event.e.over = '10s'").gives("hits = 3");
}

#[test]
fn the_hottest_keys_go_in_order_over_time_and_at_once_in_no_order() {
    let written = model("traffic = { keys = 100, rate = 1000, popularity.zipf = 1.7 }")
        .with("event.e = { at = 0, write = '100%', pick = 'hottest' }, duration = '200ms'");
    let total: f64 = (1..=100).map(|rank| f64::from(rank).powf(-1.7)).sum();
    // Only the first is written in time.
    written
        .with("event.e.over = '30s'")
        .averages("hit_ratio", 1.0 / total, 0.05);
    // A layer that is too small keeps the last half, which are not the coldest.
    written
        .with("cache.capacity = 50")
        .averages("hit_ratio", 0.5, 0.2);
}

#[test]
fn over_spreads_the_items_evenly_from_the_events_start() {
    let spread = full("at = '2s', over = '8s', flush = '4%'");
    spread.holds(&[(1.9, 100), (2.0, 99), (3.9, 99), (4.0, 98), (8.0, 96)]);
    // Repeats may overlap: these act at 2, 4, 6, 8 and at 7, 9, 11, 13.
    spread
        .with("event.e = { every = '5s', times = 2, pick = 'next' }")
        .holds(&[(7.5, 96), (9.5, 94), (12.9, 93), (50.0, 92)]);
}

#[test]
fn events_of_one_instant_act_in_the_files_order_under_the_new_settings() {
    let [write, flush] =
        ["write", "flush"].map(|it| format!("event.{it} = {{ at = '1s', {it} = '100%' }}"));
    idle(&write).with(&flush).holds(&[(2.0, 0)]);
    idle(&flush).with(&write).holds(&[(2.0, 100)]);
    idle(&write)
        .with("event.e = { at = '1s', set = { cache.ttl = '2s' } }")
        .holds(&[(2.9, 100), (3.0, 0)]);
}

#[test]
fn an_event_acts_on_every_copy_of_its_layer_alone() {
    let layers = model("traffic = { keys = 2, rate = 200 }, app.instances = 3, duration = '4s'")
        .with("cache.start = 'batch', local.ttl = '1m', db.latency = 0, warmup = '2s'");
    let after = |event| layers.with(&format!("event.e = {{ at = '2s', {event} }}"));
    after("flush = '100%'").gives("local_hit_ratio = 1");
    after("flush = '100%', layer = 'local'").gives("cache_hit_ratio = 1, db_queries = 0");
    after("flush = '100%', layer = 'local'")
        .with("cache = 'none'")
        .gives("db_queries = 6");
    after("write = '100%', layer = 'local'")
        .with("local.ttl = '2s'")
        .gives("local_hit_ratio = 1");
}

#[test]
fn a_restart_empties_the_local_layer_of_its_share_of_the_instances() {
    let fleet = model("traffic = { keys = 3, rate = 600 }, app.instances = 4, duration = '8s'")
        .with("cache = 'none', local = { ttl = '1m', start = 'batch' }, db.latency = 0");
    let restart = |event| fleet.with(&format!("event.e = {{ at = '1s', {event} }}"));
    restart("restart = '50%'")
        .fast_forwards()
        .gives("db_queries = 6, peak_db_qps = 6");
    restart("restart = '100%', over = '8s'").gives("db_queries = 12, peak_db_qps = 3");
    reads("a: 0 5")
        .with("local.ttl = '1m', event.e = { at = '3s', restart = '100%' }")
        .gives("local_hit_ratio = 0, cache_hit_ratio = 1/2");
}

#[test]
fn a_setting_changes_back_and_the_later_of_two_wins_while_it_lasts() {
    let overlapping = "event.inner = { at = '20s', for = '5s', set = { db.latency = '3s' } },
                       event.outer = { at = '10s', for = '20s', set = { db.latency = '2s' } }";
    for (time, seconds) in [(9, 1), (10, 2), (20, 3), (25, 2), (30, 1)] {
        reads(&format!("a: {time}"))
            .with(overlapping)
            .gives(&format!("latency_max_ms = {seconds}000"));
    }
}

#[test]
fn a_change_of_settings_repeats() {
    reads("a: 0 10 12 20 30")
        .with("event.e = { at = 0, every = '10s', times = 3, for = '2s', set.db.errors = '100%' }")
        .with("cache = 'none'")
        .gives("failed = 3");
}

#[test]
fn a_smaller_pool_lets_running_queries_finish_and_a_larger_one_serves_waiters_at_once() {
    // d waits until all three have ended, at 1.2 s.
    reads("a: 0; b: 0.1; c: 0.2; d: 0.6")
        .with("event.e = { at = '500ms', set = { db.pool = 1 } }")
        .gives("succeeded = 4, latency_max_ms = 1600");
    reads("a: 0; b: 0; c: 0")
        .with("db.pool = 1, event.e = { at = '500ms', set = { db.pool = 3 } }")
        .gives("peak_connections = 3, saturated_s = 0.5, latency_max_ms = 1500");
}

#[test]
fn a_larger_pool_serves_the_waiters_of_every_instance() {
    reads(&crowd(30, 0.0))
        .with("app.instances = 3, db = { pool = 1, pool_per = 'instance' }")
        .with("event.e = { at = '500ms', set = { db.pool = 30 } }")
        .gives("peak_connections = 30, latency_max_ms = 1500");
}

#[test]
fn a_change_of_cores_reaches_running_queries() {
    let two = reads("a: 0; b: 0");
    two.with("event.e = { at = '500ms', set = { db.cores = 1 } }")
        .gives("latency_max_ms = 1500");
    two.with("db.cores = 1, event.e = { at = '500ms', set = { db.cores = 2 } }")
        .gives("latency_max_ms = 1250");
}

#[test]
fn a_layers_new_settings_reach_later_fills_and_requests() {
    let set = |what| format!("event.e = {{ at = '5s', set.cache = {{ {what} }} }}");
    hits_end_at(11.0, "a: 0", &set("ttl = '1s'"));
    hits_end_at(22.0, "a: 6", &set("jitter = '50%..50%'"));
    hits_end_at(5.0, "a: 0", &set("bypass = '100%'"));
    let changes = ", event.change = { at = '3s', every = '4s', change = '100%' }";
    hits_end_at(7.0, "a: 0", &(set("invalidation = {}") + changes));
}

#[test]
fn a_change_of_rate_or_bypass_reaches_sleeping_keys() {
    let stored = model("traffic = { keys = 3, rate = 50 }, duration = '10s', db.latency = 0")
        .with("cache = { start = 'batch', ttl = 'never' }, event.e = { at = '2s', for = '3s' }");
    stored
        .with("event.e.set.traffic.rate = 250")
        .fast_forwards()
        .averages("requests", 1100.0, 50.0);
    stored
        .with("event.e.set.cache.bypass = '100%'")
        .fast_forwards()
        .averages("hits", 350.0, 25.0)
        .averages("db_queries", 150.0, 20.0);
}
