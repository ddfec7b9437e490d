//! The model against an overload that was measured on real Redis and PostgreSQL servers.
//! `validation/cases/overload.toml` repeats the measurement.

use super::harness::{Model, model};

fn overload(fate: &str) -> Model {
    model("traffic = { keys = 2000, rate = 1500 }, cache = { ttl = '6s', start = 'batch' }")
        .with("db = { pool = 20, latency = '50ms' }, duration = '20s'")
        .with(&format!(
            "app = {{ timeout = '400ms', on_timeout = '{fate}' }}"
        ))
}

/// The tolerances are 5%.
#[test]
fn discarding_late_loads_keeps_the_cache_empty() {
    overload("discard")
        .fast_forwards()
        .gives("recovery_s = empty")
        .averages("hits", 9850.0, 492.0)
        .averages("peak_queue", 14_400.0, 720.0);
}

#[test]
fn storing_late_loads_halves_the_misses_but_does_not_recover() {
    overload("fill")
        .fast_forwards()
        .gives("recovery_s = empty")
        .averages("hits", 19_800.0, 990.0)
        .averages("peak_queue", 4600.0, 230.0);
}

#[test]
fn coalescing_cures_the_overload_only_if_late_loads_are_stored() {
    let coalescing = |fate| overload(fate).with("cache.coalesce = 'fleet'");
    // Now and then the next wave, a TTL later, is trouble too.
    coalescing("fill").bounds("recovery_s", 1.0..=12.0);
    coalescing("discard").gives("recovery_s = empty");
}
