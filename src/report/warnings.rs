//! A result's warnings, on a page and as tests.

use indexmap::IndexMap;

use super::Block;
use super::junit::{Suite, Test, TestResult};
use crate::text::counted;

/// Each variant's label, with its warnings.
pub(crate) struct Warnings<'a>(Vec<(&'a str, Vec<String>)>);

impl<'a> FromIterator<(&'a str, Vec<String>)> for Warnings<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, Vec<String>)>>(variants: I) -> Self {
        Self(Vec::from_iter(variants))
    }
}

impl Warnings<'_> {
    /// Each warning once, after ` (a, b)` for its variants unless it concerns them all.
    pub fn distinct(&self) -> impl Iterator<Item = (String, &str)> {
        let mut labels_of = IndexMap::<&str, Vec<&str>>::new();
        for (label, warnings) in &self.0 {
            for warning in warnings {
                labels_of.entry(warning).or_default().push(label);
            }
        }
        labels_of
            .into_iter()
            .map(|(text, labels)| match labels.len() == self.0.len() {
                true => (String::new(), text),
                false => (format!(" ({})", labels.join(", ")), text),
            })
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|(_, warnings)| warnings.is_empty())
    }

    pub fn list(&self) -> Block {
        let items = self.distinct();
        Block::List(
            items
                .map(|(scope, text)| format!("Warning{scope}: {text}."))
                .collect(),
        )
    }

    /// Why `--deny-warnings` shuts the gate, if it does.
    pub fn denial(&self) -> Option<Block> {
        let count = counted(self.distinct().count() as f64, "warning");
        (!self.is_empty()).then(|| Block::Failure {
            text: format!("--deny-warnings allows no warning, and this result has {count}."),
            replay: None,
        })
    }

    /// A test for each variant if warnings are denied, or else a skipped one for each that has any.
    pub fn suite(&self, name: &str, are_denied: bool) -> Suite {
        let cases = self.0.iter().filter_map(|(label, warnings)| {
            let verdict = match (warnings.is_empty(), are_denied) {
                (true, false) => return None,
                (true, true) => TestResult::Passed,
                (false, false) => TestResult::Excused,
                (false, true) => TestResult::Failed,
            };
            Some(Test {
                name: format!("{label}: no warnings"),
                verdict,
                message: warnings.join("; "),
                replay: None,
            })
        });
        Suite {
            name: format!("{name}: warnings"),
            cases: cases.collect(),
        }
    }
}
