//! `sweep --shard` and `merge`.

use std::fs;

use crate::support::{SMALL, Sandbox};

const SWEEP: &str = "sweep s.toml --vary db.pool=5:105:25 --check 'peak_queue <= 0'";

#[test]
fn merged_shards_give_all_that_the_whole_sweep_does_without_its_file() {
    let groups = SMALL.replace("[traffic]", "[group.g.traffic]");
    let dir = Sandbox::with(&format!(
        "{groups}[variant.a]\n[variant.b]\ncache.jitter = '9%'"
    ));
    let sweep = format!("{SWEEP} --check 'g.hit_ratio > 50%' --require any");
    let outputs = |to| format!("--out {to} --json --junit {to}/s/j.xml --markdown {to}/s/m.md");
    let whole = dir
        .stampede(&format!("{sweep} {}", outputs("whole")))
        .exits(0);
    for shard in 1..=3 {
        dir.stampede(&format!("{sweep} --shard {shard}/3 --out {shard}"))
            .exits(0);
    }
    fs::remove_file(dir.path("s.toml")).unwrap();

    let merged = dir
        .stampede(&format!("merge 3 1/s 2 {}", outputs("merged")))
        .exits(0);
    assert_eq!(merged.stdout, whole.stdout);
    assert_eq!(dir.list("merged/s"), dir.list("whole/s"));
    for file in dir.list("whole/s") {
        let [merged, whole] = ["merged", "whole"].map(|it| dir.read(&format!("{it}/s/{file}")));
        assert_eq!(merged, whole, "{file}");
    }
}

#[test]
fn there_may_be_more_shards_than_points() {
    let dir = Sandbox::with(SMALL);
    for shard in 1..=3 {
        dir.stampede(&format!("sweep s.toml --vary db.pool=5 --shard {shard}/3"))
            .exits(0);
    }
    dir.stampede("merge output").exits(0);
    assert_eq!(dir.csv("output/s/sweep.csv").len(), 3);
}

#[test]
fn a_repeated_shard_and_a_folder_without_one_are_named() {
    let dir = Sandbox::with(SMALL);
    for out in ["a", "b"] {
        dir.stampede(&format!("{SWEEP} --shard 1/1 --out {out}"))
            .exits(0);
    }
    dir.stampede("merge a b")
        .exits(2)
        .complains("shard 1/1 is repeated: a");
    dir.stampede("merge a nowhere")
        .exits(2)
        .complains("no shard in nowhere");
}

#[test]
fn a_shard_of_other_flags_is_foreign() {
    let dir = Sandbox::with(SMALL);
    dir.stampede(&format!("{SWEEP} --shard 1/2 --out a"))
        .exits(0);
    for (out, flags) in [
        "2/3",
        "2/2 --seed 2",
        "2/2 --runs 2",
        "2/2 --run 1",
        "2/2 --every-request",
        "2/2 --require any",
        "2/2 --set cache.ttl=9s",
        "2/2 --check 'hits > 0'",
    ]
    .iter()
    .enumerate()
    {
        dir.stampede(&format!("{SWEEP} --shard {flags} --out {out}"))
            .exits(0);
        dir.stampede(&format!("merge a {out}"))
            .exits(2)
            .complains(&format!("in {out}"))
            .complains("is foreign");
    }
}

#[test]
fn the_content_of_a_data_file_counts_and_its_folder_does_not() {
    let dir = Sandbox::new();
    for (copy, rate) in [("here", 400), ("there", 400), ("edited", 401)] {
        let scenario = SMALL.replace("rate = 400", "rate = { file = 'qps.csv' }");
        dir.write(&format!("{copy}/s.toml"), scenario);
        dir.write(
            &format!("{copy}/qps.csv"),
            format!("time,rate\n0,400\n30,{rate}\n"),
        );
        let shard = if copy == "here" { "1/2" } else { "2/2" };
        dir.stampede(&format!(
            "sweep {copy}/s.toml --vary db.pool=1,2 --shard {shard} --out {copy}"
        ))
        .exits(0);
    }
    dir.stampede("merge here there").exits(0);
    dir.stampede("merge here edited")
        .exits(2)
        .complains("a data file");
}

#[test]
fn a_damaged_or_newer_shard_is_refused() {
    let dir = Sandbox::with(SMALL);
    dir.stampede(&format!("{SWEEP} --shard 1/1")).exits(0);
    let file = "output/s/shard-1-of-1.json";
    let whole = dir.read(file);
    for (text, problem) in [
        (whole[..whole.len() / 2].to_owned(), "not a whole shard"),
        (whole.replace("5:105:25", "5:130:25"), "not a whole shard"),
        (
            whole.replace(r#""folder":"s""#, r#""folder":"../s""#),
            "not a whole shard",
        ),
        (
            whole.replace(r#""format_version":1"#, r#""format_version":2"#),
            "format 2",
        ),
    ] {
        dir.write(file, text);
        dir.stampede("merge output")
            .exits(2)
            .complains(problem)
            .complains("shard-1-of-1.json");
    }
}
