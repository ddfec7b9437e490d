//! The trigger has passed, the steady load would fit, and the system has not recovered.

use super::steady::load_at;
use super::strain::Strain;
use super::{Case, Finding};
use crate::metrics::Metric;
use crate::scenario::{Override, Scope};
use crate::study::onset::{is_overload, limit};
use crate::study::remedy;
use crate::text::{clock, count, counted, duration, number, percent};
use crate::time::{Instant, Span};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, run, strain) = (case.scenario, case.run, case.strain.as_ref()?);
    let trouble = run
        .evidence
        .trouble
        .filter(|_| run.metric(Metric::RecoveryS).is_none())?;
    let steady = load_at(scenario, run.ended, |_| {}).connections;
    let (room, db) = (limit(scenario, run.ended), &scenario.phase_at(run.ended).db);
    // A trace's estimate is too low, and the run's own figure holds at any moment.
    let is_overloaded =
        is_overload(steady, room) || strain.is_steady_overload() && strain.is_as(run.ended);
    if is_overloaded || db.errors >= 0.5 {
        return None;
    }
    let mut starts = [trouble.from, strain.onset].into_iter();
    let from = starts.find(|&from| stayed_busy(case, from, steady, room))?;
    let calm = run.ended - from.max(last_disturbance(case));
    if !has_had_time(case, strain, calm, room) {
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
            clock(from),
            duration(calm),
            number(steady),
            count(room),
            percent(waste(case)),
        ),
        advice,
        settings,
    })
}

/// Whether the pool was nearly full all the time from `from` on. Trouble at both ends of a stretch
/// may be two waves with calm between.
fn stayed_busy(case: &Case<'_>, from: Instant, steady: f64, room: f64) -> bool {
    let (ended, warmup) = (case.run.ended, case.scenario.warmup);
    let is_unbroken =
        (case.run.evidence.worst_saturation).is_some_and(|it| it.from <= from && it.to >= ended);
    let busy = case.run.figure(Metric::MeanConnections) * case.run.seconds_after(warmup);
    let before = steady * (from.since_start() - warmup).seconds();
    let is_shedding = case.run.figure(Metric::Failed) > 0.0
        && busy - before >= 0.9 * room * (ended - from).seconds();
    is_unbroken || is_shedding
}

/// When the last event ended.
fn last_disturbance(case: &Case<'_>) -> Instant {
    let (scenario, ended) = (case.scenario, case.run.ended);
    let events = scenario
        .events
        .iter()
        .filter_map(|event| Some(event.schedule().last_before(ended)? + event.over));
    let changes = scenario.phases().map(|(at, _)| at).filter(|&at| at < ended);
    events.chain(changes).max().unwrap_or(Instant::START)
}

/// A run may simply end while a wave is being worked off. It is stuck if there was time to load
/// every key twice, or if most of the work is wasted and the backlog is not shrinking.
fn has_had_time(case: &Case<'_>, strain: &Strain<'_>, calm: Span, room: f64) -> bool {
    let is_growing = case.run.evidence.peak_at >= case.run.ended - calm.scaled(0.25);
    let is_futile = waste(case) >= 0.5 && (is_growing || case.run.evidence.abandoned_loads > 0);
    let could_be_done = calm.seconds() >= 2.0 * strain.work(None) / room;
    let is_draining = !is_growing && case.run.figure(Metric::Failed) == 0.0;
    calm.seconds() >= (20.0 * strain.query_time()).max(5.0)
        && !is_draining
        && (could_be_done || is_futile)
}

fn waste(case: &Case<'_>) -> f64 {
    let abandoned = case.run.evidence.abandoned_loads as f64;
    let abandoned = abandoned / case.run.figure(Metric::DbQueries).max(1.0);
    abandoned.max(case.duplicate_share()).min(1.0)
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
