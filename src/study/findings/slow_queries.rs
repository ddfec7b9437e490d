//! Queries so slow that users feel it, though nothing is short of room.

use super::{Case, Finding, pressure};
use crate::study::remedy;
use crate::text::{clock, counted, duration};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, evidence, group) = (case.scenario, &case.run.evidence, case.run.slowed_group()?);
    let slowdown = evidence.slowdowns[group];
    let stretch = slowdown.stretch?;
    // Such a spell has a finding already.
    if evidence
        .spells
        .iter()
        .any(|it| it.stretch.from <= stretch.to && stretch.from <= it.stretch.to)
    {
        return None;
    }
    let set = pressure::heaviest(
        scenario,
        &[group],
        stretch.from,
        stretch.to,
        &[pressure::QUERIES],
    );
    let event = set.map(|(it, _)| it.id);
    let evidence = format!(
        "Between {} and {}{}, {}{} took {} on average, against {} otherwise. Nothing was short of room, but whoever missed had to wait that long.",
        clock(stretch.from),
        clock(stretch.to),
        case.during(event),
        counted(slowdown.slow.count as f64, "load"),
        case.of_group(group),
        duration(slowdown.slow.mean()),
        duration(slowdown.usual.mean()),
    );
    let finding = Finding {
        group: Some(group),
        event,
        ..case.note("slow_queries", "slow queries", evidence)
    };
    Some(finding.cured_by([remedy::stale_while_revalidate(scenario, stretch.from)]))
}
