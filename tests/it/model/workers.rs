//! Workers, their backlog, and what a deadline or a crash does to them.

use super::harness::{Mode, Model, crowd, figure, model, reads};

/// Every request hits, so the workers are a queueing system of their own.
fn warm(settings: &str) -> Model {
    model("cache = { ttl = 'never', start = 'batch' }, traffic.keys = 10").with(settings)
}

#[test]
fn with_no_backlog_the_share_turned_away_is_erlang_b_whatever_the_distribution() {
    let erlang_b =
        |load: f64, servers| (1..=servers).fold(1.0, |b, k| load * b / (f64::from(k) + load * b));
    for work in ["'100ms'", "{ exponential = '100ms' }"] {
        warm("traffic.rate = 40, warmup = '2s', app = { workers = 5, queue = 0 }")
            .with(&format!("app.work = {work}"))
            .fast_forwards()
            .averages("error_ratio", erlang_b(4.0, 5), 0.005)
            .averages("rejected", 58.0 * 40.0 * erlang_b(4.0, 5), 15.0)
            .gives("peak_workers = 5, peak_backlog = 0");
    }
    // Requests are shared at random, so each instance is a system with half the load.
    warm("traffic.rate = 40, app = { instances = 2, workers = 3, queue = 0, work = '100ms' }")
        .averages("error_ratio", erlang_b(2.0, 3), 0.005);
}

#[test]
fn the_time_in_one_worker_and_its_backlog_is_that_of_m_m_1() {
    // Exponential with rate μ − λ = 40 a second.
    warm("traffic.rate = 60, duration = '5m', app = { workers = 1, work = { exponential = '10ms' } }")
        .fast_forwards()
        .averages("latency_p50_ms", 25.0 * 2_f64.ln(), 0.4)
        .averages("latency_p99_ms", 25.0 * 100_f64.ln(), 6.0)
        .averages("hit_ratio", 1.0, 0.001);
}

#[test]
fn slept_hits_take_as_long_as_their_work_and_time_out_as_often() {
    let roomy = warm(
        "traffic.rate = 500, cache.latency = '1ms', app = { workers = 99, work = { exponential = '10ms' } }",
    );
    roomy
        .fast_forwards()
        .averages("requests", 30_000.0, 200.0)
        .averages("pending", 5.5, 1.5)
        .averages("latency_p50_ms", 1.0 + 10.0 * 2_f64.ln(), 0.1)
        .averages("latency_p999_ms", 1.0 + 10.0 * 1000_f64.ln(), 2.0);
    (roomy.with("app.timeout = '41ms'"))
        .fast_forwards()
        .averages("error_ratio", (-4_f64).exp(), 0.001);
}

#[test]
fn the_peak_of_workers_that_fast_forward_estimates_is_within_a_sixth() {
    for settings in [
        "traffic.rate = 2000, app = { workers = 200, work = '20ms' }",
        "traffic.rate = 2000, cache.latency = '2ms'",
        "traffic = { keys = 2000, rate = 200, fan_out = 5 }, app.work = '20ms', cache = { ttl = '30s', start = 'steady' }, db.latency = '20ms'",
    ] {
        let scenario = warm(settings).fast_forwards().scenario();
        let mean = |mode: Mode| {
            (1..=10)
                .map(|run| figure(&mode.run(&scenario, run), "peak_workers").unwrap())
                .sum::<f64>()
        };
        let ratio = mean(Mode::FastForward) / mean(Mode::EveryRequest);
        assert!((ratio - 1.0).abs() < 1.0 / 6.0, "{ratio} with {settings}");
    }
}

#[test]
fn an_attempt_keeps_its_worker_through_its_load_and_a_hit_may_wait_behind_it() {
    // a has the worker until 1 s. Then b has it until 2 s, when the second read of a is a hit.
    reads("a: 0 0.5; b: 0.25")
        .with("app.workers = 1")
        .gives("peak_workers = 1, peak_backlog = 2, peak_connections = 1, hits = 1, latency_max_ms = 1750, recovery_s = 1.75");
    reads(&crowd(5, 0.0))
        .with("app = { workers = 2, queue = 1, work = '500ms' }")
        .gives("rejected = 2, failed = 2, latency_max_ms = 3000");
}

#[test]
fn the_edge_and_background_loads_take_no_worker() {
    reads("a: 0 2.5; b: 2")
        .with("app.workers = 1, edge.ttl = '1m'")
        .gives("peak_backlog = 0, hits = 1, latency_max_ms = 1000");
    reads("a: 0 12 12.5")
        .with("app.workers = 1, cache.stale_while_revalidate = '5s'")
        .gives("peak_backlog = 0, db_queries = 3");
}

#[test]
fn only_cancelling_takes_a_timed_out_attempt_out_of_the_backlog() {
    // The three time out at 0.5 s. Unless cancelled, they keep the worker until 3 s.
    let late = reads(&format!("{}; k0: 2.7", crowd(3, 0.0)))
        .with("app = { workers = 1, timeout = '500ms' }");
    late.gives("db_queries = 3, failed = 3, hits = 1, peak_backlog = 2");
    late.with("app.on_timeout = 'discard'")
        .gives("db_queries = 4, failed = 4, peak_entries = 0");
    late.with("app = { on_timeout = 'cancel', work = '1ms' }")
        .gives("db_queries = 2, failed = 4, peak_entries = 0");
}

#[test]
fn a_timed_out_attempt_stops_waiting_for_anothers_load() {
    // The second read of a frees its worker at 0.6 s, so b finds one.
    reads("a: 0 0.1; b: 0.7")
        .with("app = { workers = 2, timeout = '500ms' }, cache.coalesce = 'fleet'")
        .gives("peak_backlog = 0, db_queries = 2");
}

#[test]
fn a_retry_queues_anew() {
    reads("a: 0; b: 0.1")
        .with("app = { workers = 1, retries = 1 }, event.e = { at = 0, for = '1500ms', set.db.errors = '100%' }")
        .gives("retries = 1, failed = 0, latency_max_ms = 3000");
}

#[test]
fn more_workers_take_the_backlog_at_once() {
    reads(&crowd(3, 0.0))
        .with("app.workers = 1, event.e = { at = '200ms', set.app.workers = 3 }")
        .gives("latency_max_ms = 1200, peak_workers = 3");
}

#[test]
fn a_crash_stores_nothing_and_leaves_the_lock_until_it_lapses() {
    let crash = reads("a: 0 0.5 2")
        .with("cache = { coalesce = 'fleet', error_ttl = '1m' }, event.e = { at = 0, for = '2s', set.app.crashes = '100%' }");
    // At 4 s the first waiter takes over, and both are answered at 5 s.
    (crash.with("cache.lock.ttl = '4s'"))
        .gives("failed = 1, db_queries = 2, latency_max_ms = 4500");
    (crash.with("cache.lock = { ttl = '4s', poll = '1s' }"))
        .gives("failed = 1, db_queries = 2, latency_max_ms = 5000");
    crash.gives("failed = 1, db_queries = 1, pending = 2");
    model("traffic = { keys = 10, rate = 50 }, cache = 'none', db.pool = 999, app.crashes = '20%'")
        .averages("failed", 59.0 * 50.0 * 0.2, 15.0);
}

#[test]
fn a_background_load_has_no_worker_to_die() {
    reads("a: 12 14")
        .with("app.crashes = '100%', cache = { start = 'batch', stale_while_revalidate = '1m' }")
        .gives("stale_hits = 1, refresh_failures = 0");
}
