//! The terminal, `--json`, `--junit` and `--markdown`.

use unicode_width::UnicodeWidthStr;

use crate::support::{SMALL, Sandbox};

#[test]
fn a_run_tells_what_happened_and_what_it_assumed() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[variant.tight]\n[variant.roomy]\ndb.pool = 100"
    ));
    let printed = dir.stampede("run s.toml --runs 1").exits(0);
    let runs = dir.csv("output/s/runs.csv");
    printed
        .prints("tight: no request failed, and the p99 latency was")
.prints("; the pool was full for")
        .prints(&format!(
            "with up to {} loads waiting",
            &runs[0]["peak_queue"]
        ))
        .prints(&format!(
            "roomy: no request failed, and the p99 latency was 50 ms; no load waited, with at most {} of 100",
            &runs[1]["peak_connections"]
        ))
        .prints("Assumes all keys written at 0")
        .prints("Pace: fast-forward");
    dir.stampede(
        "run s.toml --set cache.capacity=9 --set cache.eviction=lfu --set cache.start=cold",
    )
    .prints("Assumes a cache that is empty at 0")
    .prints("Pace: every request in turn, because");
}

#[test]
fn many_long_and_wide_names_fit_in_100_columns() {
    let names = (0..4).flat_map(|n| {
        [
            format!("v{n}"),
            format!("{}{n}", "随机".repeat(30)),
            format!("{}{n}", "x".repeat(120)),
        ]
    });
    let variants: String = names.map(|name| format!("[variant.'{name}']\n")).collect();
    let dir = Sandbox::with(&format!("title = '{}'{SMALL}{variants}", "标题".repeat(60)));
    for command in [
        "run s.toml",
        "sweep s.toml --vary db.pool=5 --vary cache.jitter=1%",
        "tune s.toml --vary db.pool=100 --check 'hits > 0' --confirm 1",
    ] {
        let printed = dir.stampede(command).exits(0).prints("v3");
        for line in printed.stdout.lines() {
            assert!(line.width() <= 100, "{line}");
        }
    }
}

#[test]
fn names_stay_text_in_every_format() {
    // A name may hold no control character, but it can still turn the text round.
    let (title, name) = (r#""\u001b[2J\n""#, r#""=1|<b>*x*\u202e""#);
    let dir = Sandbox::with(&format!("title = {title}{SMALL}[variant.{name}]"));
    let printed = dir.stampede("run s.toml --check 'hits < 1' --junit j.xml --markdown m.md");
    let printed = printed
        .exits(1)
        .prints(r"\u{1b}[2J\n")
        .prints(r"=1|<b>*x*\u{202e}");
    assert!(!printed.stdout.contains(['\x1b', '\u{202e}']));
    for file in ["runs", "summary", "timeline"] {
        let rows = dir.csv(&format!("output/s/{file}.csv"));
        assert_eq!(&rows[0]["variant"], "'=1|<b>*x*\u{202e}");
    }
    assert!(dir.read("m.md").contains(r"| =1\|&lt;b>\*x\*\\u{202e} |"));
    let xml = dir.read("j.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let case = junit.descendants().find(|it| it.has_tag_name("testcase"));
    assert_eq!(
        case.unwrap().attribute("name"),
        Some(r"=1|<b>*x*\u{202e}: hits < 1")
    );
}

#[test]
fn json_is_one_document_and_failures_go_to_standard_error() {
    let dir = Sandbox::with(SMALL);
    dir.write("t.toml", SMALL);
    let printed =
        dir.stampede("run s.toml t.toml --json --set db.pool=7 --check 'peak_queue <= 0'");
    let json = printed
        .exits(1)
        .complains("FAIL base: peak_queue <= 0")
        .json();
    assert_eq!(
        (&json["format_version"], &json["passed"]),
        (&1.into(), &false.into())
    );
    let variant = &json["results"][1]["variants"][0];
    assert_eq!(variant["settings"]["db"]["pool"], 7);
    assert_eq!(variant["runs"][2]["metrics"]["peak_connections"], 7);
    assert_eq!(variant["summary"]["peak_connections"]["mean"], 7.0);
    assert_eq!(
        variant["checks"][0]["failed_runs"],
        serde_json::json!([1, 2, 3])
    );
}

#[test]
fn quiet_is_silent_unless_a_check_fails() {
    let dir = Sandbox::with(SMALL);
    let passed = dir
        .stampede("run s.toml --quiet --check 'hits > 0'")
        .exits(0);
    assert_eq!(passed.stdout + &passed.stderr, "");
    let failed = dir
        .stampede("run s.toml --quiet --check 'hits < 1'")
        .exits(1);
    assert_eq!(failed.complains("FAIL base: hits < 1").stdout, "");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let printed = Sandbox::new().stampede(&format!("completions {shell}"));
        printed.exits(0).prints("sweep").prints("every-request");
    }
}
