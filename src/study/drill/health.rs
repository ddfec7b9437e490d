//! How a system stands as a run ends, read from the run's timeline.

use crate::metrics::{Incident, QUERIES_PER_CORE, Run, Status, Stretch, TimelineRow};
use crate::scenario::Scenario;
use crate::study::short::{is_saturated, open_spell};
use crate::time::{Instant, Span};

/// A system is well if it has been for this long.
pub(super) const CALM: Span = Span::from_secs(10);
/// However few the servers, so many may wait for them by chance.
const CHANCE_QUEUE: u64 = 10;
/// A system that fails a greater share of its requests is not well, even if it always has.
const MOST_USUAL_FAILURES: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Health {
    Well,
    /// Its queues shrink steadily, and at that pace are gone after this long.
    Draining(Span),
    /// It is still working off what the fault left, so how it goes on cannot be seen yet.
    CatchingUp,
    /// Its queues grow more slowly than they did.
    Easing,
    Unwell,
    /// The steady load does not fit, or the backlog broke its limit.
    Hopeless,
}

/// `run` has its detail, and its fault was over at `fault_ends`.
pub(super) fn health(scenario: &Scenario, run: &Run, fault_ends: Instant) -> Health {
    if run.status == Status::Overloaded
        || is_saturated(scenario, run) && !scenario.has_only_clients()
    {
        Health::Hopeless
    } else if is_well(scenario, run, fault_ends) {
        Health::Well
    } else {
        match trend(run, fault_ends) {
            Health::Easing | Health::Unwell if is_catching_up(run, fault_ends) => {
                Health::CatchingUp
            }
            trend => trend,
        }
    }
}

/// Failures are stray or as usual, and no queue is standing. A busy system has short ones all the time.
fn is_well(scenario: &Scenario, run: &Run, fault_ends: Instant) -> bool {
    let from = run.ended - CALM;
    let is_over = |trouble: Option<Stretch>| trouble.is_none_or(|it| it.to < from);
    let cores = scenario.phase_at(run.ended).db.cores;
    let swamped = cores.map_or(u64::MAX, |it| u64::from(it) * u64::from(QUERIES_PER_CORE));
    let keeps_up = |row: &TimelineRow| {
        row.queue_max <= row.connections_max.max(CHANCE_QUEUE)
            && row.backlog_max <= row.workers_max.max(CHANCE_QUEUE)
            && row.connections_max <= swamped
    };
    let is_locked = open_spell(run)
        .is_some_and(|spell| (spell.activity.iter()).any(|it| it.count(Incident::Stuck) > 0.0));
    (is_over(run.evidence.outage) || fails_as_usual(scenario, run, fault_ends))
        && is_over(run.evidence.shards.trouble)
        && !is_locked
        && (scenario.has_only_clients() || rows(run, from, run.ended).iter().any(keeps_up))
}

/// Whether few requests have failed lately, and hardly more than did in the warm-up, before any fault.
fn fails_as_usual(scenario: &Scenario, run: &Run, fault_ends: Instant) -> bool {
    let share = |from, to| {
        let sum =
            |of: fn(&TimelineRow) -> u64| rows(run, from, to).iter().map(of).sum::<u64>() as f64;
        sum(|it| it.failed) / sum(|it| it.requests).max(1.0)
    };
    // The requests of its last moments may have met the fault.
    let calm_until = Instant::START + scenario.warmup
        - scenario.app.timeout.unwrap_or_default().max(Span::SECOND);
    let lately = share(run.ended - (run.ended - fault_ends).scaled(0.5), run.ended);
    calm_until > Instant::START
        && lately <= MOST_USUAL_FAILURES.min(2.0 * share(Instant::START, calm_until))
        && share(run.ended - CALM, run.ended) <= MOST_USUAL_FAILURES
}

/// The loads that refill a cache wait behind all that the fault left in the queue. A line at a shard is not in
/// the timeline, but it is shrinking if it was longest long ago, and nothing turns lookups away or holds them back.
fn is_catching_up(run: &Run, fault_ends: Instant) -> bool {
    let aftermath = rows(run, fault_ends, run.ended);
    let served: u64 = aftermath.iter().map(TimelineRow::db_queries).sum();
    let halfway = fault_ends + (run.ended - fault_ends).scaled(0.5);
    let is_unchecked = rows(run, halfway, run.ended)
        .iter()
        .all(|it| it.failed + it.backlog_max == 0);
    let jam = open_spell(run)
        .map(|it| it.jam)
        .filter(|it| it.0.lookups > 0);
    let is_jammed = run
        .evidence
        .shards
        .trouble
        .is_some_and(|it| it.to >= run.ended - CALM);
    served < 3 * aftermath[0].queue_max
        || is_jammed && is_unchecked && jam.is_some_and(|it| it.1 < halfway)
}

/// By how much was waiting around the aftermath's last two quarters. It drains if that fell in both, beyond
/// chance, and the fall is not levelling off.
fn trend(run: &Run, fault_ends: Instant) -> Health {
    let quarter = (run.ended - fault_ends).scaled(0.25);
    let [first, middle, last] = [2.0, 1.0, 0.0].map(|quarters| {
        let to = run.ended - quarter.scaled(quarters);
        let rows = rows(run, to - quarter.scaled(0.2), to);
        let waiting = rows.iter().map(|it| it.demand_max + it.backlog_max);
        waiting.sum::<u64>() as f64 / rows.len().max(1) as f64
    });
    let (earlier, later) = (first - middle, middle - last);
    // A queue strays by the root of its length if something bounds it, and never by more than its arrivals do.
    let arrivals = rows(run, run.ended - quarter, run.ended)
        .iter()
        .map(|it| it.requests);
    let chance = first.min(arrivals.sum::<u64>() as f64).sqrt();
    let is_steady = earlier.min(later) > 2.0 * chance && later + chance >= 0.7 * earlier;
    if is_steady {
        Health::Draining(quarter.scaled(last / later))
    } else if later - earlier > 3.0 * chance + 0.05 * earlier.abs() {
        Health::Easing
    } else {
        Health::Unwell
    }
}

/// Those that overlap the stretch.
fn rows(run: &Run, from: Instant, to: Instant) -> &[TimelineRow] {
    let detail = run.detail.as_ref().expect("a drill's runs have detail");
    let row = |at: Instant| (at.nanos().max(0) / detail.interval.nanos()) as usize;
    let last = row(to - Span::from_nanos(1)).min(detail.timeline.len() - 1);
    &detail.timeline[row(from).min(last)..=last]
}
