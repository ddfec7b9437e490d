//! `stampede run --baseline`, and checks that are relative to it.

use crate::support::Sandbox;

/// A key is loaded once for each TTL and one gap of 30 s. So a cut to 4 minutes makes 630 / 270 = 2.33 times
/// the queries.
const OLD: &str = r#"
duration = "1h"
traffic = { keys = 600, rate = 20 }
cache = { ttl = "PT10M", start = "steady" }
db = { pool = 20, latency = "1ms" }
check.db_queries = "<= baseline + 20%"
"#;

fn sandbox() -> Sandbox {
    let dir = Sandbox::with(&OLD.replace("PT10M", "PT4M"));
    dir.write("old.toml", OLD);
    dir
}

#[test]
fn a_cut_in_the_ttl_fails_with_a_comment_that_says_why() {
    let dir = sandbox();
    dir.stampede("run s.toml --baseline old.toml --markdown m.md --junit j.xml")
        .exits(1)
        .prints("FAIL base: db_queries <= baseline + 20% failed");
    let comment = dir.read("m.md");
    for text in [
        "fails 1 of 1 check",
        "1 changed setting.",
        "| cache.ttl | 10m | 4m |",
        "| db_queries |",
    ] {
        assert!(comment.contains(text), "{comment}");
    }
    assert_eq!(dir.read("j.xml").matches("<failure").count(), 1);
    let rows = dir.csv("output/s/baseline.csv");
    let queries = rows
        .iter()
        .find(|row| &row["metric"] == "db_queries")
        .unwrap();
    // Each of 3,000 keys is loaded 5 or 6 times before, so their sum strays by under 0.2%.
    assert!(
        (queries.number("change") - 4.0 / 3.0).abs() < 0.03,
        "{queries:?}"
    );
}

#[test]
fn set_is_the_change_and_the_baseline_has_its_own() {
    let dir = sandbox();
    dir.stampede("run old.toml --baseline old.toml --set cache.ttl=PT4M")
        .exits(1);
    dir.stampede("run s.toml --baseline old.toml --baseline-set cache.ttl=PT4M")
        .exits(0)
        .prints("the same settings");
}

#[test]
fn an_unchanged_file_passes_with_no_margin_on_100_seeds() {
    let dir = Sandbox::with(&OLD.replace("1h", "5m").replace("20%", "0%"));
    let flags = "--runs 100 --seed 7 --check 'hit_ratio >= baseline' --json";
    let printed = dir
        .stampede(&format!("run s.toml --baseline s.toml {flags}"))
        .exits(0)
        .json();
    let variant = &printed["results"][0]["variants"][0];
    assert_eq!(variant["runs"].as_array().unwrap().len(), 100);
    assert_eq!(variant["runs"], variant["baseline"]["runs"]);
    assert_eq!(variant["relative_checks"][0]["result"], "held");
    assert_eq!(variant["changed"], serde_json::json!([]));
}

#[test]
fn a_difference_within_chance_does_not_fail() {
    // A hundredth more keys, and no cache: the draws differ, and the mean does not.
    let dir = Sandbox::with(
        "duration = '10s'
        traffic = { keys = 100, rate = 100 }
        db = { pool = 50, latency = { exponential = '10ms' } }
        check.requests = ['<= baseline', '>= baseline']",
    );
    let change =
        "--set traffic.rate=100.01 --set traffic.keys=101 --set 'traffic.popularity={zipf=1}'";
    dir.stampede(&format!("run s.toml --baseline s.toml {change} --runs 20"))
        .exits(0)
        .prints("no more than chance could explain");
}

#[test]
fn a_regression_in_a_metric_that_varies_widely_is_found_with_more_runs() {
    // One load in ten fails, and then so do all reads of its key for 20 s: about 4 in each run, where none did.
    let dir = Sandbox::with(
        "duration = '1m'
        runs = 3
        traffic = { keys = 20, rate = 100 }
        cache = { ttl = '30s', start = 'steady', error_ttl = '20s' }
        db = { pool = 50, latency = '10ms' }
        check.failed = '<= baseline'",
    );
    dir.stampede("run s.toml --baseline s.toml --set db.errors=10% --set allow_short=true")
        .exits(1)
        .prints("failed <= baseline failed: the mean of");
}

#[test]
fn a_margin_is_a_share_or_is_in_the_metrics_unit() {
    let dir = Sandbox::with(
        "duration = '5s'\ntraffic = { keys = 9, rate = 9 }\ndb = { pool = 9, latency = '10ms' }",
    );
    for (bound, status) in [
        ("<= baseline + 5ms", 0),
        ("< baseline + 5", 1),
        ("<= baseline + 51%", 0),
        ("<= baseline + 49%", 1),
        (">= baseline - 1%", 0),
        ("<= baseline", 1),
    ] {
        let flags = format!("--set db.latency=15ms --check 'latency_max_ms {bound}'");
        dir.stampede(&format!("run s.toml --baseline s.toml {flags}"))
            .exits(status);
    }
}

#[test]
fn what_cannot_be_compared_is_said_and_a_short_run_fails() {
    let dir = sandbox();
    dir.stampede("run s.toml")
        .exits(0)
        .complains("`db_queries <= baseline + 20%` is skipped");
    dir.stampede("run s.toml --deny-warnings").exits(1);
    dir.stampede("validate s.toml --deny-warnings").exits(0);
    dir.write("other.toml", format!("{OLD}[variant.other]"));
    dir.stampede("run s.toml --baseline other.toml").exits(1);
    dir.write("two.toml", format!("{OLD}[variant.other]\n[variant.new]"));
    dir.stampede("run two.toml --baseline other.toml")
        .exits(0)
        .complains("the baseline has no such variant");
    dir.stampede("run s.toml --baseline two.toml")
        .exits(2)
        .complains("none of these variants");
    // Half the time has fewer queries, at over twice the rate.
    dir.stampede("run s.toml --baseline old.toml --set duration=30m")
        .exits(1)
        .prints("different lengths");
    // A file that gains variants is compared with the whole of the old one.
    dir.stampede("run other.toml --baseline old.toml --set cache.ttl=4m --set runs=1")
        .exits(1);
    dir.stampede("run s.toml --baseline old.toml --set duration=1m --set cache.start=batch")
        .exits(1)
        .prints("the status short")
        .complains("their totals cannot be compared");
}

#[test]
fn a_gate_that_could_not_work_is_refused() {
    let dir = sandbox();
    for (flags, complaint) in [
        ("--baseline gone.toml", "gone.toml"),
        ("old.toml --baseline old.toml", "one FILE"),
        ("--baseline old.toml --runs 1", "--runs 3 or more"),
        ("--baseline-set cache.ttl=1m", "--baseline"),
        (
            "--baseline old.toml --baseline-set cache.ttl=P1M",
            "months and years",
        ),
        ("--check 'failed <= baseline * 2'", "baseline + 20%"),
        ("--check 'failed <= baseline 20%'", "baseline + 20%"),
    ] {
        dir.stampede(&format!("run s.toml {flags}"))
            .exits(2)
            .complains(complaint);
    }
}
