use serde_json::json;

use super::{GROUPED, PLAIN, cache, minutes, resolved};
use crate::scenario::{Jitter, Latency, Level, Override, ScenarioFile};
use crate::time::Span;

#[test]
fn a_set_comes_after_the_variant_which_comes_after_the_file() {
    let text = format!("{PLAIN}[variant.v]\ncache = {{ ttl = '2m', min_ttl = '1m' }}");
    let scenario = resolved(&text, &["cache.ttl=3m"]);
    let policy = &cache(&scenario, 0).ttl;
    assert_eq!((policy.base, policy.min), (minutes(3), minutes(1)));
}

#[test]
fn variants_keep_the_files_order() {
    let file = ScenarioFile::parse("s", "[variant.z]\n[variant.'随机']\n[variant.a]").unwrap();
    assert_eq!(file.variants(), ["z", "随机", "a"]);
    assert_eq!(file.select(&["a".into(), "z".into()]).unwrap(), ["z", "a"]);
    let plain = ScenarioFile::parse("s", PLAIN).unwrap();
    assert!(plain.variants() == ["base"] && !plain.declares_variants());
}

#[test]
fn options_merge_but_forms_and_arrays_are_replaced() {
    let text = r#"
        duration = "1h"
        traffic = { keys = 1, rate = [["0s", 1], ["1m", 2]] }
        cache = { ttl = "1m", coalesce = "fleet", lock = { ttl = "1s", poll = "5ms" } }
        db = { pool = 1, latency = { p50 = "1ms", p99 = "9ms" } }
        [variant.v]
        traffic.rate = [["0s", 7]]
        cache.lock = { ttl = "2s" }
        db.latency.exponential = "3ms"
    "#;
    let settings = resolved(text, &[]).settings();
    assert_eq!(settings["traffic"]["rate"], json!([["0s", 7]]));
    assert_eq!(
        settings["cache"]["lock"],
        json!({ "ttl": "2s", "poll": "5ms", "then": "load" })
    );
    assert_eq!(settings["db"]["latency"], json!({ "exponential": "3ms" }));
}

#[test]
fn a_path_reaches_into_arrays_and_forms() {
    let sets = [
        "cache.rules=[{ load_below = 30%, ttl = 1m }, { ttl = 2m }, { ttl = 3m }]",
        "cache.rules.0.jitter=5%",
        "cache.rules.1=none",
        "db.latency={min=1ms,max=2ms}",
        "db.latency.max=9ms",
        "traffic.rate=[[0s,1],[1m,2]]",
        "traffic.rate.1.1=50",
    ];
    let settings = resolved(PLAIN, &sets).settings();
    let rules =
        json!([{ "load_below": "30%", "ttl": "1m", "jitter": "5%" }, "none", { "ttl": "3m" }]);
    assert_eq!(settings["cache"]["rules"], rules);
    assert_eq!(
        settings["db"]["latency"],
        json!({ "min": "1ms", "max": "9ms" })
    );
    assert_eq!(settings["traffic"]["rate"], json!([["0s", 1], ["1m", 50]]));
}

#[test]
fn none_clears_unless_it_is_a_listed_value() {
    let scenario = resolved(PLAIN, &["cache=none", "app.backoff={base=1s,jitter=none}"]);
    assert!(scenario.storage(Level::Cache).is_none());
    assert_eq!(scenario.settings()["app"]["backoff"]["jitter"], "none");
}

#[test]
fn groups_inherit_what_they_do_not_state_or_clear() {
    let scenario = resolved(
        GROUPED,
        &["group.a.cache.jitter=none", "group.a.db.latency=1s"],
    );
    let (a, b) = (&cache(&scenario, 0).ttl, &cache(&scenario, 1).ttl);
    assert_eq!((a.base, a.jitter), (minutes(5), Jitter::NONE));
    assert_eq!((b.base, b.jitter.to_string()), (minutes(1), "10%".into()));
    let times: Vec<_> = scenario
        .groups()
        .iter()
        .map(|group| group.query_time)
        .collect();
    assert_eq!(
        times,
        [1_000, 50].map(|ms| Latency::Constant(Span::from_millis(ms)))
    );
}

#[test]
fn a_check_flag_adds_to_the_files_checks() {
    let text = format!("{GROUPED}check.peak_queue = '<=5'");
    let checks = ["peak_queue>0", "b.hit_ratio >= 99%"].map(|text| Override::check(text).unwrap());
    let scenario = ScenarioFile::parse("s", &text)
        .unwrap()
        .resolve("base", &checks)
        .unwrap();
    let texts: Vec<_> = scenario.checks.iter().map(ToString::to_string).collect();
    assert_eq!(
        texts,
        ["peak_queue <= 5", "peak_queue > 0", "b.hit_ratio >= 99%"]
    );
    let [at_most, above, of_group] = &scenario.checks[..] else {
        unreachable!()
    };
    assert!(at_most.holds(5.0) && !at_most.holds(5.1) && !above.holds(0.0));
    assert!(of_group.group == Some(1) && of_group.holds(0.99) && !of_group.holds(0.98));
}

#[test]
fn a_commands_own_choice_may_replace_a_users_set() {
    let own = Override::proposed("cache.jitter", "20%").unwrap();
    assert_eq!(own.to_toml(), r#"cache.jitter = "20%""#);
    let overrides = ["cache.jitter=1%".parse().unwrap(), own];
    let scenario = ScenarioFile::parse("s", PLAIN)
        .unwrap()
        .resolve("base", &overrides)
        .unwrap();
    assert_eq!(scenario.settings()["cache"]["jitter"], "20%");
}

#[test]
fn the_default_interval_is_round() {
    for (duration, interval) in [
        ("20m", "1s"),
        ("20s", "20ms"),
        ("25h", "2m"),
        ("366d", "12h"),
    ] {
        let scenario = resolved(PLAIN, &[&format!("duration={duration}")]);
        assert_eq!(scenario.interval.to_string(), interval);
    }
}
