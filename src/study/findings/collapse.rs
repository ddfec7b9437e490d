//! The trigger has passed, the steady load would fit, and the system has not recovered.

use super::strain::Strain;
use super::{Case, Finding};
use crate::metrics::{Activity, Metric};
use crate::scenario::{Override, Scope};
use crate::study::remedy;
use crate::study::short::{Lasting, calm_for, is_overload, lasting, limit, open_spell};
use crate::text::{clock, count, counted, duration, number, percent};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, run, strain) = (case.scenario, case.run, case.strain.as_ref()?);
    let spell = open_spell(run).filter(|_| run.metric(Metric::RecoveryS).is_none())?;
    let (steady, room) = (run.evidence.forecast.steady, limit(scenario, run.ended));
    let is_overloaded = strain.is_steady_overload() && strain.is_as(run.ended);
    if lasting(scenario, run) != Some(Lasting::Collapse)
        || is_overloaded
        || is_overload(steady, room)
        || scenario.phase_at(run.ended).db.errors >= 0.5
    {
        return None;
    }
    let (advice, settings) = cure(case, strain);
    let failures = match case.run.figure(Metric::Failed) {
        0.0 => "No request failed, but ".to_owned(),
        failed => format!("{} failed, and ", counted(failed, "request")),
    };
    Some(Finding {
        kind: "collapse",
        title: "collapse",
        run: case.number,
        evidence: format!(
            "The database was swamped from {} to the end, {} after the trigger had passed, though \
             the steady load needs only {} of {}. {failures}{} of the queries were repeated or \
             thrown away.",
            clock(spell.stretch.from),
            duration(calm_for(scenario, run, spell)),
            number(steady),
            count(room),
            percent(Activity::total(&spell.activity).waste()),
        ),
        advice,
        settings,
    })
}

fn cure(case: &Case<'_>, strain: &Strain<'_>) -> (String, Vec<Override>) {
    let scenario = case.scenario;
    let cures = [
        (
            "store loads that outlast their callers",
            remedy::keep_abandoned_loads(scenario),
        ),
        (
            "load each key once",
            remedy::coalesce(scenario, Scope::Fleet),
        ),
        ("retry less", remedy::calmer_retries(scenario, case.run)),
    ];
    let (deeds, settings): (Vec<_>, Vec<_>) = cures
        .into_iter()
        .filter(|(_, settings)| !settings.is_empty())
        .unzip();
    if deeds.is_empty() {
        let advice = "The usual defences are on, so it takes more room or less traffic.";
        return (advice.to_owned(), strain.room_for_peak());
    }
    let advice = format!(
        "The overload feeds itself. To break the loop, {}.",
        deeds.join("; ")
    );
    (advice, settings.concat())
}
