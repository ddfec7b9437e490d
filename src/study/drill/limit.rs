//! What gave way in a drill that did not hold.

use crate::fact::Failure;
use crate::metrics::{Metric, Run, Waits};
use crate::study::Variant;
use crate::time::{Instant, Span};

/// The part of the system that ran out first, or else the metric of the check that failed.
pub(super) fn limit(variant: &Variant) -> Option<&'static str> {
    let broken = variant.outcome.checks.iter().find(|it| !it.passed());
    let run = broken.map_or(variant.worst_run().1, |check| {
        let mut runs = variant.outcome.trials.iter().zip(&variant.runs);
        let worst = runs.find(|(trial, _)| trial.run == check.worst.run);
        worst.expect("a check's worst run is among them").1
    });
    let cores = variant
        .scenario
        .initial
        .db
        .cores
        .map_or(f64::INFINITY, f64::from);
    let shares_cores = run.figure(Metric::PeakConnections) > cores;
    let database = if shares_cores { "cores" } else { "pool" };
    let metric = broken.map(|it| it.metric);
    let part = match metric {
        Some(Metric::PeakBacklog) => first_to_fill(run, database, true).or(Some("workers")),
        Some(Metric::PeakQueue | Metric::SaturatedS | Metric::LongestSaturationS) => Some(database),
        _ if metric.is_some_and(|it| !is_felt_by_users(it)) => None,
        _ => commonest_refusal(run, database)
            .or(first_to_fill(run, database, true))
            .or(first_to_fill(run, database, false))
            .or(shares_cores.then_some("cores")),
    };
    part.or(metric.map(Metric::name))
}

fn is_felt_by_users(metric: Metric) -> bool {
    use Metric::*;
    matches!(
        metric,
        Failed
            | Pending
            | ErrorRatio
            | WorstErrorRatio
            | Rejected
            | Retries
            | RecoveryS
            | LatencyP50Ms
            | LatencyP99Ms
            | LatencyP999Ms
            | LatencyMaxMs
            | WorstLatencyP99Ms
    )
}

/// What turned most of the failed attempts away, unless they failed by waiting.
fn commonest_refusal(run: &Run, database: &'static str) -> Option<&'static str> {
    let kinds = run.groups.iter().flat_map(|it| &it.activity.failures.0);
    let kinds = kinds.filter(|it| it.1 > 0 && run.figure(Metric::Failed) > 0.0);
    let commonest = kinds.max_by_key(|it| run.failures(it.0) as u64)?.0;
    match commonest {
        Failure::QueryError => Some("query_errors"),
        Failure::NoConnection => Some(database),
        Failure::ServerFull => Some("max_connections"),
        Failure::BreakerOpen => Some("breaker"),
        Failure::NoInstance => Some("instances"),
        Failure::LookupFailed | Failure::LateInLookup => Some("shard"),
        Failure::BacklogFull => first_to_fill(run, database, true).or(Some("workers")),
        _ => None,
    }
}

/// The first to have a queue that lasted a second, if it `must_last`; or else the one that had a queue most
/// of the time.
fn first_to_fill(run: &Run, database: &'static str, must_last: bool) -> Option<&'static str> {
    let evidence = &run.evidence;
    let parts = [
        ("shard", evidence.shards),
        (database, evidence.pool),
        ("workers", evidence.workers),
    ];
    let filled = |waits: &Waits| waits.trouble.is_some() || !must_last && waits.count > 0;
    let onset = |waits: &Waits| waits.trouble.map_or(Instant::NEVER, |it| it.from);
    let parts = parts.into_iter().filter(|(_, waits)| filled(waits));
    let first = parts.min_by_key(|(_, waits)| (onset(waits), Span::ZERO - waits.total));
    first.map(|(name, _)| name)
}
