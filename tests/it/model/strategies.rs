//! The first wave of the sample scenario, under fixed, random and dynamic TTLs.

use super::harness::{Model, model};

/// Reads before the first expiry change nothing, and so are left out.
fn sample(settings: &str) -> Model {
    model("traffic = { keys = 100_000, popularity = { zipf = 1.0 } }")
        .with("traffic.rate = [['299s', 0], ['299s', 10_000]]")
        .with("cache = { ttl = '5m', start = 'batch' }, db = { pool = 200, latency = '50ms' }")
        .with(settings)
}

#[track_caller]
fn assert_near(model: &Model, name: &str, expected: f64) {
    // Runs differ by about 7%, so the mean of four is off by 15% less than once in 10,000.
    let mean = model.sample(name, 4).mean();
    assert!((mean / expected - 1.0).abs() < 0.15, "{name} is {mean}");
}

#[test]
fn a_fixed_ttl_fills_the_pool_and_leaves_a_thousand_waiting() {
    let fixed = sample("duration = '303s'");
    assert_eq!(fixed.figure("peak_connections"), 200.0);
    assert_near(&fixed, "peak_queue", 1050.0);
}

#[test]
fn a_random_ttl_needs_half_of_the_pool() {
    let random = sample("duration = '361s', cache.jitter = '20%'");
    assert_near(&random, "peak_connections", 100.0);
}

#[test]
fn a_dynamic_ttl_sees_an_idle_pool_at_the_start_and_spreads_the_batch_least() {
    let rules = "duration = '331s', cache.rules = [
        { load_below = '30%', jitter = '10%' },
        { load_below = '60%', jitter = '20%' },
        { jitter = '40%' },
    ]";
    assert_near(&sample(rules), "peak_connections", 120.0);
}
