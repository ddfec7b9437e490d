//! The same question gets the same bytes, and a printed command asks it again.

use std::process::Command;

use crate::support::{Finished, SMALL, Sandbox};

fn with_variants() -> Sandbox {
    Sandbox::with(&format!(
        "{SMALL}[variant.a]\n[variant.twin]\n[variant.b]\ncache.jitter = '50%'"
    ))
}

#[test]
fn the_number_of_jobs_changes_no_byte() {
    let dir = with_variants();
    for command in [
        "run s.toml",
        "sweep s.toml --vary db.pool=5:20:5",
        "tune s.toml --vary db.pool=5:100:5 --check 'peak_queue <= 0' --confirm 20",
    ] {
        let [one, two] = [1, 2].map(|jobs| {
            dir.stampede(&format!("{command} --json --jobs {jobs} --out {jobs}"))
                .exits(0)
        });
        assert_eq!(one.stdout, two.stdout);
        for file in dir.list("1/s") {
            assert_eq!(
                dir.read(&format!("1/s/{file}")),
                dir.read(&format!("2/s/{file}"))
            );
        }
    }
}

#[test]
fn each_run_has_one_seed_in_every_variant() {
    let dir = with_variants();
    let seeds = |flags: &str, variant: usize| {
        let json = dir.stampede(&format!("run s.toml --json {flags}")).json();
        let runs = json["results"][0]["variants"][variant]["runs"]
            .as_array()
            .unwrap();
        Vec::from_iter(runs.iter().map(|run| run["seed"].as_u64().unwrap()))
    };
    let first = seeds("", 0);
    assert_eq!(first, seeds("", 2));
    assert_eq!(first, seeds("--runs 5", 1)[..3]);
    assert_eq!(first[1..2], seeds("--run 2", 0));
    assert!(
        seeds("--seed 2", 0)
            .iter()
            .all(|seed| !first.contains(seed))
    );
}

#[test]
fn the_library_makes_the_commands_run() {
    use stampede_sim::{Metric, ScenarioFile};
    let dir = Sandbox::with(SMALL);
    dir.stampede("run s.toml").exits(0);
    let row = &dir.csv("output/s/runs.csv")[1];
    let scenario = ScenarioFile::parse("s", SMALL)
        .unwrap()
        .resolve("base", &[]);
    let run = stampede_sim::run(&scenario.unwrap(), 2).unwrap();
    for metric in Metric::ALL {
        assert_eq!(
            run.metric(*metric),
            row[metric.name()].parse().ok(),
            "{metric:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_command_under_a_failed_check_replays_that_run_in_a_shell() {
    let dir = Sandbox::new();
    dir.write(
        "-it's $HOME.toml",
        format!("{SMALL}[variant.other]\n[variant.\"-a b;*\"]"),
    );
    let failed = dir.stampede(
        r#"sweep "./-it's \$HOME.toml" '--variant=-a b;*' --vary cache.jitter=-1%..0%,±1% --seed 7
           --set 'db.latency={ min = "40ms", max = "60ms" }' --every-request --runs 6
           --check 'peak_queue <= 0'"#,
    );
    let stdout = failed.exits(1).stdout;
    let replay = stdout
        .lines()
        .rfind(|line| line.starts_with("  stampede run"))
        .unwrap();

    let script = format!("stampede() {{ \"$BINARY\" \"$@\"; }}\n{replay}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).current_dir(dir.path(""));
    shell.env("BINARY", env!("CARGO_BIN_EXE_stampede"));
    Finished::from(shell.output().unwrap()).exits(1);

    let replayed = dir.csv("output/-it's $HOME/runs.csv");
    let swept = dir.csv("output/-it's $HOME/sweep.csv");
    let original = &swept[5 + replayed[0].number("run") as usize];
    assert_eq!(replayed.len(), 1);
    for metric in stampede_sim::Metric::ALL {
        assert_eq!(
            replayed[0][metric.name()],
            original[metric.name()],
            "{metric:?}"
        );
    }
}
