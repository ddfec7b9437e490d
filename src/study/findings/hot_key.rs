//! Many loads of one key, which coalescing makes one.

use super::{Case, Finding};
use crate::fact::{Reason, Repeat};
use crate::study::remedy;
use crate::text::count;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge()?;
    let (group, loads) = strain.herd()?;
    let is_joinable = |reason| {
        !matches!(
            reason,
            Reason::Uncached | Reason::Unreachable | Reason::Missing
        )
    };
    let mut culprits = strain.culprits().into_iter();
    let (cause, _) = culprits.find(|&(cause, it)| it == group && is_joinable(cause.reason))?;
    let coalesce = remedy::coalesce(case.scenario, case.run)?;
    let after = cause
        .event
        .map_or_else(String::new, |it| format!(", after {},", case.event(it)));
    let what = format!(
        "One key{after} was loaded {} times at once, where one load would have done.",
        count(loads)
    );
    let repeats = case.spell.activity[group]
        .loads
        .sum(|(_, repeat)| repeat != Repeat::First);
    let finding = case.blame_loads(
        ("hot_key", "many loads of one key"),
        group,
        cause.event,
        repeats / case.spell.loads(),
        what,
    );
    Some(
        finding
            .warning_that("Jitter only moves the moment.")
            .cured_by([Some(coalesce)]),
    )
}
