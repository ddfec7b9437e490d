//! Retries that add much to the attempts which reach past the cache.

use super::{Case, Finding};
use crate::metrics::Metric;
use crate::study::remedy;
use crate::text::{count, number};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let retries = case.run.figure(Metric::Retries);
    let misses = case.run.figure(Metric::Requests) - case.run.figure(Metric::Hits);
    // Calm stretches of the run dilute the share, so a strained database lowers the bar.
    let least_share = if case.strain.is_some() { 0.2 } else { 0.5 };
    if retries < (least_share * misses).max(20.0) {
        return None;
    }
    let evidence = format!(
        "The {} requests that missed made {} retries, which is {} times the attempts.",
        count(misses),
        count(retries),
        number(1.0 + retries / misses.max(1.0)),
    );
    let finding = case.note("retry_amplification", "retry amplification", evidence);
    let caution = "Retries add load when the database can least take it.";
    Some(
        finding
            .warning_that(caution)
            .cured_by([remedy::calmer_retries(case.scenario, case.run)]),
    )
}
