//! `sweep` and `tune`.

use std::collections::HashSet;

use crate::support::{SMALL, Sandbox};

const NO_QUEUE: &str = "--check 'peak_queue <= 0'";

#[test]
fn a_sweep_has_a_row_for_each_run_of_each_combination() {
    let dir = Sandbox::with(&format!("{SMALL}[variant.z]\n[variant.a]"));
    dir.stampede("sweep s.toml --vary db.pool=1,2 --vary cache.jitter=-10%..0%,5% --runs 2")
        .exits(0)
        .prints("nothing was checked");
    let text = dir.read("output/s/sweep.csv");
    assert!(text.starts_with("db.pool,cache.jitter,variant,run,status,requests,"));
    // 2 paths, 3 labels and the first 41 metrics come before `passed`, whatever is added later.
    let mut header: Vec<_> = text.lines().next().unwrap().split(',').collect();
    assert_eq!(header.remove(46), "passed");
    let metrics = stampede_sim::Metric::ALL.iter().map(|it| it.name());
    assert_eq!(header[5..], Vec::from_iter(metrics));

    let mut rows = dir.csv("output/s/sweep.csv").into_iter();
    for pool in ["1", "2"] {
        for jitter in ["-10%..0%", "5%"] {
            for (variant, run) in [("z", "1"), ("z", "2"), ("a", "1"), ("a", "2")] {
                let row = rows.next().unwrap();
                let columns = [
                    "db.pool",
                    "cache.jitter",
                    "variant",
                    "run",
                    "peak_connections",
                ];
                assert_eq!(
                    columns.map(|it| &row[it]),
                    [pool, jitter, variant, run, pool]
                );
            }
        }
    }
    assert_eq!(rows.next(), None);
}

#[test]
fn all_points_must_pass_or_one_for_each_variant() {
    let dir = Sandbox::with(&format!(
        "{SMALL}[variant.a]\n[variant.slow]\ndb.latency = '2s'"
    ));
    for (flags, status) in [
        ("--variant a --vary db.pool=100,200", 0),
        ("--variant a --vary db.pool=1,100", 1),
        ("--variant a --vary db.pool=1,100 --require any", 0),
        ("--vary db.pool=1,100 --require any", 1),
    ] {
        dir.stampede(&format!("sweep s.toml {flags} {NO_QUEUE} --junit j.xml"))
            .exits(status);
        assert_eq!(
            dir.read("j.xml").contains("<failure"),
            status == 1,
            "{flags}"
        );
    }
}

#[test]
fn a_bad_point_or_too_many_stop_a_sweep_before_it_starts() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("sweep s.toml --vary db.pool=5,10,0")
        .exits(2)
        .complains("db.pool");
    dir.stampede("sweep s.toml --vary db.pool=1:1000:1 --vary traffic.keys=1:101:1")
        .exits(2)
        .complains("limit of 100,000 sweep points");
    assert_eq!(dir.list(""), ["s.toml"]);
}

#[test]
fn tune_takes_the_first_value_that_passes_in_the_order_given() {
    let dir = Sandbox::with(SMALL);
    dir.stampede(&format!(
        "tune s.toml --vary db.pool=2,200,1,100,3 {NO_QUEUE}"
    ))
    .exits(0)
    .prints("59 fresh seeds: 95% sure that at least 95% of runs pass");
    let expected = "variant,path,value,passes,runs\nbase,db.pool,200,59,59\n";
    assert_eq!(dir.read("output/s/tune.csv"), expected);
}

#[test]
fn tune_turns_down_a_lucky_value_on_seeds_it_never_saw() {
    // The count of requests is Poisson, so the first run's is passed in some of 59 more, but for
    // a chance of 1 in 60. At a quarter of the rate it is out of reach.
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml --runs 1").exits(0);
    let lucky = dir.csv("output/s/runs.csv")[0].number("requests");
    let tune = format!("tune s.toml --vary traffic.rate=400,100 --check 'requests <= {lucky}'");
    let json = dir
        .stampede(&format!("{tune} --runs 1 --json"))
        .exits(0)
        .json();

    let tuned = &json["results"][0]["variants"][0];
    let [first, second] = [0, 1].map(|index| &tuned["attempts"][index]);
    assert_eq!(tuned["value"], "100");
    assert_eq!(first["search"]["passed"], true);
    assert_eq!(first["confirmation"]["passed"], false);
    let stages = [
        &first["search"],
        &first["confirmation"],
        &second["confirmation"],
    ];
    let runs: Vec<_> = stages
        .iter()
        .flat_map(|it| it["runs"].as_array().unwrap())
        .collect();
    let seeds: HashSet<_> = runs.iter().map(|run| run["seed"].as_u64()).collect();
    assert_eq!(seeds.len(), runs.len());
}

#[test]
fn tune_says_so_when_no_jitter_saves_one_hot_key() {
    let dir = Sandbox::with(&SMALL.replace("keys = 200", "keys = 1"));
    dir.stampede(&format!(
        "tune s.toml --vary cache.jitter=0%:50%:10% {NO_QUEUE}"
    ))
    .exits(1)
    .prints("no value of cache.jitter passes, of the 6 tried");
    assert_eq!(&dir.csv("output/s/tune.csv")[0]["value"], "");
}

#[test]
fn a_flag_that_cannot_be_honoured_is_refused() {
    let dir = Sandbox::with(&format!("{SMALL}[check]\npeak_queue = '<= 0'"));
    for (command, culprit) in [
        ("tune s.toml --vary db.pool=1 --run 2", "--run"),
        ("tune s.toml --vary db.pool=1 --vary cache.ttl=1s", "--vary"),
        (
            "sweep s.toml --vary db.pool=1 --shard 1/2 --junit j.xml",
            "--junit",
        ),
        ("sweep s.toml --vary db.pool=1 --shard 0/2", "--shard"),
        ("sweep s.toml --vary db.pool=1 --shard 3/2", "--shard"),
        ("merge output --set db.pool=1", "--set"),
        ("run s.toml --run 0", "--run"),
        ("run s.toml --run 3 --runs 2", "--runs"),
        ("run s.toml --jobs 0", "--jobs"),
        ("run s.toml --junit x --markdown ./x", "same file"),
    ] {
        dir.stampede(command).exits(2).complains(culprit);
    }
}
