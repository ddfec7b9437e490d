//! A deadline that the usual query cannot meet, however idle the pool.

use super::case::of_group;
use super::{Case, Finding};
use crate::fact::Failure;
use crate::scenario::OnTimeout;
use crate::study::remedy;
use crate::text::{counted, duration};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let scenario = case.scenario;
    let timeouts = case.activity.failures.sum(Failure::is_late);
    let deadline = scenario.app.timeout.filter(|_| timeouts > 0.0)?;
    // A slow spell that has passed is no fault of the deadline's.
    let groups = scenario.phase_at(case.run.ended).groups.iter();
    let (query_time, group) = groups
        .map(|it| (Span::from_seconds(it.query_time.mean_seconds()), it))
        .max_by_key(|&(query_time, _)| query_time)
        .filter(|&(query_time, _)| query_time > deadline)?;
    let caution = match scenario.app.on_timeout {
        OnTimeout::Fill => "Whoever misses fails, and only those who come later get the value.",
        _ => "The loads that they leave are not stored, so the cache cannot refill.",
    };
    let evidence = format!(
        "{} timed out after {}, and a query{} takes {} on average.",
        counted(timeouts, "attempt"),
        duration(deadline),
        of_group(group),
        duration(query_time),
    );
    let finding = case.note(
        "short_deadline",
        "a deadline shorter than the query",
        evidence,
    );
    Some(
        finding
            .warning_that(caution)
            .cured_by([remedy::longer_deadline(scenario, query_time.seconds())]),
    )
}
