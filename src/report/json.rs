//! The `--json` document, and the parts of it that all results share.

use serde::{Serialize, Serializer};

use super::Report;
use crate::metrics::Metric;
use crate::study::{CheckOutcome, Outcome, Trial};

/// Rises when a field is removed or changes its meaning, not when one is added.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<T> {
    format_version: u32,
    stampede_version: &'static str,
    passed: bool,
    results: Vec<Judged<T>>,
}

#[derive(Serialize)]
struct Judged<T> {
    passed: bool,
    #[serde(flatten)]
    result: T,
}

pub(crate) fn render<'a, R: Report + 'a>(
    reports: impl Iterator<Item = &'a R>,
    deny_warnings: bool,
) -> String {
    let results = Vec::from_iter(reports.map(|report| Judged {
        passed: report.passes_gate(deny_warnings),
        result: report.json(),
    }));
    let document = Document {
        format_version: FORMAT_VERSION,
        stampede_version: env!("CARGO_PKG_VERSION"),
        passed: results.iter().all(|it| it.passed),
        results,
    };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

/// The verdict, checks, summary and runs of one scenario.
#[derive(Serialize)]
pub(super) struct OutcomeJson<'a> {
    passed: bool,
    checks: Vec<CheckJson<'a>>,
    #[serde(serialize_with = "summary")]
    summary: &'a Outcome,
    runs: &'a [Trial],
}

#[derive(Serialize)]
struct CheckJson<'a> {
    #[serde(flatten)]
    outcome: &'a CheckOutcome,
    passed: bool,
}

impl<'a> From<&'a Outcome> for OutcomeJson<'a> {
    fn from(outcome: &'a Outcome) -> Self {
        let checks = outcome.checks.iter().map(|outcome| CheckJson {
            outcome,
            passed: outcome.passed(),
        });
        Self {
            passed: outcome.passed(),
            checks: checks.collect(),
            summary: outcome,
            runs: &outcome.trials,
        }
    }
}

fn summary<S: Serializer>(outcome: &Outcome, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(Metric::ALL.iter().map(|&metric| {
        let figures = super::csv::summary_figures(outcome, metric);
        let named = super::csv::SUMMARY_COLUMNS.into_iter().zip(figures);
        (metric.name(), serde_json::Value::from_iter(named))
    }))
}
