//! Why a file could not be read.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// Prints as `FILE, line N: CAUSE`.
#[derive(Debug, thiserror::Error)]
pub(crate) struct ImportError {
    path: PathBuf,
    problem: Problem,
}

/// What a reader found wrong. Readers do not know the file's name.
#[derive(Debug)]
pub(super) enum Problem {
    Input {
        line: Option<u64>,
        cause: String,
    },
    /// The temporary file that holds a parsed trace could not be written.
    Spool(io::Error),
}

impl ImportError {
    /// Whether the machine failed (a full disk, say), and not the user's file.
    pub fn is_machine_failure(&self) -> bool {
        matches!(self.problem, Problem::Spool(_))
    }
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::Input {
            line: None,
            cause: cause.into(),
        }
    }

    pub fn in_file(self, path: &Path) -> ImportError {
        ImportError {
            path: path.to_owned(),
            problem: self,
        }
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        match &self.problem {
            Problem::Input { line: None, cause } => write!(f, ": {cause}"),
            Problem::Input {
                line: Some(line),
                cause,
            } => write!(f, ", line {line}: {cause}"),
            Problem::Spool(error) => write!(
                f,
                ": cannot keep the parsed trace in a temporary file: {error}"
            ),
        }
    }
}
