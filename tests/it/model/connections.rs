//! Contention, replica lag, the opening of connections, the server's limit and a group's own pool.

use stampede_sim::Status;

use super::harness::{crowd, model, reads};

#[test]
fn contention_takes_throughput_away_as_more_queries_run() {
    // With the pool always full, 4 cores / (1 + 5% × (pool − 4)) do queries of 10 ms.
    for (pool, speed) in [(4, 4.0), (24, 2.0), (64, 1.0)] {
        model("traffic = { keys = 9, rate = 1000 }, duration = '20s', warmup = '4s'")
            .with("cache = { ttl = '1h', bypass = '100%' }")
            .with(&format!("db = {{ pool = {pool}, queue = 50, cores = 4, contention = '5%', latency = {{ exponential = '10ms' }} }}"))
            .fast_forwards()
            .averages("mean_db_qps", 100.0 * speed, 3.0 * speed);
    }
    reads(&crowd(3, 0.0))
        .with("db = { cores = 1, contention = '50%' }")
        .gives("latency_max_ms = 6000");
}

#[test]
fn a_replica_gives_the_value_of_a_while_ago() {
    let lagging = reads("a: 5").with("db.replica_lag = '2s'");
    lagging.gives("age_max_s = 3");
    lagging
        .with("event.e = { at = '3s', change = '100%' }")
        .gives("outdated_ratio = 0");
    lagging
        .with("event.e = { at = '3001ms', change = '100%' }")
        .gives("outdated_ratio = 1");
}

#[test]
fn the_outdated_share_behind_a_replica_is_that_of_a_change_within_its_lag() {
    let lagging = model(
        "traffic = { keys = 20, rate = 200, changes_every = '4s' }, db = { latency = 0, replica_lag = '1s' }, warmup = '20s'",
    );
    let unseen = 1.0 - (-0.25_f64).exp();
    lagging
        .with("cache.bypass = '100%'")
        .fast_forwards()
        .averages("outdated_ratio", unseen, 0.01);
    // After each delete, the refill is right only if no read comes within the lag: e⁻¹ of the time at one
    // read a second. So a read is current if the last change was over 1 s ago, and had no such read.
    (lagging.with("traffic.rate = 20, cache = { ttl = 'never', invalidation = {} }"))
        .fast_forwards()
        .averages(
            "outdated_ratio",
            1.0 - (1.0 - unseen) * (-1_f64).exp(),
            0.015,
        );
}

#[test]
fn a_connection_is_opened_once_and_kept_until_its_instance_restarts() {
    let slow = reads("a: 0; b: 5").with("db.connect = '300ms'");
    slow.gives("latency_max_ms = 1300, latency_p50_ms = 1000, peak_queue = 0, age_max_s = 1");
    slow.with("event.e = { at = '3s', restart = '100%' }")
        .gives("latency_p50_ms = 1300");
    slow.with("event.e = { at = '500ms', restart = '100%' }")
        .gives("latency_p50_ms = 1300");
    // One that is being opened takes no core.
    reads("a: 0; b: 1")
        .with("db = { connect = '1s', cores = 1 }")
        .gives("latency_max_ms = 2000");
}

#[test]
fn the_server_refuses_one_connection_more_than_its_limit() {
    reads(&format!("{}; late: 2", crowd(5, 0.0)))
        .with("db.max_connections = 3")
        .gives("db_queries = 4, rejected = 2, failed = 2, peak_connections = 3");
    // Idle connections count too: the first instance to ask keeps the only one.
    model("traffic = { keys = 9, rate = 20 }, cache = 'none', app.instances = 4")
        .with("db = { pool_per = 'instance', latency = 0, max_connections = 1 }")
        .averages("error_ratio", 0.75, 0.01);
}

#[test]
fn a_group_with_its_own_pool_neither_waits_for_the_others_nor_holds_them_up() {
    let groups = model("cache = 'none', db.pool = 2, duration = '10s'")
        .with("group.first.traffic = { keys = 9, clients = 9, think = '1s' }")
        .with("group.second.traffic = { keys = 9, clients = 1, think = '1500ms' }");
    groups
        .with("group.second.db.pool = 1")
        .gives("second.latency_max_ms = 1000, peak_connections = 3");
    (groups.with("group.first.db = { pool = 4, queue = 0 }, group.second.db.latency = '2s'"))
        .gives("first.latency_max_ms = 1000, second.rejected = 0, peak_queue = 0, peak_connections = 5");
    (groups
        .with("group.first.db.pool = 1, event.e = { at = 0, group = 'first', set.db.pool = 9 }"))
    .gives("peak_queue = 0");
}

#[test]
fn a_connection_that_is_cancelled_as_it_opens_must_be_opened_anew() {
    reads("a: 0 5")
        .with("db.connect = '3s', app = { timeout = '2s', on_timeout = 'cancel' }")
        .gives("failed = 2");
}

#[test]
fn a_wave_in_store_is_held_against_its_own_pool() {
    let wave = model("cache = { ttl = '50s', start = 'steady' }, db = { pool = 500, latency = '50ms' }")
        .with("group.first.traffic = { keys = 400, rate = 200 }, group.second.traffic = { keys = 1, rate = 1 }")
        .with("event.e = { at = '40s', write = '100%', group = 'first' }");
    assert_eq!(wave.run().status(), Status::Ok);
    assert_eq!(
        wave.with("group.first.db.pool = 4").run().status(),
        Status::Short
    );
}
