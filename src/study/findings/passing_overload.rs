//! A `set` event that asks too much of a pool which is large enough before and after.

use super::{Case, Finding};
use crate::fact::Reason;
use crate::study::remedy;
use crate::study::short::{is_overload, limit};
use crate::text::{clock, duration};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, strain) = (case.scenario, case.strain.as_ref()?);
    let (set, deed) = strain
        .pressure()
        .filter(|(set, _)| set.lasts < Span::FOREVER)?;
    let usual = case.run.evidence.forecast.least.connections;
    if !strain.is_as(case.run.ended) && is_overload(usual, limit(scenario, case.run.ended)) {
        return None;
    }
    let (cause, group) = *strain.culprits().first()?;
    let began = set
        .schedule
        .last_before(case.spell.peak_at + Span::from_nanos(1));
    let what = format!(
        "From {}, for {}, {} {deed}. Most of the work was for loads with the cause `{}`.",
        clock(began.unwrap_or(set.schedule.at)),
        duration(set.lasts),
        case.event(set.id),
        cause.reason.name(),
    );
    let local =
        remedy::local_layer(scenario, &[group]).filter(|_| cause.reason == Reason::Uncached);
    let remedies = match local {
        Some(_) => [vec![local], strain.endurance()].concat(),
        None => strain.endurance(),
    };
    let share = case.share(Some(group), |it| it == cause);
    let finding = case.blame_loads(
        ("passing_overload", "a passing overload"),
        group,
        Some(set.id),
        share,
        what,
    );
    Some(finding.cured_by(remedies))
}
