//! A gate must not pass by accident.

use crate::support::{SMALL, Sandbox};

const ALWAYS_TRUE: &str = "--check 'peak_queue >= 0'";

#[test]
fn a_check_decides_the_exit_status_and_the_files_are_written_either_way() {
    let dir = Sandbox::with(&format!("{SMALL}[check]\npeak_queue = '<= 0'"));
    let failed = dir.stampede("run s.toml").exits(1);
    let queues = dir.csv("output/s/runs.csv");
    let worst = queues.iter().map(|row| row.number("peak_queue"));
    let worst = worst.fold(0.0, f64::max);
    failed
        .prints("FAIL base: peak_queue <= 0 failed in 3 of 3 runs")
        .prints(&format!("the worst value was {worst},"));
    dir.stampede("run s.toml --set db.pool=100")
        .exits(0)
        .prints("PASS base: peak_queue <= 0 held in all 3 runs");
}

#[test]
fn a_run_that_ends_before_the_batch_expires_fails() {
    let dir = Sandbox::with(SMALL);
    dir.stampede(&format!("run s.toml --set duration=5s {ALWAYS_TRUE}"))
        .exits(1)
        .prints("has the status short")
        .complains("warning");
    assert_eq!(&dir.csv("output/s/runs.csv")[0]["status"], "short");
}

#[test]
fn jitter_that_pushes_the_wave_past_the_end_fails() {
    let dir = Sandbox::with(SMALL);
    let flags = "s.toml --vary cache.jitter=0%,200% --check 'peak_queue <= 0'";
    dir.stampede(&format!("sweep {flags} --require any"))
        .exits(1)
        .complains("warning");
    for row in &dir.csv("output/s/sweep.csv")[3..] {
        let cells = [&row["peak_queue"], &row["status"], &row["passed"]];
        assert_eq!(cells, ["0", "short", "false"]);
    }
    dir.stampede(&format!("tune {flags}")).exits(1);
}

#[test]
fn a_shadowed_setting_cannot_be_varied() {
    let rules = format!("{SMALL}[[cache.rules]]\njitter = '10%'");
    let groups = SMALL.replace(
        "[traffic]",
        "[group.a]\ncache.jitter = '1%'\n[group.a.traffic]",
    );
    let event = format!("{SMALL}[event.e]\nat = 0\nset.cache.jitter = '1%'");
    for (scenario, flags, shadow) in [
        (
            &*event,
            "--set cache.start=cold --vary cache.jitter=0%,50%",
            "event",
        ),
        (&*rules, "--vary cache.jitter=0%,50%", "rule"),
        (&groups, "--vary cache.jitter=0%,50%", "group"),
        (SMALL, "--vary db.pool=1,2 --vary db.pool=3", "db.pool"),
        (SMALL, "--vary seed=1,2 --seed 3", "--seed"),
    ] {
        let dir = Sandbox::with(scenario);
        dir.stampede(&format!("sweep s.toml {flags} {ALWAYS_TRUE}"))
            .exits(2)
            .complains(shadow);
        assert_eq!(dir.list(""), ["s.toml"]);
    }
}

#[test]
fn a_misspelt_metric_is_refused_and_an_empty_one_fails() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --check 'peak_qeue <= 0'")
        .exits(2)
        .complains("peak_queue");
    dir.stampede("run s.toml --check 'edge_hit_ratio <= 100%'")
        .exits(1)
        .prints("the metric is empty in run 1");
}

#[test]
fn a_gate_with_no_check_is_refused() {
    let dir = Sandbox::with(SMALL);
    dir.write("t.toml", SMALL);
    dir.stampede("sweep s.toml --vary db.pool=5 --shard 1/1")
        .exits(0);
    for command in [
        "run s.toml --junit j.xml",
        "compare s.toml t.toml --junit j.xml",
        "sweep s.toml --vary db.pool=5 --junit j.xml",
        "sweep s.toml --vary db.pool=5 --require all",
        "sweep s.toml --vary db.pool=5 --require any --shard 1/2",
        "merge output --junit j.xml",
        "tune s.toml --vary db.pool=5",
    ] {
        dir.stampede(command).exits(2).complains("needs a check");
    }
}

#[test]
fn a_variant_with_no_check_cannot_be_tuned() {
    let variants = "[variant.a]\ncheck.peak_queue = '<= 0'\n[variant.b]";
    Sandbox::with(&format!("{SMALL}{variants}"))
        .stampede("tune s.toml --vary db.pool=1,100")
        .exits(2)
        .complains("variant `b` needs a check");
}

#[test]
fn one_run_in_twenty_is_enough_to_fail() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --runs 20").exits(0);
    let mut runs = dir.csv("output/s/runs.csv");
    runs.sort_by(|a, b| {
        a.number("mean_connections")
            .total_cmp(&b.number("mean_connections"))
    });
    let worst = runs.last().unwrap();
    let check = format!(
        "--check 'mean_connections < {}'",
        &worst["mean_connections"]
    );
    dir.stampede(&format!("run s.toml --runs 20 {check}"))
        .exits(1)
        .prints("failed in 1 of 20 runs")
        .prints(&format!("--run {}", &worst["run"]));
}

#[test]
fn an_overloaded_run_fails_and_leaves_the_others_alone() {
    let flood = "traffic.rate = 1e7\ncache.start = 'cold'\ndb = { pool = 1, latency = '1m' }";
    let dir = Sandbox::with(&format!("{SMALL}[variant.flood]\n{flood}\n[variant.calm]"));
    dir.stampede(&format!("run s.toml --runs 1 {ALWAYS_TRUE}"))
        .exits(1)
        .prints("has the status overloaded")
        .prints("PASS calm");
}

#[test]
fn a_missing_shard_is_refused() {
    let dir = Sandbox::with(SMALL);
    let sweep = "sweep s.toml --vary db.pool=100,1,200 --check 'peak_queue <= 0'";
    dir.stampede(&format!("{sweep} --shard 1/3")).exits(0);
    dir.stampede(&format!("{sweep} --shard 3/3")).exits(0);
    dir.stampede("merge output")
        .exits(2)
        .complains("shard 2/3 is missing");
    assert!(!dir.path("output/s/sweep.csv").exists());
    dir.stampede(&format!("{sweep} --shard 2/3")).exits(0);
    dir.stampede("merge output").exits(1);
}

#[test]
fn a_groups_check_reads_that_group() {
    let groups = "[group.cached]\ntraffic = { keys = 1, rate = 100 }\n\
                  [group.direct]\ncache.bypass = '100%'\n[group.direct.traffic]";
    let dir = Sandbox::with(&SMALL.replace("[traffic]", groups));
    dir.stampede("run s.toml --set db.pool=100 --check 'cached.hit_ratio >= 90%'")
        .exits(0);
    dir.stampede("run s.toml --check 'direct.hit_ratio > 0'")
        .exits(1)
        .prints("the worst value was 0%");
}

#[test]
fn a_sweep_warns_of_any_point_once_and_names_the_gravest() {
    let dir = Sandbox::with(SMALL);
    let finished = dir
        .stampede("sweep s.toml --runs 1 --vary cache.jitter=0%,200%,400%,300% --vary cache.eviction=lru,lfu")
        .complains("at cache.jitter=400%, cache.eviction=lru, and likewise at 5 other points: the run ends")
        .complains("`cache.eviction` does nothing without `capacity`");
    assert_eq!(finished.stderr.matches("warning").count(), 2);
}

#[test]
fn a_sweep_says_which_settings_made_no_difference() {
    let finished = Sandbox::with(SMALL)
        .stampede(
            "sweep s.toml --set cache.bypass=100% --vary cache.jitter=0%,9% --vary db.pool=5,9",
        )
        .prints("base: cache.jitter made no difference");
    assert!(!finished.stdout.contains("db.pool made"));
}

#[test]
fn a_sweep_states_what_each_point_assumes_and_what_a_warm_up_hides() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("sweep s.toml --vary cache.start=batch,cold")
        .prints(r#"written at 0 (start = "batch"), or a cache that is empty"#);
    dir.stampede("run s.toml --set warmup=15s")
        .prints("with the first 15s left out of the metrics");
}

#[test]
fn a_sweep_of_too_many_runs_is_refused() {
    Sandbox::with(SMALL)
        .stampede("sweep s.toml --vary db.pool=1:51:1 --runs 100000")
        .exits(2)
        .complains("limit of 5,000,000 runs");
}

#[test]
fn a_failed_search_shows_its_nearest_miss() {
    Sandbox::with(SMALL)
        .stampede("tune s.toml --vary db.pool=1,5,2 --check 'peak_queue <= 0'")
        .exits(1)
        .prints("FAIL base at db.pool=5:");
}

#[test]
fn a_report_for_ci_is_refused_before_the_runs_if_it_cannot_or_must_not_be_written() {
    let dir = Sandbox::with(SMALL);
    dir.write("t.toml", SMALL);
    dir.stampede("run --markdown s.toml t.toml")
        .exits(2)
        .complains("looks like a scenario");
    assert_eq!(dir.read("s.toml"), SMALL);
    for file in ["s.toml/junit.xml", "."] {
        dir.stampede(&format!("run s.toml {ALWAYS_TRUE} --junit {file}"))
            .exits(3);
    }
    assert_eq!(dir.list(""), ["s.toml", "t.toml"]);
}
