//! Each query's cause, in logs worked out on paper.

use super::harness::{Model, reads};
use super::random_scenario::random_scenario;

/// Asserts the rows of `causes.csv`, each as `cause event repeat queries`.
#[track_caller]
fn causes(model: Model, expected: &[&str]) {
    let dir = model.with("runs = 1").sandbox();
    dir.stampede("run s.toml").exits(0);
    let rows = dir.csv("output/s/causes.csv");
    let cells = |row: &crate::support::Row| {
        ["cause", "event", "repeat", "queries"].map(|it| row[it].to_owned())
    };
    let found = rows
        .iter()
        .map(|row| cells(row).join(" ").replace("  ", " "));
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn a_key_is_cold_once_and_expired_after_that() {
    causes(
        reads("a: 0 0.5 5 20"),
        &["expired first 1", "cold first 1", "cold duplicate 1"],
    );
}

#[test]
fn an_event_is_named_for_what_it_took_away() {
    for (settings, cause) in [
        ("event.e = { at = '3s', flush = '100%' }", "flushed e"),
        (
            "event.e = { at = '3s', change = '100%' }, cache.invalidation = {}",
            "deleted e",
        ),
        (
            "event.e = { at = '3s', restart = '100%' }, cache = 'none', local.ttl = '10s'",
            "restarted e",
        ),
        (
            "event.e = { at = '3s', set.cache.bypass = '100%' }",
            "uncached e",
        ),
    ] {
        causes(
            reads("a: 0 5").with(settings),
            &["cold first 1", &format!("{cause} first 1")],
        );
    }
    for action in ["clock_jump = '1m'", "write = '100%', ttl = '1s'"] {
        let model = reads("a: 0 5 20").with(&format!("event.e = {{ at = '3s', {action} }}"));
        causes(
            model,
            &["expired first 1", "expired e first 1", "cold first 1"],
        );
    }
}

#[test]
fn a_flush_is_not_blamed_for_a_key_that_had_expired() {
    for window in ["0s", "1m"] {
        let model = reads("a: 0 20").with("event.e = { at = '15s', flush = '100%' }");
        let model = model.with(&format!("cache.stale_if_error = '{window}'"));
        causes(model, &["expired first 1", "cold first 1"]);
    }
}

#[test]
fn only_the_layer_next_to_the_database_gives_the_cause() {
    let restart = "local.ttl = '1m', event.e = { at = '15s', restart = '100%' }";
    causes(
        reads("a: 0 20").with(restart),
        &["expired first 1", "cold first 1"],
    );
}

#[test]
fn the_other_causes_need_no_event() {
    let twice = || reads("a: 0 12");
    causes(
        reads("a: 0 4; b: 2").with("cache.capacity = 1"),
        &["cold first 2", "evicted first 1"],
    );
    causes(
        twice().with("traffic.missing = '100%'"),
        &["missing first 2"],
    );
    causes(twice().with("cache = 'none'"), &["uncached first 2"]);
    causes(twice().with("cache.bypass = '100%'"), &["uncached first 2"]);
    causes(
        twice().with("cache.stale_while_revalidate = '5s'"),
        &["cold first 1", "refresh first 1"],
    );
    // The timer fires at 10 s and 20 s.
    causes(
        twice().with("cache.refresh_timer = '1s', duration = '25s'"),
        &["cold first 1", "refresh first 2"],
    );
    causes(
        reads("a: 0").with("db.errors = '100%', app.retries = 2"),
        &["cold first 1", "cold retry 2"],
    );
}

#[test]
fn the_rows_add_up_to_each_groups_queries_in_every_format() {
    for case in 0..25 {
        let dir = random_scenario(case).with("runs = 2").sandbox();
        let json = dir.stampede("run s.toml --json").exits(0).json();
        let (variant, rows) = (
            &json["results"][0]["variants"][0],
            dir.csv("output/s/causes.csv"),
        );
        assert_eq!(variant["causes"].as_array().unwrap().len(), rows.len());
        let has_groups = dir.path("output/s/groups.csv").exists();
        for run in dir.csv(if has_groups {
            "output/s/groups.csv"
        } else {
            "output/s/runs.csv"
        }) {
            let own = rows.iter().filter(|it| {
                it["run"] == run["run"] && (!has_groups || it["group"] == run["group"])
            });
            assert_eq!(
                own.map(|it| it.number("queries")).sum::<f64>(),
                run.number("db_queries")
            );
        }
    }
}
