//! A remedy that moves the expiries may only happen to miss a fault. So it is also judged with the
//! fault at its own worst moments.

use super::{Candidate, Finding, Variant};
use crate::scenario::Override;
use crate::time::{Instant, Span};

/// The scenario of `remedied` with the faults that the `findings` blame at other times. The run is as much
/// longer as they are later.
pub(super) fn other_timings(findings: &[Finding], remedied: &Variant) -> Vec<Candidate> {
    let (scenario, (_, run)) = (&remedied.scenario, remedied.worst_run());
    let mut faults = Vec::from_iter(
        findings
            .iter()
            .filter_map(|it| Some((it.event?, scenario.fault_at(it.event?)?))),
    );
    // One that is there from the start has no other time.
    faults.retain(|&(_, at)| at > Instant::START);
    faults.sort_unstable();
    faults.dedup();
    let Some(first) = faults.iter().map(|&(_, at)| at).min() else {
        return Vec::new();
    };
    // The run is the same until the fault, so one just before its busiest moment meets those loads.
    let lead = scenario
        .groups()
        .iter()
        .map(|it| it.query_time.mean_seconds())
        .fold(0.0, f64::max);
    let onto_peak = (run.evidence.peak_at - Span::from_seconds(lead)).max(Instant::START) - first;
    let shifts = [onto_peak, onto_peak.scaled(0.5)]
        .into_iter()
        .filter(|it| it.seconds().abs() > 2.0 * lead);
    let timings = shifts.filter_map(|shift| {
        let moved = faults.iter().map(|&(id, at)| {
            Override::of_event(scenario.event_name(id), "at", (at + shift).since_start())
        });
        let longer = Override::proposed("duration", scenario.duration + shift.max(Span::ZERO));
        let settings: Option<Vec<_>> = moved.chain([longer]).collect();
        Some(Candidate {
            label: remedied.label.clone(),
            scenario: scenario.with(&settings?)?,
            replay: remedied.replay.clone(),
        })
    });
    timings.collect()
}
