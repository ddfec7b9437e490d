//! An estimate of the workers that slept hits hold.

use super::Sleep;
use crate::fact::SleptWorkers;
use crate::sim::random::{Draw, poisson_peak};
use crate::time::{Instant, Span};

/// An estimate lasts a second, or this share of the time so far.
const ESTIMATE_LASTS: f64 = 1e-3;
const LATEST_WEIGHT: f64 = 0.25;

impl Sleep {
    /// With the time that it stands for. `None` if slept hits never hold a worker. The other requests hold
    /// `busy` now, and so many slept hits have lately been `waiting` at once for an expiry cycle.
    pub fn estimate_workers(
        &mut self,
        busy: u32,
        waiting: u32,
        now: Instant,
    ) -> Option<(SleptWorkers, Span)> {
        let lasts = now.since_start().scaled(ESTIMATE_LASTS).max(Span::SECOND);
        let (mut mean, mut arrivals, mut can_hold) = (0.0, 0.0, self.stepping.is_some());
        for group in self.groups.iter().flatten() {
            let (mut whole, work) = group.holds_worker();
            can_hold |= whole > Span::ZERO || group.at_shards.is_some();
            if let Some(locals) = &group.locals {
                whole =
                    whole - (group.lookup_time - locals.latency).scaled(locals.sample.local_share);
            }
            if whole > Span::ZERO && !(group.plain.is_some() && self.is_stepping()) {
                let (rate, share) = (group.slept.arrivals.at(now), group.count.share());
                // One that is to miss is seen only once it has done its work.
                mean += rate * (share * whole.seconds() + (1.0 - share) * work.seconds()).max(0.0);
                arrivals += rate * lasts.seconds();
            }
        }
        // The others add to the chance peaks too, but they may hold steady, so for no more than these do.
        self.usually_busy += (f64::from(busy) - self.usually_busy) * LATEST_WEIGHT;
        let others = self.usually_busy.min(busy.into());
        let (varying, looks) = (others.min(mean), arrivals / self.estimate_rng.exponential());
        let peak = match mean > 0.0 && looks >= 1.0 {
            true => poisson_peak(mean + varying, looks) + 1 + (others - varying) as u32,
            false => 0,
        };
        let peak = peak.max(waiting + (mean + others) as u32 * u32::from(waiting > 0));
        can_hold.then_some((
            SleptWorkers {
                mean: mean.round() as u32,
                peak,
            },
            lasts,
        ))
    }
}
