//! Whether the database was strained, and from when.

use crate::metrics::{Metric, Run};
use crate::scenario::Scenario;
use crate::time::Instant;

/// When the worst strain began, if loads waited, were turned away or slowed one another badly.
pub(super) fn onset_of_strain(scenario: &Scenario, run: &Run) -> Option<Instant> {
    let (evidence, demand) = (&run.evidence, run.figure(Metric::PeakDemand));
    let db = &scenario.phase_at(evidence.peak_at).db;
    let is_full = demand >= f64::from(db.pool).min(limit(scenario, evidence.peak_at));
    let turns_away = db.queue.is_some() || db.wait_timeout.is_some();
    let is_slowed = db.cores.is_some_and(|cores| {
        demand > f64::from(cores) * if evidence.timeouts > 0 { 1.0 } else { 4.0 }
    });
    let is_harmed = is_slowed || is_full && turns_away && run.figure(Metric::Failed) > 0.0;
    let saturation = evidence.worst_saturation.map(|stretch| stretch.from);
    saturation.or(is_harmed.then_some(evidence.peak_at))
}

/// Whether a mean of `loads` at once leaves no room to work off a backlog.
pub(super) fn is_overload(loads: f64, limit: f64) -> bool {
    loads >= 0.95 * limit
}

/// The loads that can run at full speed.
pub(super) fn limit(scenario: &Scenario, at: Instant) -> f64 {
    let db = &scenario.phase_at(at).db;
    let cores = db.cores.map_or(u64::MAX, u64::from);
    db.connections(&scenario.app).min(cores) as f64
}
