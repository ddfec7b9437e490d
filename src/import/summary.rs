//! What was read from a file, in words, so that a misread is seen.

use std::fmt;
use std::path::PathBuf;

/// Prints as the file's name, then an indented line for each fact and note.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub path: PathBuf,
    /// Such as `("rows", "1,436")`.
    pub facts: Vec<(&'static str, String)>,
    /// What was passed over or assumed, a sentence each.
    pub notes: Vec<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        for (name, value) in &self.facts {
            write!(f, "\n  {name:<14} {value}")?;
        }
        self.notes
            .iter()
            .try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}
