//! Requests that wait behind a lock whose holder has died or hangs.

use super::{Case, Finding};
use crate::metrics::Incident;
use crate::study::remedy;
use crate::text::clock;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let group = case.group_with_most(|it| it.count(Incident::Stuck));
    let lock = case.spell.activity[group].stuck?;
    let (fate, path) = match lock.has_crashed {
        true => ("crashed", "app.crashes"),
        false => ("hung", "db.latency"),
    };
    let event = case.setter(group, &[path], lock.taken).map(|it| it.id);
    let evidence = format!(
        "A load{} that took its lock at {}{} {fate}, and requests for its key waited behind that lock {}.{}",
        case.of_group(group),
        clock(lock.taken),
        case.during(event),
        case.when(),
        case.toll(),
    );
    let finding = case.blame(("stuck_lock", "a stuck lock"), Some(group), event, evidence);
    // A reload in the background never crashes in the model, so it would only take the fault away.
    let stale =
        remedy::stale_while_revalidate(case.scenario, lock.taken).filter(|_| !lock.has_crashed);
    Some(finding.cured_by([remedy::shorter_lease(case.scenario), stale]))
}
