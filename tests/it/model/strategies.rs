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
fn assert_about(model: &Model, name: &str, expected: f64) {
    // These are round figures, good to a tenth. Peaks differ from run to run by another tenth, so
    // the mean of four by 5%.
    let mean = model.sample(name, 4).mean();
    assert!((mean / expected - 1.0).abs() < 0.25, "{name} is {mean}");
}

#[test]
fn a_fixed_ttl_fills_the_pool_and_leaves_a_thousand_waiting() {
    let fixed = sample("duration = '303s'");
    assert_eq!(fixed.figure("peak_connections"), 200.0);
    assert_about(&fixed, "peak_queue", 1050.0);
}

#[test]
fn a_random_ttl_needs_half_of_the_pool() {
    let random = sample("duration = '361s', cache.jitter = '20%'");
    assert_eq!(random.figure("peak_queue"), 0.0);
    assert_about(&random, "peak_connections", 100.0);
}

#[test]
fn a_dynamic_ttl_sees_an_idle_pool_at_the_start_and_spreads_the_batch_least() {
    let rules = "duration = '331s', cache.rules = [
        { load_below = '30%', jitter = '10%' },
        { load_below = '60%', jitter = '20%' },
        { jitter = '40%' },
    ]";
    assert_about(&sample(rules), "peak_connections", 120.0);
}
