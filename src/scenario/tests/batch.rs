use super::{GROUPED, PLAIN, resolved};

/// Of 1,000 keys at 100 requests/s with a TTL of 5m. By Zipf's law the hottest key gets
/// 100 / 7.485 = 13.4 requests/s, and the coldest 0.0134.
#[test]
fn the_last_expiry_of_a_batch_follows_every_ttl_setting() {
    let zipf = "traffic.popularity.zipf=1";
    for (sets, expected) in [
        (&[][..], Some("5m")),
        (&["cache.jitter=±20%"], Some("6m")),
        (&["cache.jitter=-90%..-50%", "cache.min_ttl=3m"], Some("3m")),
        (&["cache.jitter=1s", "cache.round_ttl=1m"], Some("6m")),
        (&["cache.align_expiry=1h"], Some("1h")),
        (&["cache.ttl=never"], None),
        (&["cache.start=steady"], None),
        (&["local={ttl=9m,start=batch}"], Some("9m")),
        (&["local.ttl=9m"], Some("5m")),
        (
            &["traffic.stale_budget=2m", "cache.respect_budget=30s"],
            Some("1m30s"),
        ),
        (&["traffic.missing=1%", "cache.negative_ttl=7m"], Some("7m")),
        (&["cache.refresh_timer={before=1m,extend=10m}"], Some("14m")),
        (
            &["cache.rules=[{load_below=30%,jitter=10%},{jitter=40%}]"],
            Some("5m30s"),
        ),
        (&["cache.rules=[{reads_above=0,ttl=1d}]"], Some("5m")),
        (&["cache.rules=[{store=false}]"], None),
        (&[zipf, "cache.rules=[{rate_above=13,ttl=1d}]"], Some("24h")),
        (&[zipf, "cache.rules=[{rate_above=14,ttl=1d}]"], Some("5m")),
        (
            &[zipf, "cache.rules=[{rate_above=0.014,ttl=1m}]"],
            Some("5m"),
        ),
        (
            &[zipf, "cache.rules=[{rate_above=0.013,ttl=1m}]"],
            Some("1m"),
        ),
        (
            &[zipf, "cache.rules=[{rate_above=1,ttl=never}]"],
            Some("5m"),
        ),
        (&["event.e={at=1m,clock_jump=-1h}"], Some("1h5m")),
        (&["event.e={at=1m,clock_jump=1h}"], Some("1m")),
        (&["event.e={at=6m,clock_jump=-1h}"], Some("5m")),
    ] {
        let last = resolved(PLAIN, sets).batch_expires_by();
        let last = last.map(|at| at.since_start().to_string());
        assert_eq!(last.as_deref(), expected, "{sets:?}");
    }
}

#[test]
fn a_run_is_short_unless_it_outlasts_every_groups_batch() {
    let is_short = |sets| resolved(GROUPED, sets).is_short();
    assert!(is_short(&["duration=5m30s"]));
    assert!(!is_short(&["duration=5m31s"]));
    assert!(!is_short(&["duration=1m", "allow_short=true"]));
}
