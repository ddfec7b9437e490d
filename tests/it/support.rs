//! Runs the binary in a folder of its own and reads what it wrote.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A scenario that takes a millisecond: 200 keys expire together at 10 s, and some 30 loads then
/// want 10 connections. With 100% jitter about one is needed.
pub const SMALL: &str = r#"
duration = "25s"
runs = 3

[traffic]
keys = 200
rate = 400

[cache]
ttl = "10s"

[db]
pool = 10
latency = "50ms"
"#;

/// Each shard's keys expire together, so runs differ widely by how many shards coincide.
pub const UNEVEN_RUNS: &str = r#"
duration = "30s"
runs = 5
seed = 6
allow_short = true
traffic = { keys = 2_000, rate = 2_000 }
cache = { ttl = "15s", jitter = "60%", jitter_per = "shard", shards = 8 }
db = { pool = 10, latency = "40ms" }
"#;

/// A temporary working folder.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that holds `scenario` as `s.toml`, whose results go to `output/s/`.
    pub fn with(scenario: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("s.toml", scenario);
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn csv(&self, name: &str) -> Vec<Row> {
        let text = self.read(name);
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        reader.deserialize().map(|row| Row(row.unwrap())).collect()
    }

    /// `stampede` with these arguments, split as a shell would, ready to start here.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stampede"));
        command.args(shlex::split(arguments).unwrap());
        command.current_dir(self.path(""));
        command
    }

    pub fn stampede(&self, arguments: &str) -> Finished {
        self.command(arguments).output().unwrap().into()
    }
}

/// A row of a CSV file; index it by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Row(HashMap<String, String>);

impl Row {
    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        let cell = &self[column];
        cell.parse()
            .unwrap_or_else(|_| panic!("{column} is {cell:?}"))
    }
}

impl std::ops::Index<&str> for Row {
    type Output = str;
    fn index(&self, column: &str) -> &str {
        let cell = self.0.get(column);
        cell.unwrap_or_else(|| panic!("no column {column}"))
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Standard output holds `phrase`, wherever its lines wrap.
    #[track_caller]
    pub fn prints(self, phrase: &str) -> Self {
        assert_holds(&self.stdout, phrase);
        self
    }

    /// The same for standard error.
    #[track_caller]
    pub fn complains(self, phrase: &str) -> Self {
        assert_holds(&self.stderr, phrase);
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
fn assert_holds(text: &str, phrase: &str) {
    let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains(phrase), "no {phrase:?} in:\n{text}");
}
