//! `stampede drill`, `advise --drill` and `scale`.

use crate::support::{Row, Sandbox};

/// The pool serves 200 queries a second, which is 4 times the traffic.
const UNCACHED: &str = r#"
duration = "1m"
runs = 2
traffic = { keys = 100, rate = 50 }
db = { pool = 20, latency = "100ms" }
"#;

/// The pool serves 20 queries a second, and the keys need 2. After a flush, 100 a second want it, so within
/// half a second every load ends after its caller has left.
const DISCARDING: &str = r#"
duration = "5m"
runs = 1
traffic = { keys = 200, rate = 100 }
cache = { ttl = "80s", jitter = "50%" }
db = { pool = 2, latency = "100ms" }
app = { timeout = "1s", on_timeout = "discard" }
"#;

fn drills(dir: &Sandbox, flags: &str, status: i32) -> Vec<Row> {
    dir.stampede(&format!("drill s.toml {flags}")).exits(status);
    dir.csv("output/s/drill.csv")
}

fn replay(row: &Row) -> &str {
    row["replay"].strip_prefix("stampede ").unwrap()
}

#[track_caller]
fn assert_within(value: f64, least: f64, most: f64) {
    assert!(
        (least..=most).contains(&value),
        "{value} is not in {least}..={most}"
    );
}

#[test]
fn with_no_cache_the_headroom_is_that_of_the_pool() {
    let dir = Sandbox::with(
        "duration = '1m'
        runs = 1
        traffic = { keys = 1000, rate = 1000 }
        db = { pool = 100, latency = '10ms' }
        check.latency_p99_ms = '< 50ms'",
    );
    // 100 connections serve 10,000 a second, and a queue with no slack never settles.
    let rows = drills(&dir, "--only as-is,flush", 0);
    assert_eq!([&rows[0]["verdict"], &rows[0]["limit"]], ["holds", "pool"]);
    assert_within(rows[0].number("holds_up_to"), 10.0 / 1.05, 9.99);
    assert_within(rows[0].number("recovers_up_to"), 10.0 / 1.05, 9.99);
    assert_eq!(
        [&rows[1]["verdict"], &rows[1]["reason"]],
        ["skipped", "there is no [cache]"]
    );
}

#[test]
fn a_replay_passes_at_the_headroom_and_fails_a_tenth_above_it() {
    let dir = Sandbox::with(&format!("{UNCACHED}check.latency_p99_ms = '< 6s'"));
    let rows = drills(&dir, "--only as-is,surge,slow-db", 0);
    // A surge leaves (150 m - 200) × 60 loads waiting, of which 1,180 take the 5.9 s that are allowed. So m is
    // 1.46, and three standard deviations of 13,000 arrivals are 2.6% of that.
    let surge = &rows[2];
    assert_within(
        surge.number("holds_up_to"),
        1.46 * 0.974 / 1.05,
        1.46 * 1.026,
    );
    assert!(surge.number("recovers_up_to") > 3.0);
    for row in &rows {
        for (factor, status) in [(1.0, 0), (1.1, 1)] {
            let scale = factor * row.number("holds_up_to");
            dir.stampede(&format!("{} --set scale={scale} --quiet", replay(row)))
                .exits(status);
        }
    }
}

#[test]
fn a_flush_collapses_a_system_that_discards_loads_and_not_its_cure() {
    let dir = Sandbox::with(DISCARDING);
    let flags = "--only as-is,flush --no-headroom --junit j.xml";
    let printed = dir
        .stampede(&format!("drill s.toml {flags} --json"))
        .exits(1)
        .complains("FAIL flush collapses");
    let flush = &printed.json()["results"][0]["variants"][0]["drills"][1];
    assert_eq!(
        [&flush["verdict"], &flush["findings"][0]["kind"]],
        ["collapses", "collapse"]
    );
    assert!(flush["recovery_s"].is_null());
    assert_eq!(dir.read("j.xml").matches("<failure").count(), 1);

    let cure = "--set app.on_timeout=fill --set cache.coalesce=fleet";
    let rows = drills(&dir, &format!("{flags} {cure}"), 0);
    assert_eq!(
        [&rows[0]["verdict"], &rows[1]["verdict"]],
        ["holds", "recovers"]
    );
    // Each of 200 keys is loaded once, at 20 a second.
    assert_within(rows[1].number("recovery_s"), 9.0, 11.0);
    assert!(!dir.read("j.xml").contains("<failure"));
}

#[test]
fn a_slow_recovery_is_played_to_its_end_and_a_steady_overload_is_none() {
    let dir = Sandbox::with(UNCACHED);
    // At 180 a second, the surge leaves 340 × 60 loads, which drain at 20 a second: 60 + 1,020 s. The
    // arrivals of that time have a standard deviation of 465, or 23 s.
    let command = "drill s.toml --only surge --no-headroom --set scale=3.6 --json";
    let printed = dir.stampede(command).exits(0).json();
    let surge = &printed["results"][0]["variants"][0]["drills"][0];
    assert_eq!(surge["verdict"], "recovers");
    let queued = &surge["outcome"]["summary"]["longest_saturation_s"]["max"];
    assert_within(queued.as_f64().unwrap(), 1_080.0 - 92.0, 1_080.0 + 92.0);
    let rows = drills(&dir, "--only as-is --no-headroom --set scale=4.2", 1);
    assert_eq!(
        [&rows[0]["verdict"], &rows[0]["limit"]],
        ["collapses", "pool"]
    );
}

#[test]
fn a_queue_that_grows_behind_what_a_fault_left_is_no_collapse() {
    // The outage leaves 800 × 60 loads that store nothing, and take 4 minutes at 200 a second. All that time
    // the cache stays empty and the queue grows, to 240,000. Then the keys are stored, for good, and it drains.
    let dir = Sandbox::with(
        "duration = '1m'
        runs = 1
        traffic = { keys = 100, rate = 1000 }
        cache.ttl = 'never'
        db = { pool = 20, latency = '100ms' }",
    );
    let rows = drills(&dir, "--only shard-down --no-headroom", 0);
    // 300,000 ± 550 loads in all, and about 500 more while the keys are stored.
    assert_within(rows[0].number("recovery_s"), 1_485.0, 1_520.0);
}

#[test]
fn the_calm_around_a_fault_dilutes_no_check() {
    // 150 requests wait for the one key: 1.5% of a window, and under 1% of any longer run of a drill.
    let dir = Sandbox::with(
        "duration = '1h'
        traffic = { keys = 1, rate = 1000 }
        cache = { ttl = 'never' }
        db = { pool = 500, latency = '150ms' }",
    );
    let verdict = |flags: &str| {
        drills(&dir, &format!("--only hot-key --no-headroom {flags}"), 0)[0]["verdict"].to_owned()
    };
    assert_eq!(verdict("--check 'latency_p99_ms < 10ms'"), "recovers");
    assert_eq!(verdict("--check 'latency_p99_ms < 151ms'"), "holds");
    let failing = "--set app.timeout=1ms --check";
    assert_eq!(
        verdict(&format!("{failing} 'error_ratio < 1%'")),
        "recovers"
    );
    assert_eq!(
        verdict(&format!("{failing} 'success_ratio > 99%'")),
        "recovers"
    );
    assert_eq!(
        verdict(&format!("{failing} 'success_ratio > 97%'")),
        "holds"
    );
}

#[test]
fn trouble_that_the_checks_allow_and_that_never_grows_is_no_collapse() {
    // The same share of the requests fails, with or without a slower database.
    let dir = Sandbox::with(UNCACHED);
    let flags = "--no-headroom --set db.errors=15% --set traffic.rate=100 --set db.latency=10ms --only as-is,slow-db";
    for row in drills(&dir, &format!("{flags} --check 'error_ratio < 30%'"), 0) {
        assert_eq!(&row["verdict"], "holds");
    }
    // Some 900 fail in the file's minute, though only 450 would in half of it.
    let rows = drills(&dir, &format!("{flags} --check 'failed <= 700'"), 0);
    assert_eq!(&rows[0]["verdict"], "recovers");

    dir.stampede("drill s.toml --no-headroom --only db-errors --check 'latency_p99_ms < 1s'")
        .exits(0)
        .complains("requests fail in `db-errors`");

    // 50 clients share 10 connections, so each waits for four queries.
    let dir = Sandbox::with(
        "duration = '1m'
        runs = 1
        traffic = { keys = 1000, clients = 50, think = '1ms' }
        db = { pool = 10, latency = '10ms' }
        check.latency_p99_ms = '< 200ms'",
    );
    dir.stampede("drill s.toml --only as-is --no-headroom")
        .exits(0)
        .prints("50 clients")
        .prints("holds in as-is");
    dir.stampede("drill s.toml --only flush")
        .exits(2)
        .complains("no drill applies, since there is no [cache]");
}

#[test]
fn a_hang_does_not_hold_merely_because_nothing_times_out() {
    let dir = Sandbox::with(&format!("{UNCACHED}cache.ttl = '1m'"));
    let rows = drills(&dir, "--only cache-hangs --no-headroom", 0);
    assert_eq!(
        [&rows[0]["verdict"], &rows[0]["failed"], &rows[0]["limit"]],
        ["recovers", "0", "shard"]
    );
}

#[test]
fn more_traffic_is_almost_free_unless_the_keys_grow() {
    // A key is loaded every 10 s and one gap of 1 s, so 1,000 keys make 91 queries a second, and never 100.
    let dir = Sandbox::with(
        "duration = '1m'
        runs = 1
        traffic = { keys = 1000, rate = 1000 }
        cache = { ttl = '10s', coalesce = 'fleet' }
        db = { pool = 50, latency = '1ms' }
        check.mean_db_qps = '<= 200'",
    );
    dir.stampede("drill s.toml --only as-is")
        .exits(0)
        .prints("≥100×")
        .prints("the keys stay at 1,000");
    dir.stampede("drill s.toml --only as-is --keys-grow")
        .exits(0)
        .prints("the keys grow with it");
    let row = &dir.csv("output/s/drill.csv")[0];
    // 6,000 nearly regular queries stray by under 2%.
    assert_within(row.number("holds_up_to"), 2.2 * 0.98 / 1.05, 2.2 * 1.02);
    assert_eq!(&row["limit"], "mean_db_qps");
}

#[test]
fn a_drill_is_at_the_peak_without_the_files_events_and_of_the_size_asked_for() {
    let dir = Sandbox::with(
        "duration = '1h'
        runs = 1
        traffic = { keys = 10, rate = [['0s', 1], ['30m', 100], ['1h', 1]] }
        db = { pool = 20, latency = '1ms' }
        event.broken = { at = '0s', set.db.errors = '100%' }
        [drill]
        db-errors = { for = '20s', share = '50%' }
        surge = 'none'",
    );
    let rows = drills(
        &dir,
        "--no-headroom --only as-is,db-errors,surge --set scale=2",
        0,
    );
    assert_eq!(&rows[0]["verdict"], "holds");
    // Half of 200 a second for 20 s, with a standard deviation of 45.
    assert_within(rows[1].number("failed"), 2_000.0 - 180.0, 2_000.0 + 180.0);
    assert_eq!(&rows[1]["limit"], "query_errors");
    assert_eq!(&rows[2]["reason"], "[drill] turns it off");
}

#[test]
fn every_drill_of_groups_and_layers_replays_as_it_was_played() {
    let dir = Sandbox::with(
        r#"duration = '10m'
        interval = '5m'
        local.ttl = '1s'
        cache = { ttl = '20s', jitter = '50%', shards = 2, timeout = '50ms' }
        app = { instances = 3, timeout = '1s' }
        db = { pool = 30, latency = { p50 = '5ms', p99 = '20ms' } }
        group.'a "b".c'.traffic = { keys = 50, rate = 30 }
        [group.plain]
        traffic = { keys = 50, rate = 10 }
        cache = 'none'
        db.latency = '20ms'
        check.db_queries = '> 1e6'
        [variant.'=<b>|*x*']"#,
    );
    let flags = "--no-headroom --runs 1 --set cache.start=cold --set 'event.e={at=1s,flush=5%}' --check 'requests > 1e9'";
    let rows = drills(&dir, &format!("{flags} --markdown m.md"), 0);
    assert_eq!(rows.len(), 9);
    assert_eq!(&rows[0]["variant"], "'=<b>|*x*");
    assert!(
        !dir.read("m.md").contains("- =<b>") && !dir.read("output/s/report.html").contains("=<b>")
    );
    for row in &rows {
        let status = i32::from(&row["verdict"] != "holds");
        dir.stampede(&format!("{} --quiet", replay(row)))
            .exits(status);
        let run = &dir.csv("output/s/runs.csv")[0];
        for column in ["failed", "worst_latency_p99_ms"] {
            assert_eq!(run[column], row[column], "{}", &row["drill"]);
        }
    }
}

#[test]
fn scale_multiplies_rates_events_and_clients() {
    let dir = Sandbox::with(&format!(
        "{UNCACHED}event.up = {{ at = '30s', set.traffic.rate = 10 }}"
    ));
    dir.stampede("sweep s.toml --vary scale=0.5,3 --runs 1")
        .exits(0);
    // 50 × 30 + 10 × 30 requests at a scale of 1, within four standard deviations.
    for (row, mean) in dir
        .csv("output/s/sweep.csv")
        .iter()
        .zip([900.0, 5_400.0_f64])
    {
        assert_within(
            row.number("requests"),
            mean - 4.0 * mean.sqrt(),
            mean + 4.0 * mean.sqrt(),
        );
    }
    // Each of 6 clients asks at 0.9 s and then once a second.
    let clients = "--set 'traffic={rate=none,clients=2,think=900ms}' --set event=none";
    dir.stampede(&format!("run s.toml {clients} --set scale=3"))
        .exits(0);
    assert_eq!(&dir.csv("output/s/runs.csv")[0]["requests"], "360");
}

#[test]
fn what_cannot_be_drilled_or_scaled_is_refused() {
    let dir = Sandbox::with(UNCACHED);
    dir.write("t.csv", "time,key\n0,a\n1,b\n");
    dir.write(
        "t.toml",
        "traffic.trace = { file = 't.csv', format = 'csv' }\ndb = { pool = 1, latency = '1ms' }",
    );
    for (command, complaint) in [
        ("drill s.toml --only flsh", "flush"),
        (
            "drill s.toml --set drill.surge.factor=1",
            "`drill.surge.factor` must be above 1",
        ),
        (
            "drill s.toml --set drill.flush.share=0",
            "`drill.flush.share` must be above 0",
        ),
        (
            "drill s.toml --set drill.shard-down.shards=2",
            "the cache has 1",
        ),
        ("drill s.toml --set drill.surg.for=1m", "surge"),
        ("advise s.toml --only flush", "--drill"),
        ("run s.toml --set scale=0", "`scale` must be above zero"),
        ("drill t.toml", "t.toml:1"),
        (
            "run t.toml --set scale=2",
            "`scale` does not go with `trace`",
        ),
    ] {
        dir.stampede(command).exits(2).complains(complaint);
    }
}

#[test]
fn advice_from_drills_ends_a_collapse_and_can_be_pasted() {
    let dir = Sandbox::with(DISCARDING);
    let only = "--only flush,db-errors";
    let advice = dir
        .stampede(&format!("advise s.toml --drill {only} --json"))
        .exits(0)
        .json();
    let advice = &advice["results"][0];
    assert_eq!(advice["base"]["drills"][0]["verdict"], "collapses");
    let best = &advice["remedies"][0];
    assert_eq!(advice["best"], best["variant"]);
    // Only an old value can answer while every query fails, and a flush leaves none.
    let toml = best["toml"].as_str().unwrap();
    assert!(
        toml.contains("cache.stale_") && best["variant"].as_str().unwrap().contains('+'),
        "{toml}"
    );
    dir.write("s.toml", format!("{DISCARDING}{toml}"));
    let rows = drills(&dir, &format!("{only} --no-headroom"), 0);
    for (row, advised) in rows.iter().zip(best["drills"].as_array().unwrap()) {
        assert_eq!(advised["verdict"], row["verdict"]);
    }
}
