//! The model against closed forms, in both modes.

use std::f64::consts::E;

use stampede_sim::Run;

use super::harness::{Model, figure, model};

/// One key stored at 0 that expires once, at 2 s, under 2,000 requests/s and queries of 50 ms.
fn hot_key(settings: &str) -> Model {
    model("traffic = { keys = 1, rate = 2000 }, duration = '2500ms'")
        .with("cache = { ttl = '2s', start = 'batch' }, db = { pool = 9999, latency = '50ms' }")
        .with(settings)
}

#[test]
fn a_hot_key_loads_once_and_once_more_for_each_request_during_the_query() {
    hot_key("")
        .fast_forwards()
        .averages("db_queries", 1.0 + 2000.0 * 0.05, 5.0);
    // With few requests the 1 stands out.
    hot_key("traffic.rate = 40")
        .fast_forwards()
        .averages("db_queries", 3.0, 0.3)
        .averages("db_duplicates", 2.0, 0.3);
}

#[test]
fn fleet_coalescing_loads_once_per_expiry_and_instance_coalescing_once_per_instance() {
    let expiries = hot_key("app.instances = 4, duration = '9s'");
    expiries
        .with("cache.coalesce = 'fleet'")
        .fast_forwards()
        .gives("db_queries = 4, db_duplicates = 0, peak_connections = 1")
        .averages("coalesced", 4.0 * 100.0, 30.0);
    expiries
        .with("cache.coalesce = 'instance'")
        .gives("db_queries = 16, db_duplicates = 12, peak_connections = 4");
}

#[test]
fn the_long_run_hit_ratio_is_the_share_of_a_cycle_that_hits() {
    // Each miss is followed by λT hits.
    for reads_per_ttl in [1.0, 4.0] {
        model("cache = { ttl = '1s', start = 'steady' }, db.latency = 0, duration = '30s'")
            .with(&format!(
                "traffic = {{ keys = 50, rate = {} }}",
                50.0 * reads_per_ttl
            ))
            .fast_forwards()
            .averages("hit_ratio", reads_per_ttl / (1.0 + reads_per_ttl), 0.01);
    }
}

#[test]
fn a_sliding_entry_hits_whenever_two_reads_are_less_than_a_ttl_apart() {
    model("traffic = { keys = 50, rate = 50 }, warmup = '2s', db.latency = 0")
        .with("cache = { ttl = '1s', sliding = true }")
        .averages("hit_ratio", 1.0 - 1.0 / E, 0.015);
}

/// Three erlangs offered to four connections, with nothing stored.
fn three_erlangs(settings: &str) -> Model {
    model("traffic = { keys = 10, rate = 30 }, warmup = '5s', duration = '205s'")
        .with("cache.rules = [{ store = false }]")
        .with("db = { pool = 4, latency = { exponential = '100ms' } }")
        .with(settings)
}

fn erlang_b(servers: u32, offered: f64) -> f64 {
    (1..=servers).fold(1.0, |b, n| offered * b / (f64::from(n) + offered * b))
}

#[test]
fn the_pool_follows_erlang_c() {
    let (blocked, utilisation) = (erlang_b(4, 3.0), 0.75);
    let all_busy = blocked / (1.0 - utilisation * (1.0 - blocked));
    // The wait's mean is C / (cμ − λ), which here is also a query's, so the tail is simple.
    let beyond = |seconds: f64| (-10.0 * seconds).exp() * (1.0 + all_busy * 10.0 * seconds);
    let median = solve(|seconds| 0.5 - beyond(seconds));
    three_erlangs("")
        .averages("saturated_s", 200.0 * all_busy * utilisation, 6.0)
        .averages("mean_connections", 3.0, 0.08)
        .averages("latency_p50_ms", 1000.0 * median, 7.0);
}

#[test]
fn a_pool_with_no_queue_follows_erlang_b_whatever_the_query_times() {
    let refused = erlang_b(4, 3.0);
    three_erlangs("db.queue = 0").averages("error_ratio", refused, 0.01);
    three_erlangs("db = { queue = 0, latency = '100ms' }").averages("error_ratio", refused, 0.01);
}

#[test]
fn processor_sharing_stretches_the_mean_time_whatever_the_query_times() {
    // By Little's law; the mean is S / (1 − ρ). In turn, constant queries would take 35 ms.
    let mean_ms = |run: &Run| 1000.0 * figure(run, "mean_connections").unwrap() / 30.0;
    for latency in ["'20ms'", "{ exponential = '20ms' }"] {
        three_erlangs(&format!(
            "db = {{ pool = 9999, cores = 1, latency = {latency} }}"
        ))
        .averages_by("the mean time", mean_ms, 20.0 / (1.0 - 0.6), 3.0);
    }
}

#[test]
fn xfetch_makes_a_stampede_of_e_to_the_one_over_beta() {
    for beta in [1.0_f64, 2.0] {
        // The reload comes some 0.25 s × β early, and the next not before 0.9 s.
        hot_key(&format!(
            "cache = {{ xfetch = {beta}, ttl = '1s' }}, duration = '1s'"
        ))
        .with("traffic.rate = 2000, db.latency = '20ms'")
        .fast_forwards()
        .averages("db_queries", (1.0 / beta).exp(), 0.35 / beta);
    }
}

#[test]
fn xfetch_begins_early_by_the_logarithm_of_the_requests_in_a_load() {
    // With coalescing, the batch's value is served until the first load ends, Δ after it began.
    for beta in [1.0_f64, 2.0] {
        let gap = |run: &Run| (2.0 - figure(run, "age_max_s").unwrap()) / 0.05 + 1.0;
        hot_key(&format!(
            "cache = {{ xfetch = {beta}, coalesce = 'fleet' }}, duration = '2s'"
        ))
        .fast_forwards()
        .averages_by(
            "the gap in Δ",
            gap,
            beta * ((100.0 * beta).ln() + 0.577),
            0.45 * beta,
        );
    }
}

#[test]
fn lru_under_zipf_is_within_a_point_of_ches_approximation() {
    let weights: Vec<f64> = (1..=1000).map(|rank| f64::from(rank).powf(-0.8)).collect();
    let cached = |weight: f64, time: f64| 1.0 - (-weight * time).exp();
    let time = solve(|time| weights.iter().map(|&w| cached(w, time)).sum::<f64>() - 100.0);
    let hits: f64 = weights.iter().map(|&w| w * cached(w, time)).sum();
    model("traffic = { keys = 1000, rate = 200, popularity = { zipf = 0.8 } }, warmup = '5s'")
        .with("cache = { ttl = 'never', capacity = 100 }, db.latency = 0")
        .averages("hit_ratio", hits / weights.iter().sum::<f64>(), 0.01);
}

/// Keys read 5 times a second, stored for 4 s and changed every 8 s.
fn changing(settings: &str) -> Model {
    model("traffic = { keys = 40, rate = 200, changes_every = '8s' }, db.latency = 0")
        .with("cache.ttl = '4s', warmup = '10s', duration = '52s'")
        .with(settings)
}

/// A cycle serves 1 + λT values, and those after the first change are outdated.
fn outdated_share() -> f64 {
    let (rate, ttl, every) = (5.0, 4.0, 8.0_f64);
    rate * (ttl - every * (1.0 - (-ttl / every).exp())) / (1.0 + rate * ttl)
}

#[test]
fn the_outdated_share_under_poisson_changes_has_its_closed_form() {
    changing("")
        .fast_forwards()
        .averages("outdated_ratio", outdated_share(), 0.012);
}

#[test]
fn losing_every_delete_is_the_same_as_sending_none() {
    changing("cache.invalidation.loss = '100%'")
        .gives("invalidation_lag_p99_ms = empty")
        .averages("outdated_ratio", outdated_share(), 0.012);
}

#[test]
fn prompt_deletes_end_each_entry_at_the_first_change() {
    let reads_per_entry = 5.0 * 8.0 * (1.0 - (-0.5_f64).exp());
    changing("cache.invalidation = {}")
        .gives("outdated_ratio = 0")
        .averages(
            "hit_ratio",
            reads_per_entry / (1.0 + reads_per_entry),
            0.003,
        );
}

#[test]
fn ages_are_uniform_over_the_ttl() {
    model("traffic = { keys = 1, rate = 500, stale_budget = '1500ms' }, db.latency = 0")
        .with("cache = { ttl = '2s', start = 'batch' }, duration = '10s'")
        .fast_forwards()
        .averages("age_p99_s", 1.98, 0.012)
        .averages("over_budget_ratio", 0.25, 0.012)
        // The last hit of five cycles is a fifth of a gap short of the TTL.
        .averages("age_max_s", 2.0 - 0.002 / 5.0, 0.000_8);
}

#[test]
fn of_fewer_than_a_hundred_ages_the_99th_percentile_is_the_greatest() {
    // The last hit is a mean gap before the end.
    model("traffic = { keys = 2, rate = 2 }, cache.start = 'batch', duration = '10s'")
        .fast_forwards()
        .averages("age_p99_s", 9.5, 0.1);
}

/// The positive root of a rising function.
fn solve(rising: impl Fn(f64) -> f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match f64::midpoint(low, high) {
        middle if rising(middle) < 0.0 => (middle, high),
        middle => (low, middle),
    };
    (0..60).fold((0.0, 1e6), halve).0
}
