//! Which scenarios are fast-forwarded, and at what size.

use super::harness::{Mode, figure, model};

#[test]
fn hits_are_slept_through_unless_they_change_something_or_are_rare() {
    let plain = model("traffic = { keys = 10, rate = 10 }, duration = '1s'");
    assert!(
        !Mode::EveryRequest
            .run(&plain.scenario(), 1)
            .fast_forwarded()
    );
    let long_write = "event.e = { at = 0, write = '100%', ttl = '1s' }";
    for (settings, sleeps) in [
        ("", true),
        ("cache.sliding = true", true),
        ("cache = { sliding = true, xfetch = 1 }", false),
        ("cache.sliding = true, traffic.fan_out = 2", false),
        ("cache.sliding = true, local.ttl = '5s'", true),
        ("cache.capacity = 9", true),
        ("cache.capacity = 9, traffic.fan_out = 2", false),
        // The hottest key has a tenth of the requests, and cannot always hit.
        ("cache.capacity = 1", false),
        ("cache.capacity = 10", true),
        ("cache = { capacity = 9, eviction = 'lfu' }", false),
        ("cache = { capacity = 9, eviction = 'random' }", true),
        ("cache = { capacity = 9, eviction = 'volatile-ttl' }", true),
        ("cache.expire_cost = '1us'", true),
        ("cache = { expire_cost = '1us', timeout = '20ms' }", false),
        ("cache = { expire_cost = '1us', timeout = '30ms' }", true),
        ("cache.expire_cost = '1us', app.workers = 99", false),
        ("cache.latency = '2ms', app.timeout = '1ms'", false),
        ("cache.latency = '2ms', app.timeout = '2ms'", true),
        ("cache = 'none'", false),
        (
            "traffic = { rate = 'none', clients = 2, think = '1s' }",
            false,
        ),
        // A key read once a second hits T / (1 + T) of the time, which must reach a tenth.
        ("cache.ttl = '100ms'", false),
        ("cache.ttl = '100ms', duration = '9s'", false),
        ("cache.ttl = '120ms'", true),
        ("cache = { ttl = '100ms', jitter = '1s' }", true),
        ("cache = { ttl = '100ms', round_ttl = '1s' }", true),
        ("cache = { ttl = '100ms', align_expiry = '1s' }", true),
        (&format!("cache.ttl = '100ms', {long_write}"), true),
        (&format!("local.ttl = '100ms', {long_write}"), false),
        ("cache = { ttl = '100ms', rules = [{ ttl = '1s' }] }", true),
        ("local.ttl = '120ms', app.instances = 2", false),
        (
            "cache.ttl = '100ms', traffic = { keys = 999, rate = 999 }",
            false,
        ),
        (
            "cache.ttl = '120ms', traffic = { keys = 999, rate = 999 }",
            true,
        ),
        (
            "local.ttl = 'never', app.instances = 3000, traffic.keys = 1000",
            false,
        ),
    ] {
        let run = plain.with(settings).run();
        assert_eq!(run.fast_forwarded(), sleeps, "{settings}");
    }
}

#[test]
fn local_layers_are_approximated_only_where_that_is_close_and_saves_much() {
    let fleet = model("traffic = { keys = 1000, rate = 5000 }, duration = '1ms'")
        .with("app.instances = 50, local = { ttl = '1s', capacity = 200 }");
    for (settings, is_approximated) in [
        ("", true),
        ("local.capacity = 199", false),
        ("local.eviction = 'random'", false),
        ("local.ttl = '11s'", false),
        ("local.stale_while_revalidate = '1s'", false),
        ("local.start = 'batch'", false),
        // Nearly all of the 1,000 keys are read within a few local TTLs.
        ("cache.capacity = 900", false),
        ("cache = { capacity = 900, eviction = 'random' }", true),
        ("cache.sliding = true", true),
        ("cache = { sliding = true, ttl = '4s' }", false),
        (
            "cache.sliding = true, event.e = { at = 0, set.cache.ttl = '4s' }",
            false,
        ),
        ("traffic.changes_every = '1m'", true),
        ("traffic.changes_every = '500ms'", false),
        ("traffic.missing = '1%', cache.negative_ttl = '9s'", true),
        (
            "traffic = { missing = '1%', changes_every = '1m' }, cache.negative_ttl = '9s'",
            false,
        ),
        ("cache.bypass = '1%'", false),
        ("traffic.rate = 900", false),
        ("traffic.fan_out = 2", false),
        ("app.instances = 3", false),
        // Half of the local misses would miss the shared cache too.
        ("traffic.keys = 50000", false),
        ("event.e = { at = 0, set.local.ttl = '2s' }", false),
    ] {
        assert_eq!(
            fleet.with(settings).run().approximated(),
            is_approximated,
            "{settings}"
        );
    }
}

#[test]
fn billions_of_hits_are_counted_with_their_ages() {
    let run = model("traffic = { keys = 10, rate = 1e6, stale_budget = '45m' }, duration = '10h'")
        .with("cache = { ttl = '1h', start = 'batch' }, db.latency = 0")
        .run();
    // Five standard deviations: of a Poisson count, of a share of it, and of a percentile of the
    // 100,000 hits that are sampled, plus the histogram's step.
    for (name, expected, within) in [
        ("requests", 3.6e10, 1e6),
        ("db_queries", 90.0, 0.0),
        ("over_budget_ratio", 0.25, 2e-5),
        ("age_p99_s", 3564.0, 9.0),
        ("age_max_s", 3600.0, 1e-5),
    ] {
        let found = figure(&run, name).unwrap();
        assert!((found - expected).abs() <= within, "{name} is {found}");
    }
}
