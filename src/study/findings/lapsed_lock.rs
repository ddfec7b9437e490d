//! A lock that ends, or waiters that give up, before the load does.

use super::{Case, Finding};
use crate::metrics::Metric;
use crate::scenario::Scope;
use crate::study::layers::layers;
use crate::study::remedy;
use crate::text::{counted, duration};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let locks = || layers(case.scenario).filter_map(|it| it.layer.coalesce);
    let takeovers = case.run.evidence.lock_takeovers as f64;
    let is_many = |loads: f64| loads > 0.0 && loads >= 0.02 * case.run.figure(Metric::DbQueries);
    let event = if is_many(takeovers) {
        let lease = locks().filter_map(|it| it.lock.ttl).min()?;
        let loads = counted(takeovers, "load");
        format!(
            "{loads} took over a lock of {} from a load still under way",
            duration(lease)
        )
    } else {
        // Under one lock for the fleet, only a waiter that gives up can repeat a load.
        let repeats = case.run.figure(Metric::DbDuplicates) - takeovers;
        let impatient = locks().filter(|it| it.scope == Scope::Fleet && !it.lock.then_fail);
        let wait = impatient.filter_map(|it| it.lock.wait).min();
        let wait = wait.filter(|wait| is_many(repeats) && wait.seconds() < load_time(case))?;
        let waiters = counted(repeats, "waiter");
        format!(
            "{waiters} gave up after {} and loaded the key again",
            duration(wait)
        )
    };
    Some(Finding {
        kind: "lapsed_lock",
        title: "a lock that lapses before its load ends",
        run: case.number,
        evidence: format!(
            "{event}. Loads took up to about {}.",
            duration(Span::from_seconds(load_time(case)))
        ),
        advice: "The lock must outlast the slowest load, with its wait for a connection."
            .to_owned(),
        settings: remedy::longer_lock(case.scenario, load_time(case)),
    })
}

/// The slowest load in seconds. Deadlines and stale answers keep it out of the latency, so the
/// backlog and the lapsed lock itself are read too.
fn load_time(case: &Case<'_>) -> f64 {
    let groups = case
        .scenario
        .distinct_phases()
        .flat_map(|phase| &phase.groups);
    let queries = groups.map(|group| group.query_time.mean_seconds());
    let backlog = case
        .strain
        .as_ref()
        .map(|it| it.demand / it.limit * it.query_time());
    let leases = layers(case.scenario).filter_map(|it| it.layer.coalesce?.lock.ttl);
    let lease = leases
        .min()
        .filter(|_| case.run.evidence.lock_takeovers > 0);
    let times = queries.chain(backlog).chain(lease.map(Span::seconds));
    times.fold(case.run.figure(Metric::LatencyMaxMs) / 1e3, f64::max)
}
