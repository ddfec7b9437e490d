//! The program as a whole. These tests need Debian's redis-server and postgresql.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use tempfile::TempDir;

fn player(args: &str) -> Command {
    // `cargo test` builds the examples beside the folder of the tests.
    let test = std::env::current_exe().unwrap();
    let mut command = Command::new(test.with_file_name("../examples/play"));
    command.arg("tests/short.toml").args(args.split(' '));
    command
}

/// A player whose servers are up.
struct Playing {
    child: Child,
    errors: BufReader<ChildStderr>,
    temporary: TempDir,
    postgres: Pid,
    redis: Pid,
}

impl Playing {
    fn start(args: &str) -> Self {
        let temporary = TempDir::new().unwrap();
        fs::set_permissions(&temporary, Permissions::from_mode(0o755)).unwrap();
        let mut command = player(args);
        command.env("TMPDIR", temporary.path());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap());
        let mut line = String::new();
        errors.read_line(&mut line).unwrap();
        assert!(line.contains("run 1 of 1"), "{line}");
        let site = fs::read_dir(&temporary).unwrap().next().unwrap().unwrap();
        Self {
            postgres: pid_in(&site.path().join("data/postmaster.pid")),
            redis: pid_in(&site.path().join("redis.pid")),
            child,
            errors,
            temporary,
        }
    }

    /// Waits for the end, checks that nothing is left, and gives the status and the error text.
    fn finish(mut self) -> (i32, String) {
        let errors = io::read_to_string(self.errors).unwrap();
        let status = self.child.wait().unwrap().code().unwrap();
        assert!(test_kill_process(self.postgres).is_err());
        assert!(test_kill_process(self.redis).is_err());
        assert_eq!(fs::read_dir(&self.temporary).unwrap().count(), 0);
        (status, errors)
    }
}

fn pid_in(file: &Path) -> Pid {
    let text = fs::read_to_string(file).unwrap();
    Pid::from_raw(text.lines().next().unwrap().parse().unwrap()).unwrap()
}

#[test]
fn a_short_case_agrees_within_loose_bounds() {
    let playing = Playing::start("--tolerance 20% --queue-tolerance 30%");
    assert_eq!(playing.finish(), (0, String::new()));
}

#[test]
fn a_server_that_falls_short_of_the_scenario_is_a_difference() {
    // The model lets one connection serve 1 µs queries at any rate, and a real one cannot.
    let args = "--set db.latency=1us --set db.pool=1 --set traffic.rate=20000 --set duration=1s \
                --set traffic.keys=100000 --set cache.start=cold";
    let output = player(args).output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    let is_missed = |line: &str| line.contains("peak_queue") && line.ends_with("DIFFERS");
    assert!(table.lines().any(is_missed), "{table}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn cpu_bound_queries_share_the_core() {
    // Eight at once on one core take eight times as long. A busy machine only adds to that.
    let args = "--set db.cores=1 --set db.pool=8 --set db.latency=20ms --set duration=2s \
                --set cache.start=cold";
    let table = String::from_utf8(player(args).output().unwrap().stdout).unwrap();
    let (_, rest) = table.split_once("queries took ").expect(&table);
    let stretch: f64 = rest.split(' ').next().unwrap().parse().unwrap();
    assert!(stretch > 6.0, "{table}");
}

#[test]
fn a_signal_stops_the_servers_and_removes_their_files() {
    for signal in [Signal::INT, Signal::TERM] {
        let playing = Playing::start("--set duration=1m");
        kill_process(Pid::from_child(&playing.child), signal).unwrap();
        assert_eq!(playing.finish(), (3, "error: interrupted\n".into()));
    }
}

#[test]
fn a_server_that_dies_ends_the_run_without_a_result() {
    let playing = Playing::start("--set duration=1m");
    kill_process(playing.redis, Signal::KILL).unwrap();
    assert_eq!(playing.finish().0, 3);
}

#[test]
fn what_cannot_be_played_is_bad_input() {
    for (set, name) in [
        ("cache.xfetch=1", "cache.xfetch"),
        ("db.cores=9999", "db.cores"),
    ] {
        let output = player(&format!("--set {set}")).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.contains("short.toml") && error.contains(name),
            "{error}"
        );
        assert_eq!(output.status.code(), Some(2));
    }
}
