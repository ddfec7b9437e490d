//! `stampede advise`.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::support::Sandbox;

/// 5,000 keys, each read every 10 s, expire together at 60 s: 25 loads at once want 15 connections.
const COLD_KEYS: &str = r#"
duration = "130s"
runs = 2
traffic = { keys = 5000, rate = 500 }
cache = { ttl = "60s" }
db = { pool = 15, latency = "50ms" }
"#;

/// Each expiry starts 10,000/s × 50 ms = 500 loads.
const HOT_KEY: &str = r#"
duration = "25s"
runs = 3
traffic = { keys = 1, rate = 10_000 }
cache = { ttl = "10s" }
db = { pool = 200, latency = "50ms" }
"#;

struct Advice(Value);

impl Advice {
    #[track_caller]
    fn of(dir: &Sandbox, flags: &str) -> Self {
        let printed = dir.stampede(&format!("advise s.toml --json {flags}"));
        Self(printed.exits(0).json()["results"][0].clone())
    }

    fn remedies(&self) -> &[Value] {
        self.0["remedies"].as_array().unwrap()
    }

    #[track_caller]
    fn entry(&self, list: &str, name: &str) -> &Value {
        let mut entries = self.0[list].as_array().unwrap().iter();
        let entry = entries.find(|it| it["variant"] == name);
        entry.unwrap_or_else(|| panic!("no {name} in {}", self.0["remedies"]))
    }

    fn remedy(&self, name: &str) -> &Value {
        self.entry("remedies", name)
    }

    fn mean(&self, name: &str, metric: &str) -> f64 {
        self.entry("variants", name)["summary"][metric]["mean"]
            .as_f64()
            .unwrap()
    }
}

#[test]
fn one_hot_key_needs_coalescing_and_jitter_does_nothing() {
    let dir = Sandbox::with(HOT_KEY);
    let advice = Advice::of(&dir, "");
    assert_eq!(advice.remedies()[0]["variant"], "coalesce");
    assert_eq!(advice.mean("coalesce", "peak_demand"), 1.0);
    assert_eq!(advice.remedy("jitter")["effect"], "no_relief");
    // Four standard deviations of a Poisson count of 500.
    assert!((advice.mean("jitter", "peak_demand") - 500.0).abs() < 90.0);

    let mut order: Vec<_> = dir
        .csv("output/s/runs.csv")
        .iter()
        .map(|row| row["variant"].to_owned())
        .collect();
    order.dedup();
    let ranked = advice
        .remedies()
        .iter()
        .map(|it| it["variant"].as_str().unwrap());
    assert_eq!(
        order,
        ["base"].into_iter().chain(ranked).collect::<Vec<_>>()
    );
    let is_useless = |name| {
        ["no_relief", "worse"]
            .map(serde_json::Value::from)
            .contains(&advice.remedy(name)["effect"])
    };
    assert!(
        order[1..].is_sorted_by_key(|name| (is_useless(name), advice.mean(name, "peak_demand")))
    );

    let printed = dir.stampede("advise s.toml --markdown m.md");
    let printed = printed
        .prints("Advice: coalesce.")
        .prints("jitter does nothing");
    assert!(printed.stdout.lines().all(|line| line.width() <= 100));
    for file in ["m.md", "output/s/report.html"] {
        assert!(
            dir.read(file)
                .contains("[variant.coalesce]\ncache.coalesce = ")
        );
    }
}

#[test]
fn a_batch_of_cold_keys_needs_jitter_and_coalescing_is_not_enough() {
    let advice = Advice::of(&Sandbox::with(COLD_KEYS), "");
    assert_eq!(advice.remedies()[0]["variant"], "jitter");
    assert_eq!(advice.mean("jitter", "peak_queue"), 0.0);
    for name in ["coalesce", "xfetch"] {
        assert!(advice.mean(name, "peak_queue") > advice.mean("base", "peak_queue") / 2.0);
    }
}

#[test]
fn the_jitter_advised_holds_on_other_seeds() {
    let dir = Sandbox::with(&COLD_KEYS.replace("pool = 15", "pool = 20"));
    let set = Advice::of(&dir, "").remedy("jitter")["set"][0].clone();
    dir.stampede(&format!(
        "run s.toml --set {set} --seed 2 --runs 20 --check 'peak_queue <= 0'"
    ))
    .exits(0);
}

/// A hot key among cold ones, behind a group's own settings and rules.
const TWO_CAUSES: &str = r#"
duration = "130s"
runs = 2
cache = { ttl = "60s", rules = [{ load_below = "50%", jitter = "1%" }, {}] }
db = { pool = 15, latency = "50ms" }
group.cold = { traffic = { keys = 5000, rate = 400 }, cache.jitter = 0 }
group."hot one" = { traffic = { keys = 1, rate = 2000 }, cache.coalesce = "none" }

[variant.jitter]
db.latency = { min = "40ms", max = "60ms" }
cache.invalidation = {}
cache.rules.0.jitter = "0.5%"
check.peak_queue = "<= 0"
"#;

#[test]
fn two_causes_need_a_pair_and_every_remedy_runs_again_from_its_toml_and_its_command() {
    let dir = Sandbox::with(TWO_CAUSES);
    let advice = Advice::of(&dir, "--set db.pool=16");
    assert_eq!(advice.0["best"], "jitter+coalesce");
    for remedy in advice.remedies() {
        let advised = advice.entry("variants", remedy["variant"].as_str().unwrap());
        dir.write(
            "t.toml",
            format!("{TWO_CAUSES}{}", remedy["toml"].as_str().unwrap()),
        );
        let only_run = match remedy["dropped"] == true {
            true => format!("--run {}", advised["runs"][0]["run"]),
            false => String::new(),
        };
        let pasted = dir
            .stampede(&format!("run t.toml --json {only_run}"))
            .json();
        assert_eq!(
            pasted["results"][0]["variants"][1]["runs"], advised["runs"],
            "{remedy}"
        );
        let replay = advised["replay"]
            .as_str()
            .unwrap()
            .replacen("stampede", "", 1);
        let replayed = dir.stampede(&format!("{replay} --json")).json();
        assert_eq!(
            replayed["results"][0]["variants"][0]["runs"], advised["runs"],
            "{replay}"
        );
    }
}

#[test]
fn a_remedy_goes_to_the_layers_that_exist() {
    let dir = Sandbox::with(&HOT_KEY.replace("cache = {", "edge = { start = 'batch',"));
    assert_eq!(
        Advice::of(&dir, "").remedy("coalesce")["set"][0],
        "edge.coalesce=fleet"
    );
}

#[test]
fn no_jitter_wins_by_moving_the_wave_out_of_sight() {
    let written = "--set cache.start=steady --set 'event.e={at=1s,write=100%}' --set duration=66s";
    for flags in [
        "--set duration=65s",
        "--set duration=65s --set allow_short=true",
        written,
    ] {
        let dir = Sandbox::with(COLD_KEYS);
        let advice = Advice::of(&dir, flags);
        let timeline = dir.csv("output/s/timeline.csv");
        let rows = timeline.iter().filter(|row| &row["variant"] == "jitter");
        assert!(
            rows.map(|row| row.number("expiries")).sum::<f64>() >= 5000.0,
            "{flags}"
        );
        assert!(advice.mean("jitter", "peak_queue") < advice.mean("base", "peak_queue") / 10.0);
    }
    // A hot key that may have just been loaded must still expire within the run.
    let hot = Advice::of(
        &Sandbox::with(HOT_KEY),
        "--set cache.start=steady --set duration=10.5s",
    );
    assert_eq!(hot.remedy("jitter")["set"][0], "cache.jitter=-50%..0%");
    // Nor can a wave go into the warm-up.
    let dir = Sandbox::with(COLD_KEYS);
    let advice = Advice::of(&dir, "--set duration=65s --set warmup=59s");
    assert_ne!(advice.0["best"], "jitter");
}

#[test]
fn a_remedy_keeps_the_budget_or_says_that_it_does_not() {
    let dir = Sandbox::with(COLD_KEYS);
    let flags = "--set traffic.stale_budget=60.1s";
    let advice = Advice::of(&dir, flags);
    assert_eq!(advice.mean("jitter", "over_budget_ratio"), 0.0);
    assert!(advice.mean("jitter", "peak_queue") < advice.mean("base", "peak_queue") / 10.0);
    for remedy in advice.remedies() {
        let over = advice.mean(remedy["variant"].as_str().unwrap(), "over_budget_ratio");
        assert_eq!(remedy["over_budget"], over > 0.0, "{remedy}");
    }
    dir.stampede(&format!("advise s.toml {flags}"))
        .prints("Warning: stale_while_revalidate breaks the staleness budget");
}

#[test]
fn a_collapse_gets_the_remedies_for_overload() {
    let app = "app = { timeout = '200ms', on_timeout = 'discard', retries = 2 }";
    let advice = Advice::of(&Sandbox::with(&format!("{COLD_KEYS}{app}")), "--runs 1");
    assert!(advice.mean("on_timeout", "failed") < advice.mean("base", "failed"));
    assert!(advice.mean("backoff", "retries") < advice.mean("base", "retries"));
}

#[test]
fn it_says_when_nothing_is_needed_or_helps_or_can_be_told() {
    let dir = Sandbox::with(HOT_KEY);
    dir.stampede("advise s.toml --set cache.coalesce=fleet")
        .exits(0)
        .prints("Nothing is needed");
    dir.stampede("advise s.toml --set duration=5s")
        .prints("No advice")
        .prints("above 12s");
    dir.stampede("advise s.toml --set cache.coalesce=fleet --check 'requests < 1'")
        .exits(1)
        .prints("Nothing helps");
}

#[test]
fn the_gate_opens_if_a_remedy_passes_the_checks() {
    let dir = Sandbox::with(&format!("{HOT_KEY}[variant.a]\n[variant.b]"));
    let passed = dir.stampede("advise s.toml --check 'peak_queue <= 0' --junit j.xml --quiet");
    assert_eq!(passed.exits(0).stdout, "");
    assert!(
        dir.read("j.xml").contains("coalesce: peak_queue")
            && !dir.read("j.xml").contains("<failure")
    );
    dir.stampede("advise s.toml --check 'peak_demand <= 0' --junit j.xml --quiet")
        .exits(1)
        .complains("FAIL");
    assert!(dir.read("j.xml").contains("<failure"));
    dir.stampede("advise s.toml --junit j.xml")
        .exits(2)
        .complains("needs a check");
    dir.stampede("advise s.toml --variant b")
        .prints("base is the file's variant `b`");
    dir.stampede("advise s.toml --variant a --variant b")
        .exits(2);
}

#[test]
fn a_lower_peak_is_no_help_to_a_check_on_something_else() {
    let dir = Sandbox::with(&COLD_KEYS.replace("pool = 15", "pool = 100"));
    dir.stampede("advise s.toml --check 'age_max_s <= 5s'")
        .exits(1)
        .prints("Nothing helps");
}

#[test]
fn jitter_goes_both_ways_where_neither_has_room_alone() {
    // 250 connection-seconds over 30 s need 8.3 of 15 connections, and chance peaks do not fit.
    let advice = Advice::of(&Sandbox::with(COLD_KEYS), "--set duration=100s");
    assert_eq!(advice.remedy("jitter")["set"][0], "cache.jitter=-50%..50%");
}

#[test]
fn troubles_other_than_a_stampede_get_their_own_remedies() {
    let dir = Sandbox::with(
        "duration = '60s'\nruns = 1\ntraffic = { keys = 200, rate = 500 }\n\
         cache = { ttl = '10s', start = 'steady' }\ndb = { pool = 15, latency = '50ms' }",
    );
    for (flags, remedy) in [
        (
            "--set traffic.stale_budget=5s --check 'over_budget_ratio <= 0'",
            "respect_budget",
        ),
        (
            "--set 'event.e={at=10s,for=15s,set={db.errors=100%}}' --set cache.start=batch \
             --set db.pool=100",
            "stale_if_error",
        ),
        ("--set traffic.missing=60%", "negative_ttl"),
        ("--set cache.capacity=50", "capacity"),
        ("--set 'event.e={at=5s,flush=100%,planned=true}'", "over"),
        ("--set app.timeout=40ms", "timeout"),
    ] {
        let advice = Advice::of(&dir, flags);
        assert_eq!(advice.remedy(remedy)["effect"], "enough", "{flags}");
    }
}
