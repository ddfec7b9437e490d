//! A `set` event that asks too much of a pool which is large enough before and after.

use super::{Case, Finding};
use crate::study::short::{is_overload, limit};
use crate::text::{clock, number};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.strain.as_ref().filter(|it| it.is_steady_overload())?;
    let (scenario, ended) = (case.scenario, case.run.ended);
    let usual = case.run.evidence.forecast.least.connections;
    let is_passing = strain.phase.sets.iter().any(|it| it.lasts < Span::FOREVER);
    if !is_passing || strain.is_as(ended) || is_overload(usual, limit(scenario, ended)) {
        return None;
    }
    Some(Finding {
        kind: "passing_overload",
        title: "a passing overload",
        run: case.number,
        evidence: format!(
            "With the settings that an event had made at {}, {} queries would run at once on \
             average, and there are {}. Afterwards it is {}.",
            clock(strain.busiest),
            number(strain.steady.connections),
            strain.capacity(),
            number(usual),
        ),
        advice: "Neither jitter nor coalescing helps while it lasts. A `db.wait_timeout` keeps \
                 the backlog from outliving it, and only more room carries it."
            .to_owned(),
        settings: strain.room_for(strain.steady_need()),
    })
}
