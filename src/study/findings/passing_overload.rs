//! A `set` event that asks too much of a pool which is large enough before and after.

use super::steady::least_load_at;
use super::{Case, Finding};
use crate::study::onset::{is_overload, limit};
use crate::text::{clock, number};
use crate::time::Instant;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let scenario = case.scenario;
    let strain = case.strain.as_ref().filter(|it| it.is_steady_overload())?;
    let usual_load = |at| least_load_at(scenario, at, |_| {}).connections;
    let fits = |at| {
        !std::ptr::eq(scenario.phase_at(at), strain.phase)
            && !is_overload(usual_load(at), limit(scenario, at))
    };
    if !fits(Instant::START) || !fits(scenario.end()) {
        return None;
    }
    Some(Finding {
        kind: "passing_overload",
        title: "a passing overload",
        run: case.number,
        evidence: format!(
            "With the settings that an event had made at {}, {} queries would run at once on \
             average, and there are {}. At other times it is {}.",
            clock(strain.busiest),
            number(strain.steady.connections),
            strain.capacity(),
            number(usual_load(Instant::START)),
        ),
        advice: "Neither jitter nor coalescing helps while it lasts. A `db.wait_timeout` keeps \
                 the backlog from outliving it, and only more room carries it."
            .to_owned(),
        settings: strain.room_for(strain.steady_need()),
    })
}
