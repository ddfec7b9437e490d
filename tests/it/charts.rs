//! What the SVG files and `report.html` hold. `browser` tests how they look.

use crate::support::{Row, SMALL, Sandbox, UNEVEN_RUNS};

/// Every text of an SVG file, which must be well-formed.
fn texts(dir: &Sandbox, name: &str) -> Vec<String> {
    let svg = dir.read(name);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts
        .map(|node| node.text().unwrap().trim().to_owned())
        .collect()
}

#[track_caller]
fn assert_shows(texts: &[String], expected: &[&str]) {
    for expected in expected {
        assert!(
            texts.iter().any(|text| text.starts_with(expected)),
            "no {expected:?} in {texts:?}"
        );
    }
}

#[test]
fn a_brief_spike_in_a_long_run_keeps_its_height_and_gets_a_close_up() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --runs 1 --set duration=25h --set cache.ttl=24h")
        .exits(0);
    let run = &dir.csv("output/s/runs.csv")[0];
    assert!(run.number("peak_queue") > 0.0);
    let queue = format!("peak {}", &run["peak_queue"]);
    let close_up = format!("{} loads at 24h00m0", &run["peak_demand"]);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &[&queue, &close_up, "pool limit 10", "24h"],
    );
}

#[test]
fn a_run_that_never_queries_says_so() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --set cache.ttl=never").exits(0);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &["no load ever waited", "The database was never asked"],
    );
    assert!(
        dir.read("output/s/report.html")
            .contains("No request failed")
    );
}

#[test]
fn each_variant_with_a_pool_of_its_own_has_its_limit_drawn() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[variant.small]\n[variant.large]\ndb.pool = 60\n"
    ));
    dir.stampede("run s.toml").exits(0);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &["pool limit 10 (small)", "pool limit 60 (large)"],
    );
}

#[test]
fn a_limit_is_named_per_instance_and_while_an_event_lowers_it() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[event.failover]\nat = \"4s\"\nfor = \"4s\"\nset = {{ db.pool = 2 }}\n"
    ));
    dir.stampede("run s.toml --set app.instances=3 --set db.pool_per=instance")
        .exits(0);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &["pool limit 30, 10 per instance", "limit 6"],
    );
}

#[test]
fn long_names_that_differ_in_the_middle_can_be_told_apart_in_a_plot() {
    let name = |middle| format!("production-eu-west-{middle}-jitter-and-coalescing");
    let (first, second) = (name("with"), name("without"));
    let dir = Sandbox::with(&format!("{SMALL}[variant.{first}]\n[variant.{second}]\n"));
    dir.stampede("run s.toml").exits(0);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &[
            &format!("#1 {first}"),
            &format!("#2 {second}"),
            "#1: 10",
            "#2: 10",
        ],
    );
}

/// CI holds the committed figures to what the code draws, so this need not draw them again.
#[test]
fn the_chapter_shows_500_loads_of_a_hot_key_with_or_without_jitter_and_1_with_coalescing() {
    let svg = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/docs/figures/chapter/hot-key.svg"
    );
    let texts = texts(&Sandbox::new(), svg);
    let peaks = texts.iter().filter_map(|text| text.strip_prefix("peak "));
    let peaks: Vec<u32> = peaks.map(|peak| peak.parse().unwrap()).collect();
    // 1 + Poisson(10,000/s × 50 ms) has a standard deviation of 22.4; this allows four.
    assert!(matches!(peaks[..], [411..=591, 411..=591, 1]), "{peaks:?}");
}

#[test]
fn markup_and_control_characters_stay_text() {
    let dir = Sandbox::with(&format!(
        "title = \"</script><b>&\\\"\\u0007\"\n{SMALL}[variant.\"<i>\"]\n"
    ));
    dir.stampede("run s.toml").exits(0);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &["</script><b>&\"\\u{7}", "<i>"],
    );
    let report = dir.read("output/s/report.html");
    assert!(
        !["<b>", "<i>", "\u{7}"]
            .iter()
            .any(|raw| report.contains(raw))
    );
}

#[test]
fn the_report_answers_first_and_ends_with_its_command() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[variant.fixed]\n[variant.spread]\ncache.jitter = \"100%\"\n"
    ));
    dir.stampede("run s.toml --set traffic.stale_budget=15s --check 'peak_queue <= 0'")
        .exits(1);
    let report = dir.read("output/s/report.html");
    let mut rest = report.as_str();
    for part in [
        "The pool ran out in 1 of 2 variants. Values were older than their budget in 1 of 2 variants.",
        "1 of 2 checks failed.",
        "peak_queue &lt;= 0 failed",
        "<table>",
        "Database connections in use",
        "Expiries per second",
        "Hit ratio",
        "Queries per second, by cause",
        "Latency by percentile",
        "Older than the budget: 0%\u{a0}(fixed), ",
        "budget 15s",
        "Where requests were answered",
        "pool = 10",
        "stampede run s.toml",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is missing or out of order"))
            .1;
    }
}

#[test]
fn a_short_run_is_not_said_to_have_held() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --set duration=5s").exits(0);
    assert!(
        dir.read("output/s/report.html")
            .contains("The run ended too early to tell.")
    );
}

#[test]
fn a_sweep_of_one_path_plots_the_checked_metric_with_its_bound() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("sweep s.toml --vary cache.jitter=0%,100% --check 'peak_queue <= 0'")
        .exits(1);
    let expected = [
        "peak_demand",
        "hit_ratio",
        "age_p99_s",
        "peak_queue <= 0",
        "base: 1 of 2 points passed, with cache.jitter at 100%",
    ];
    assert_shows(&texts(&dir, "output/s/sweep.svg"), &expected);
    assert!(
        dir.read("output/s/report.html")
            .contains("The sweep failed")
    );
}

#[test]
fn a_sweep_report_folds_away_all_but_its_first_failures() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("sweep s.toml --vary db.pool=1:5:1 --runs 1 --check 'peak_queue <= 0'")
        .exits(1);
    let report = dir.read("output/s/report.html");
    let (open, folded) = report.split_once("<summary>2 more failures").unwrap();
    assert_eq!(
        [open, folded].map(|part| part.matches(">FAIL<").count()),
        [3, 2]
    );
}

#[test]
fn a_heat_map_marks_the_failing_cell_of_each_metric() {
    let dir = Sandbox::with(SMALL);
    // Only the fixed TTL on the small pool makes loads wait.
    dir.stampede(
        "sweep s.toml --vary cache.jitter=0%,100% --vary db.pool=10,200 --check 'peak_queue <= 0'",
    )
    .exits(1);
    let texts = texts(&dir, "output/s/sweep.svg");
    assert_eq!(texts.iter().filter(|text| text.starts_with('✗')).count(), 4);
}

/// The read-out's name and values at each stop of the first plot that has this heading and first row.
fn readings(dir: &Sandbox, heading: &str, row: &str) -> Vec<(String, Vec<String>)> {
    let report = dir.read("output/s/report.html");
    let scripts = report.split(r#"<script type="application/json">"#).skip(1);
    let mut plots = scripts.flat_map(|script| {
        let json = script.split_once("</script>").unwrap().0;
        serde_json::from_str::<Vec<serde_json::Value>>(json).unwrap()
    });
    let plot = plots.find(|it| it["heading"] == heading && it["rows"][0][0] == row);
    let stops: Vec<(f64, Option<f64>, _, _)> =
        serde_json::from_value(plot.unwrap()["stops"].take()).unwrap();
    stops.into_iter().map(|stop| (stop.2, stop.3)).collect()
}

fn most(rows: &[Row], column: &str) -> f64 {
    rows.iter()
        .map(|row| row.number(column))
        .fold(0.0, f64::max)
}

#[test]
fn one_timeline_is_of_the_first_run_and_one_of_the_worst_however_many_there_are() {
    for count in [5, 30] {
        let dir = Sandbox::with(UNEVEN_RUNS);
        dir.stampede(&format!("run s.toml --runs {count}")).exits(0);
        let worst = dir.csv("output/s/timeline-worst.csv");
        let (number, peak) = (
            &worst[0]["run"],
            most(&dir.csv("output/s/runs.csv"), "peak_queue"),
        );
        assert_ne!(number, "1");
        assert_eq!(most(&worst, "queue_max"), peak);
        assert_shows(
            &texts(&dir, "output/s/connections.svg"),
            &[
                &format!("Run {number}, the worst of {count}."),
                &format!("peak {},{:03}", peak as u64 / 1_000, peak as u64 % 1_000),
            ],
        );
        for (file, number) in [("timeline", "1"), ("timeline-worst", number)] {
            dir.stampede(&format!("run s.toml --run {number} --out alone"))
                .exits(0);
            assert!(dir.read(&format!("output/s/{file}.csv")) == dir.read("alone/s/timeline.csv"));
        }
    }
}

#[test]
fn queries_are_charted_by_cause_at_their_time() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[event.wipe]\nat = \"5s\"\nflush = \"100%\"\n"
    ));
    dir.stampede("run s.toml --runs 1").exits(0);
    let timeline = dir.csv("output/s/timeline.csv");
    let sum = |rows: &[Row], column: &str| rows.iter().map(|row| row.number(column)).sum::<f64>();
    for cause in ["expired", "flushed"] {
        let mut rows = dir.csv("output/s/causes.csv");
        rows.retain(|row| &row["cause"] == cause);
        assert_eq!(
            sum(&timeline, &format!("queries_{cause}")),
            sum(&rows, "queries")
        );
    }
    // What the flush at 5 s makes the cache load again expires from 15 s on.
    let stops = readings(&dir, "", "expired");
    let first_of = |cause: usize| &stops.iter().find(|stop| stop.1[cause] != "0").unwrap().0;
    assert_eq!([first_of(1), first_of(0)], ["5s to 6s", "15s to 16s"]);
}

#[test]
fn a_long_warm_up_takes_a_quarter_of_the_width() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --set duration=50s --set warmup=44s")
        .exits(0);
    let stops = readings(&dir, "Database connections in use", "base");
    assert!(stops[0].0.starts_with("42s to"), "{:?}", stops[0]);
    assert_shows(
        &texts(&dir, "output/s/connections.svg"),
        &["end of the warm-up"],
    );
}

#[test]
fn no_rate_falls_for_an_unfinished_last_step() {
    let dir = Sandbox::with(SMALL);
    // Every request asks the database, and fails 2 s later.
    let settings =
        "--set cache.start=cold --set db.latency=1m --set app.timeout=2s --set db.pool=100000";
    dir.stampede(&format!(
        "run s.toml --set duration=30001ms --set interval=1s {settings}"
    ))
    .exits(0);
    for heading in ["Queries per second", "Failed requests per second"] {
        let stops = readings(&dir, heading, "base");
        let last: f64 = stops[stops.len() - 1].1[0].parse().unwrap();
        // Poisson(400) has a standard deviation of 20.
        assert!((300.0..500.0).contains(&last), "{heading}: {last}");
    }
}

#[test]
fn a_close_up_names_the_servers_limit_where_that_is_the_line() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --set db.max_connections=5")
        .exits(0);
    let texts = texts(&dir, "output/s/connections.svg");
    assert!(texts.contains(&"server's limit".to_owned()), "{texts:?}");
    assert!(!texts.iter().any(|text| text.contains("pool limit")));
}

#[test]
fn the_verdict_stands_alone_and_a_short_runs_reason_comes_once() {
    let dir = Sandbox::with(SMALL);
    let result = dir
        .stampede("run s.toml --set duration=5s --json")
        .exits(0)
        .json();
    let warning = result["results"][0]["variants"][0]["warnings"][0]
        .as_str()
        .unwrap();
    let reason = warning
        .split_once(", ")
        .unwrap()
        .1
        .split_once(", so its")
        .unwrap()
        .0;
    let report = dir.read("output/s/report.html");
    let report = report.replace("<code>", "`").replace("</code>", "`");
    assert_eq!(report.matches(reason).count(), 1, "{reason}");
    let report = dir.read("output/s/report.html");
    let (answer, rest) = report.split_once("</section>").unwrap();
    assert!(!answer.contains("Warning") && rest.contains("<code>allow_short = true</code>"));
}

#[test]
fn a_sweep_report_names_the_least_value_that_passes() {
    let dir = Sandbox::with(SMALL);
    for (check, verdict) in [
        ("peak_connections >= 4", "that passes is 4.</p>"),
        (
            "peak_connections <= 4",
            "that passes is 2, but 6 fails.</p>",
        ),
        ("peak_connections >= 9", "no value passes"),
    ] {
        dir.stampede(&format!(
            "sweep s.toml --vary db.pool=6,2,4 --check '{check}'"
        ))
        .exits(1);
        let report = dir.read("output/s/report.html");
        assert!(
            report.split_once("</section>").unwrap().0.contains(verdict),
            "{check}"
        );
    }
}
