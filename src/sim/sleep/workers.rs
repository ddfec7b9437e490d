//! An estimate of the workers that slept hits hold.

use super::Sleep;
use crate::sim::random::{Draw, poisson_peak};
use crate::time::{Instant, Span};

/// An estimate lasts a second, or this share of the time so far.
const ESTIMATE_LASTS: f64 = 1e-3;
const LATEST_WEIGHT: f64 = 0.25;

impl Sleep {
    /// What slept requests will add to the most workers at once, and for how long that stands. `None`
    /// if they never hold one. The other requests hold `busy` now.
    pub fn estimate_workers(&mut self, busy: u32, now: Instant) -> Option<(u32, Span)> {
        let lasts = now.since_start().scaled(ESTIMATE_LASTS).max(Span::SECOND);
        let (mut mean, mut arrivals, mut can_hold) = (0.0, 0.0, self.stepping.is_some());
        for group in self.groups.iter().flatten() {
            let (whole, work) = group.holds_worker();
            can_hold |= whole > Span::ZERO;
            if whole > Span::ZERO && !(group.plain.is_some() && self.is_stepping()) {
                let (rate, share) = (group.slept.arrivals.at(now), group.count.share());
                // One that is to miss is seen only once it has done its work.
                mean += rate * (share * whole.seconds() + (1.0 - share) * work.seconds()).max(0.0);
                arrivals += rate * lasts.seconds();
            }
        }
        // The two kinds seldom peak together, so what counts is how much the peak of their sum rises.
        self.usually_busy += (f64::from(busy) - self.usually_busy) * LATEST_WEIGHT;
        let looks = arrivals / self.estimate_rng.exponential();
        let [all, others] = [mean + self.usually_busy, self.usually_busy].map(|part| {
            let looks = looks * part / (mean + self.usually_busy);
            if looks >= 1.0 {
                poisson_peak(part, looks) + 1
            } else {
                part as u32
            }
        });
        can_hold.then_some((all.saturating_sub(others), lasts))
    }
}
