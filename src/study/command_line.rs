//! A `stampede` command that can be pasted into a POSIX shell.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// It is built from what decides the results, never from `--jobs` or `--out`, so that reports do
/// not vary with them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CommandLine(String);

impl CommandLine {
    pub fn new(subcommand: &str) -> Self {
        Self(format!("stampede {subcommand}"))
    }

    pub fn file(self, path: &Path) -> Self {
        match path.to_string_lossy() {
            like_a_flag if like_a_flag.starts_with('-') => self.word(&format!("./{like_a_flag}")),
            path => self.word(&path),
        }
    }

    /// `flag` once with each of `values`, which an `Option` may supply too.
    pub fn flag(self, flag: &str, values: impl IntoIterator<Item: fmt::Display>) -> Self {
        values
            .into_iter()
            .fold(self, |line, value| match value.to_string() {
                like_a_flag if like_a_flag.starts_with('-') => {
                    line.word(&format!("{flag}={like_a_flag}"))
                }
                value => line.word(flag).word(&value),
            })
    }

    /// Takes out what [`Self::flag`] put in for `value`.
    pub fn without(self, flag: &str, value: impl fmt::Display) -> Self {
        let words = Self(String::new()).flag(flag, [value]).0 + " ";
        let line = (self.0 + " ").replacen(&words, " ", 1);
        Self(line.trim_end().to_owned())
    }

    pub fn switch(self, flag: &str, is_on: bool) -> Self {
        if is_on { self.word(flag) } else { self }
    }

    /// All from the first flag on, which leaves out where the files are.
    pub fn flags(&self) -> &str {
        self.0.find(" --").map_or("", |first| &self.0[first..])
    }

    /// This command for one run alone.
    pub fn only_run(&self, number: u32) -> Self {
        self.clone().flag("--run", [number])
    }

    fn word(mut self, word: &str) -> Self {
        let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
        self.0.push(' ');
        self.0.push_str(&quoted.expect("only NUL cannot be quoted"));
        self
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
