//! A `stampede` command that can be pasted into a POSIX shell.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// It is built from what decides the results, never from `--jobs` or `--out`, so that reports do
/// not vary with them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn new(subcommand: &str) -> Self {
        Self(Vec::new()).word("stampede").word(subcommand)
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
    pub fn without(mut self, flag: &str, value: impl fmt::Display) -> Self {
        let Self(words) = Self(Vec::new()).flag(flag, [value]);
        if let Some(at) = self.0.windows(words.len()).position(|it| it == words) {
            self.0.drain(at..at + words.len());
        }
        self
    }

    pub fn switch(self, flag: &str, is_on: bool) -> Self {
        if is_on { self.word(flag) } else { self }
    }

    /// All from the first flag on, which leaves out where the files are.
    pub fn flags(&self) -> &[String] {
        let first = self.0.iter().position(|word| word.starts_with("--"));
        &self.0[first.unwrap_or(self.0.len())..]
    }

    /// The same arguments for another subcommand.
    pub fn for_subcommand(mut self, subcommand: &str) -> Self {
        subcommand.clone_into(&mut self.0[1]);
        self
    }

    /// This command for one run alone.
    pub fn only_run(&self, number: u32) -> Self {
        self.clone().flag("--run", [number])
    }

    fn word(mut self, word: &str) -> Self {
        self.0.push(word.to_owned());
        self
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.iter().map(String::as_str);
        let line = shlex::Quoter::new().allow_nul(true).join(words);
        f.write_str(&line.expect("only NUL cannot be quoted"))
    }
}

impl From<CommandLine> for String {
    fn from(command: CommandLine) -> String {
        command.to_string()
    }
}

impl TryFrom<String> for CommandLine {
    type Error = &'static str;
    fn try_from(line: String) -> Result<Self, Self::Error> {
        shlex::split(&line)
            .map(Self)
            .ok_or("a command has an open quote")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_inside_a_word_is_not_taken_for_a_flag() {
        let command = CommandLine::new("run").file(Path::new("a --set b c.toml"));
        let with = command.clone().flag("--set", ["b"]);
        assert_eq!(with.flags(), ["--set", "b"]);
        assert_eq!(CommandLine::try_from(with.to_string()), Ok(with.clone()));
        assert_eq!(with.without("--set", "b"), command);
    }
}
