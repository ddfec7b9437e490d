//! What `run` and `compare` write, and how it replaces what was there.

use std::fs;

use stampede_sim::Metric;

use crate::support::{SMALL, Sandbox};

fn grouped() -> String {
    SMALL.replace(
        "[traffic]",
        "[group.hot]\ntraffic = { keys = 1, rate = 9 }\n[group.cold.traffic]",
    )
}

#[test]
fn the_files_agree_with_one_another() {
    let dir = Sandbox::with(&grouped());
    dir.stampede("run s.toml --set interval=2.5s").exits(0);
    let [runs, summary, groups, timeline] =
        ["runs", "summary", "groups", "timeline"].map(|it| dir.csv(&format!("output/s/{it}.csv")));
    let requests = |rows: &[crate::support::Row]| -> f64 {
        rows.iter().map(|row| row.number("requests")).sum()
    };

    assert_eq!(summary.len(), Metric::ALL.len());
    assert_eq!(&summary[0]["metric"], "requests");
    assert_eq!(summary[0].number("mean"), requests(&runs) / 3.0);
    let empty = summary
        .iter()
        .find(|row| &row["metric"] == "edge_hit_ratio");
    assert_eq!(
        [&empty.unwrap()["mean"], &runs[0]["edge_hit_ratio"]],
        ["", ""]
    );

    assert_eq!([&groups[0]["group"], &groups[1]["group"]], ["hot", "cold"]);
    assert_eq!(requests(&groups), requests(&runs));
    assert!(!dir.read("output/s/groups.csv").contains("peak_queue"));

    assert_eq!((timeline.len(), &timeline[3]["time_s"]), (10, "7.5"));
    assert_eq!(requests(&timeline), runs[0].number("requests"));
}

#[test]
fn the_manual_explains_every_metric_and_column() {
    let manual = include_str!("../../docs/results.md");
    let section = manual
        .split("\n## ")
        .find(|it| it.starts_with("Metrics"))
        .unwrap();
    let rows = section
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
    let documented: Vec<_> = rows.map(|(name, _)| name).collect();
    assert_eq!(
        documented,
        Vec::from_iter(Metric::ALL.iter().map(|it| it.name()))
    );

    let dir = Sandbox::with(&grouped());
    dir.stampede("run s.toml").exits(0);
    dir.stampede("sweep s.toml --vary seed=1,2").exits(0);
    dir.stampede("tune s.toml --vary seed=1 --check 'hits > 0' --confirm 1")
        .exits(0);
    for file in dir.list("output/s") {
        assert!(manual.contains(&format!("`{file}`")), "{file}");
        if file.ends_with(".csv") {
            let text = dir.read(&format!("output/s/{file}"));
            for column in text.lines().next().unwrap().split(',') {
                assert!(manual.contains(&format!("`{column}`")), "{file}: {column}");
            }
        }
    }
}

#[test]
fn a_file_that_no_longer_applies_is_removed_and_others_are_kept() {
    let dir = Sandbox::with(&grouped());
    dir.stampede("run s.toml").exits(0);
    dir.write("output/s/notes.txt", "mine");
    dir.write("s.toml", SMALL);
    dir.stampede("run s.toml").exits(0);
    assert!(!dir.path("output/s/groups.csv").exists());
    let permissions = |name| fs::metadata(dir.path(name)).unwrap().permissions();
    assert_eq!(
        permissions("output/s/runs.csv"),
        permissions("output/s/notes.txt")
    );
}

#[test]
fn one_file_that_cannot_be_written_leaves_all_as_they_were() {
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml").exits(0);
    let state = || (dir.list("output/s"), dir.read("output/s/runs.csv"));
    let before = state();
    for blocked in ["s.toml/summary.md", "output"] {
        dir.stampede(&format!("run s.toml --seed 2 --markdown {blocked}"))
            .exits(3)
            .complains(&format!("cannot write {blocked}"));
        assert_eq!(state(), before);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_long_run_and_leaves_earlier_results_whole() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml").exits(0);
    let state = || (dir.list("output/s"), dir.read("output/s/runs.csv"));
    let before = state();

    // With one instance this coalescing draws a warning, which shows that the command is under way.
    let long = "run s.toml --every-request --set duration=30d --set cache.coalesce=instance";
    let mut child = dir.command(long).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    stderr.read_line(&mut String::new()).unwrap();
    let interrupt = format!("kill -INT {}", child.id());
    Command::new("sh")
        .args(["-c", &interrupt])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(state(), before);
}

#[test]
fn a_closed_pipe_loses_neither_the_files_nor_the_verdict() {
    let dir = Sandbox::with(SMALL);
    for flags in ["", "--json"] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = dir.command(&format!(
            "run s.toml --check 'hits < 1' --out o{flags} {flags}"
        ));
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(1));
        assert_eq!(dir.csv(&format!("o{flags}/s/runs.csv")).len(), 3);
    }
}

#[test]
fn files_with_one_stem_do_not_overwrite_each_other() {
    let dir = Sandbox::new();
    dir.write("old/s.toml", SMALL);
    dir.write("new/s.toml", SMALL);
    dir.stampede("run old/s.toml new/s.toml")
        .exits(2)
        .complains("would both write");
    dir.stampede("compare old/s.toml new/s.toml")
        .exits(0)
        .prints("old/s new/s");
    dir.stampede("compare old/s.toml old/s.toml")
        .exits(2)
        .complains("name each file once");
}

#[test]
fn compare_labels_and_selects_variants_by_file() {
    let dir = Sandbox::with(SMALL);
    dir.write("t.toml", format!("{SMALL}[variant.b]\n[variant.a]"));
    for (flags, labels) in [
        ("", &["s", "t/b", "t/a"][..]),
        ("--variant a", &["s", "t/a"]),
        ("--variant t/b", &["s", "t/b"]),
    ] {
        dir.stampede(&format!("compare s.toml t.toml --runs 1 {flags}"))
            .exits(0);
        let runs = dir.csv("output/compare/runs.csv");
        assert_eq!(
            Vec::from_iter(runs.iter().map(|row| &row["variant"])),
            labels
        );
    }
    dir.stampede("compare s.toml t.toml --variant c")
        .exits(2)
        .complains("s, t/b, t/a");
}

#[cfg(unix)]
#[test]
fn a_stem_of_dots_stays_inside_the_output_folder() {
    let dir = Sandbox::new();
    dir.write("...toml", SMALL);
    dir.stampede("run ...toml").exits(0);
    assert_eq!(dir.list(""), ["...toml", "output"]);
    assert!(dir.path("output/...toml/runs.csv").exists());
}
