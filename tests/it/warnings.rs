//! Warnings in every form of a result, and `--deny-warnings`.

use serde_json::{Value, json};

use crate::support::{Finished, SMALL, Sandbox};

const IDLE: &str = "does nothing without";
const REPORTS: &str = "--json --junit j.xml --markdown m.md";

/// Each command, with the folder of its `report.html`.
const COMMANDS: [(&str, Option<&str>); 5] = [
    ("run s.toml", Some("s")),
    ("compare s.toml safe.toml", Some("compare")),
    ("sweep s.toml --vary db.pool=500,600", Some("s")),
    ("tune s.toml --vary db.pool=500,600 --confirm 2", None),
    ("advise s.toml", Some("s")),
];

/// `s.toml` with `extra` settings, beside `safe.toml`. With 400 requests a second, each loading for
/// 50 ms, neither comes near its 500 connections.
fn sandbox(extra: &str) -> Sandbox {
    let safe = SMALL.replace("pool = 10", "pool = 500") + "[check]\npeak_queue = '<= 0'\n";
    let dir = Sandbox::with(&format!("{extra}\n{safe}"));
    dir.write("safe.toml", safe);
    dir
}

fn with_idle_setting() -> Sandbox {
    sandbox("app.on_timeout = 'cancel'")
}

/// The keys all expire at 10 s, so some 20 loads want 10 connections before the warm-up ends. The
/// next expiry is 10 s later, after the end.
fn with_hidden_wave() -> Sandbox {
    let dir = sandbox("");
    let hidden = "duration = '19s'\nwarmup = '17s'\nallow_short = true";
    let hidden = SMALL.replace("duration = \"25s\"", hidden);
    dir.write("s.toml", hidden + "[check]\npeak_queue = '<= 0'\n");
    dir
}

fn junit_count(dir: &Sandbox, tag: &str) -> usize {
    let text = dir.read("j.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let nodes = document.descendants();
    nodes.filter(|it| it.has_tag_name(tag)).count()
}

#[track_caller]
fn assert_gate(dir: &Sandbox, finished: Finished, passed: bool) -> Finished {
    let finished = finished.exits(if passed { 0 } else { 1 });
    let document = finished.json();
    assert_eq!(document["passed"], passed);
    assert_eq!(document["results"][0]["passed"], passed);
    assert_eq!(junit_count(dir, "failure") == 0, passed);
    assert_eq!(dir.read("m.md").contains("**FAIL**"), !passed);
    finished
}

#[track_caller]
fn assert_once_in_every_form(dir: &Sandbox, command: &str, folder: Option<&str>, phrase: &str) {
    let finished = assert_gate(dir, dir.stampede(&format!("{command} {REPORTS}")), true);
    let json = finished.json()["results"][0]["variants"][0]["warnings"].to_string();
    let html = folder.map(|it| dir.read(&format!("output/{it}/report.html")));
    let junit = dir.read("j.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let messages = junit.descendants().filter_map(|it| it.attribute("message"));
    let forms = [finished.stderr, json, dir.read("m.md"), messages.collect()];
    for text in forms.iter().chain(&html) {
        assert_eq!(text.matches(phrase).count(), 1, "{command}: {text}");
    }
}

#[test]
fn a_scenarios_warning_is_in_every_form_once_and_fails_nothing() {
    for (command, folder) in COMMANDS {
        assert_once_in_every_form(&with_idle_setting(), command, folder, IDLE);
    }
}

#[test]
fn a_runs_warning_is_in_every_form_once_and_can_be_denied() {
    for (command, folder) in COMMANDS {
        let (dir, command) = (with_hidden_wave(), command.replace("500,600", "10,11"));
        assert_once_in_every_form(&dir, &command, folder, "covers the worst moment");
        let denied = dir.stampede(&format!("{command} {REPORTS} --deny-warnings"));
        assert_gate(&dir, denied, false);
    }
}

#[test]
fn a_denied_warning_shuts_the_gate_in_every_form_and_the_results_are_written() {
    for (command, folder) in COMMANDS {
        let command = format!("{command} {REPORTS} --deny-warnings");
        let dir = with_idle_setting();
        assert_gate(&dir, dir.stampede(&command), false).complains("FAIL --deny-warnings");
        let file = folder.map_or("s/tune.csv".to_owned(), |it| format!("{it}/report.html"));
        assert!(dir.path("output").join(file).exists());

        let dir = sandbox("");
        let document = assert_gate(&dir, dir.stampede(&command), true).json();
        assert_eq!(document["results"][0]["variants"][0]["warnings"], json!([]));
    }
}

#[test]
fn a_warning_names_its_variant_as_text_and_fails_only_that_test() {
    let variants = "[variant.plain]\n[variant.'<b>*']\napp.on_timeout = 'cancel'";
    let dir = Sandbox::with(&format!("{SMALL}{variants}"));
    // The flag is a gate of its own, so `--junit` needs no check.
    let finished = dir.stampede(&format!("run s.toml {REPORTS} --deny-warnings"));
    let document = assert_gate(&dir, finished, false).json();
    assert_eq!(document["results"][0]["variants"][0]["warnings"], json!([]));
    assert_eq!(
        ["testcase", "failure"].map(|it| junit_count(&dir, it)),
        [2, 1]
    );
    assert!(dir.read("m.md").contains(r"- Warning (&lt;b>\*): "));
    let html = dir.read("output/s/report.html");
    assert!(html.contains("Warning (&lt;b&gt;*): "));
}

#[test]
fn validate_denies_warnings_but_bad_input_comes_first() {
    let dir = with_idle_setting();
    for (arguments, status) in [
        ("s.toml", 0),
        ("safe.toml --deny-warnings", 0),
        ("s.toml safe.toml --deny-warnings", 1),
        ("missing.toml s.toml --deny-warnings", 2),
    ] {
        dir.stampede(&format!("validate {arguments}")).exits(status);
    }
}

const SHARDS: [&str; 2] = ["shards/s/shard-1-of-2.json", "shards/s/shard-2-of-2.json"];

fn make_shards(dir: &Sandbox, sweep: &str) {
    for shard in 1..=2 {
        dir.stampede(&format!("{sweep} --shard {shard}/2 --out shards"))
            .exits(0);
    }
}

fn edit_shard(dir: &Sandbox, file: &str, edit: impl Fn(&mut Value)) {
    let mut shard: Value = serde_json::from_str(&dir.read(file)).unwrap();
    edit(&mut shard);
    dir.write(file, shard.to_string());
}

#[test]
fn merge_shows_and_denies_the_warnings_of_its_shards() {
    let (dir, sweep) = (with_idle_setting(), COMMANDS[2].0);
    dir.stampede(&format!("{sweep} --shard 1/2 --deny-warnings"))
        .exits(2)
        .complains("to `stampede merge`");
    make_shards(&dir, sweep);
    assert_once_in_every_form(&dir, "merge shards", Some("s"), IDLE);
    let denied = dir.stampede(&format!("merge shards {REPORTS} --deny-warnings"));
    assert_gate(&dir, denied, false);
}

#[test]
fn a_sweep_gives_the_warnings_of_its_first_run_that_has_any() {
    let dir = sandbox("");
    make_shards(&dir, "sweep s.toml --vary db.pool=500,600,700");
    for (file, point, run, text) in [(0, 1, 0, "later"), (1, 0, 2, "later"), (1, 0, 1, "first")] {
        edit_shard(&dir, SHARDS[file], |shard| {
            shard["points"][point]["runs"][run]["warnings"] = json!([text]);
        });
    }
    let expected = "at db.pool=600, and likewise at 1 other point: first";
    assert_once_in_every_form(&dir, "merge shards", Some("s"), expected);
    assert!(!dir.read("m.md").contains("later"));
}

#[test]
fn a_shard_from_before_warnings_and_newer_metrics_still_opens() {
    let dir = sandbox("");
    make_shards(&dir, "sweep s.toml --vary db.pool=500,600");
    let newer = &stampede_sim::Metric::ALL[40..];
    for file in SHARDS {
        edit_shard(&dir, file, |shard| {
            let variant = shard["sweep"]["variants"][0].as_object_mut().unwrap();
            variant.remove("warnings").unwrap();
            for run in shard["points"][0]["runs"].as_array_mut().unwrap() {
                let metrics = run["metrics"].as_object_mut().unwrap();
                metrics.retain(|name, _| newer.iter().all(|it| it.name() != name));
            }
        });
    }
    dir.stampede("merge shards").exits(0);
    let rows = dir.csv("output/s/sweep.csv");
    assert_eq!(rows.len(), 6);
    for row in rows {
        assert_eq!(&row["passed"], "true");
        assert!(newer.iter().all(|it| row[it.name()].is_empty()));
    }
}

#[test]
fn a_steady_load_that_the_pool_cannot_carry_warns() {
    let dir = Sandbox::with(crate::support::SMALL);
    dir.stampede("run s.toml --set cache=none")
        .complains("400 queries/s need 20 connections, and `db.pool` allows 10");
    let roomy = dir.stampede("run s.toml --set cache=none --set db.pool=50");
    assert_eq!(roomy.exits(0).stderr.matches("warning").count(), 0);
}
