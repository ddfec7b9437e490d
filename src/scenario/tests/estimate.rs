use super::{PLAIN, resolved};
use crate::scenario::estimate::total_steady_load;

fn queries_per_s(sets: &[&str]) -> f64 {
    total_steady_load(&resolved(PLAIN, sets)).queries_per_s
}

/// Each of the 1,000 keys gets 0.1 requests/s, so it waits 10 s for one after it expires.
#[test]
fn uniform_keys_give_the_rates_of_their_renewal_cycles() {
    let instant = "db.latency=0";
    for (sets, expected) in [
        (&["cache=none"][..], 100.0),
        (&[instant], 1_000.0 / 310.0),
        (&[instant, "cache.jitter=20%"], 1_000.0 / 340.0),
        (&[instant, "cache.bypass=50%"], 50.0 + 1_000.0 / 320.0),
        (&[instant, "traffic.missing=10%"], 10.0 + 900.0 / 310.0),
        (&[instant, "cache.refresh_timer=50s"], 1_000.0 / 250.0),
        (
            &[instant, "cache={ttl=10s,sliding=true}"],
            100.0 / std::f64::consts::E,
        ),
        (&[instant, "cache={ttl=never,capacity=250}"], 75.0),
        (
            &[instant, "cache=none", "local.ttl=5m", "app.instances=4"],
            4_000.0 / 340.0,
        ),
        (&["db.latency=20s"], 3_000.0 / 330.0),
        (&["db.latency=20s", "cache.coalesce=fleet"], 1_000.0 / 330.0),
        (&["traffic.rate=0"], 0.0),
    ] {
        let estimate = queries_per_s(sets);
        assert!(
            (estimate - expected).abs() < 1e-3,
            "{sets:?}: {estimate}, not {expected}"
        );
    }
}

#[test]
fn bands_of_ranks_agree_with_a_sum_over_every_key() {
    for exponent in [0.5, 1.0, 1.3] {
        let weights = (1..=100_000).map(|rank| f64::from(rank).powf(-exponent));
        let total: f64 = weights.clone().sum();
        let exact: f64 = weights
            .map(|weight| 1.0 / (300.0 + total / (100.0 * weight)))
            .sum();
        let zipf = format!("traffic.popularity.zipf={exponent}");
        let sets = [&zipf, "traffic.keys=1e5", "db.latency=0"];
        // The midpoint rule over a band 5% wide is off by about 0.05² / 12.
        assert!((queries_per_s(&sets) / exact - 1.0).abs() < 1e-3);
        let hottest = resolved(PLAIN, &sets).groups()[0]
            .traffic
            .popularity()
            .share(0);
        assert!((hottest * total - 1.0).abs() < 1e-12);
    }
}
