//! What a run shows that a reader of its results should be told.

use super::short::{is_saturated, open_spell};
use crate::metrics::{Bottleneck, Incident, Metric, Run, Unplayed};
use crate::scenario::Scenario;
use crate::text::{clock, counted, number, percent, printable};
use crate::time::Span;

/// A sentence for each warning that only the run can raise, beside [`Scenario::warnings`].
pub(crate) fn of_run(scenario: &Scenario, run: &Run) -> Vec<String> {
    let short = run.unplayed.as_ref().map(|Unplayed { cause, needs }| {
        format!(
            "the run ends at {}, {cause}, so its status is `short`: it needs a `duration` above \
             {needs}, or `allow_short = true`",
            scenario.duration
        )
    });
    let all = [
        short,
        hidden_by_warm_up(scenario, run),
        saturated(scenario, run),
        unanswered(run),
    ];
    all.into_iter().flatten().collect()
}

fn saturated(scenario: &Scenario, run: &Run) -> Option<String> {
    let ((load, limits), phase) = (run.evidence.forecast.tightest, scenario.phase_at(run.ended));
    let (what, unit, setting) = match limits.of {
        Bottleneck::Pool(index) => {
            let owner = phase.pools[index]
                .owner
                .map(|it| phase.groups[it].path_to("db.pool"));
            ("pool", "connection", owner.unwrap_or("db.pool".to_owned()))
        }
        _ if limits.capacity < phase.usable_connections() as f64 => {
            ("database", "core", "db.cores".to_owned())
        }
        _ if limits.capacity < phase.connections() as f64 => {
            ("database", "connection", "db.max_connections".to_owned())
        }
        _ => ("pool", "connection", "db.pool".to_owned()),
    };
    let [queries, needed, allowed] =
        [load.queries_per_s, load.connections, limits.capacity].map(number);
    let plural = if needed == "1" { "" } else { "s" };
    is_saturated(scenario, run).then(|| {
        format!(
            "the steady load alone saturates the {what}: about {queries} queries/s need {needed} \
             {unit}{plural}, and `{}` allows {allowed}",
            printable(&setting)
        )
    })
}

/// They count as neither successes nor failures, so a check on failures would pass.
fn unanswered(run: &Run) -> Option<String> {
    let (pending, requests) = (run.figure(Metric::Pending), run.figure(Metric::Requests));
    let is_elsewhere = open_spell(run)
        .is_some_and(|it| !it.is_strain && it.stretch.length() >= Span::from_secs(5));
    (is_elsewhere && pending >= (0.05 * requests).max(20.0)).then(|| {
        format!(
            "{} ({}) are still waiting as the run ends, and `failed` does not count them: set `app.timeout`, or check `pending`",
            counted(pending, "request"),
            percent(pending / requests)
        )
    })
}

fn hidden_by_warm_up(scenario: &Scenario, run: &Run) -> Option<String> {
    let is_worse = |hidden: f64, metric| hidden > 1.5 * run.figure(metric) + 10.0;
    let (peak, at) = run.evidence.warm_up_peak;
    let (queue, demand) = (peak.queue, f64::from(peak.demand()));
    let limit = scenario.strain_limit(scenario.phase_at(at));
    let failures = run
        .groups
        .iter()
        .map(|it| it.activity.count(Incident::FailedRequest));
    let failed = failures.sum::<f64>() - run.figure(Metric::Failed);
    let worst = if is_worse(queue.into(), Metric::PeakQueue) {
        format!("{} waited at {}", counted(queue.into(), "load"), clock(at))
    } else if let (backlog, at) = run.evidence.warm_up_backlog
        && is_worse(backlog.into(), Metric::PeakBacklog)
    {
        format!(
            "{} waited for a worker at {}",
            counted(backlog.into(), "attempt"),
            clock(at)
        )
    } else if demand > limit && is_worse(demand, Metric::PeakDemand) {
        format!(
            "{} were under way at {}",
            counted(demand, "load"),
            clock(at)
        )
    } else if is_worse(failed, Metric::Failed) {
        format!("{} failed", counted(failed, "request"))
    } else {
        return None;
    };
    Some(format!(
        "the `warmup` of {} covers the worst moment, when {worst}; no metric or check sees that",
        scenario.warmup
    ))
}
