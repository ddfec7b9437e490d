//! The trigger has passed, the steady load would fit, and the system has not recovered.

use super::{Case, Finding};
use crate::metrics::Metric;
use crate::study::remedy::{self, Ladder};
use crate::study::short::{Lasting, calm_for, is_overload, lasting, limit, open_spell};
use crate::text::{clock, duration, percent};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, run, strain) = (case.scenario, case.run, case.strain.as_ref()?);
    let spell = open_spell(run)
        .filter(|&it| std::ptr::eq(it, case.spell) && run.metric(Metric::RecoveryS).is_none())?;
    let (steady, room) = (run.evidence.forecast.steady, limit(scenario, run.ended));
    let is_overloaded = strain.is_steady_overload() && strain.is_as(run.ended);
    if lasting(scenario, run) != Some(Lasting::Collapse)
        || is_overloaded
        || is_overload(steady, room)
        || scenario.phase_at(run.ended).db.errors >= 0.5
    {
        return None;
    }
    let evidence = format!(
        "The database was swamped from {} to the end, {} after the trigger had passed. {} of the loads \
         were repeated or thrown away, so the overload feeds itself.{}",
        clock(spell.stretch.from),
        duration(calm_for(scenario, run, spell)),
        percent(case.activity.waste()),
        case.toll(),
    );
    let loop_breakers = [
        remedy::keep_abandoned_loads(scenario),
        remedy::coalesce(scenario, run),
        remedy::calmer_retries(scenario, run),
    ];
    let steps = loop_breakers
        .iter()
        .flatten()
        .map(|it| it.steps[it.likely].clone());
    let says = "To break the loop, store the loads that outlast their callers, load each key once and retry less.";
    let together = Ladder::new("calm", says, [steps.collect::<Vec<_>>().concat()])
        .filter(|_| loop_breakers.iter().flatten().count() > 1);
    let remedies = match strain.is_bound_by_cores() {
        true => [strain.shedding(), vec![together], loop_breakers.to_vec()],
        false => [vec![together], loop_breakers.to_vec(), strain.shedding()],
    };
    Some(
        case.blame(("collapse", "collapse"), None, None, evidence)
            .cured_by(remedies.concat()),
    )
}
