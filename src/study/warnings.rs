//! What a run shows that a reader of its results should be told.

use super::short::is_saturated;
use crate::metrics::{Incident, Metric, Run, Unplayed};
use crate::scenario::Scenario;
use crate::text::{clock, counted, number};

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
    ];
    all.into_iter().flatten().collect()
}

fn saturated(scenario: &Scenario, run: &Run) -> Option<String> {
    let (load, phase) = (run.evidence.forecast.least, scenario.phase_at(run.ended));
    let capacity = scenario.capacity(phase);
    let (what, units, setting) = match capacity < phase.connections() as f64 {
        true if capacity == phase.usable_connections() as f64 => {
            ("database", "connections", "db.max_connections")
        }
        true => ("database", "cores", "db.cores"),
        false => ("pool", "connections", "db.pool"),
    };
    let [queries, needed, allowed] = [load.queries_per_s, load.connections, capacity].map(number);
    is_saturated(scenario, run).then(|| {
        format!(
            "the steady load alone saturates the {what}: about {queries} queries/s need {needed} \
             {units}, and `{setting}` allows {allowed}"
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
