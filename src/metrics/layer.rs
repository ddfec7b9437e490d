//! A layer's own figures: entries, expiries and evictions.

use super::{Metric, Metrics, PerSecond};
use crate::fact::{Change, Reason};
use crate::time::Instant;

#[derive(Debug, Default)]
pub(super) struct LayerMeter {
    entries: u64,
    peak_entries: u64,
    pub fills: u64,
    evictions: u64,
    pub fresh_evictions: u64,
    expiry_rate: PerSecond,
}

impl LayerMeter {
    #[inline(always)]
    pub fn change(&mut self, change: Change, now: Instant, measured_from: Instant) {
        let counts = now >= measured_from;
        match change {
            Change::Stored { is_new, .. } => {
                self.entries += u64::from(is_new);
                self.fills += u64::from(counts);
            }
            Change::Expired if counts => self.expiry_rate.add(now, 1),
            Change::Removed { reason, was_fresh } => {
                // The count only falls here, so this is where it peaks.
                if now > measured_from {
                    self.peak_entries = self.peak_entries.max(self.entries);
                }
                self.entries -= 1;
                let is_eviction = counts && reason == Reason::Evicted;
                self.evictions += u64::from(is_eviction);
                self.fresh_evictions += u64::from(is_eviction && was_fresh);
            }
            _ => {}
        }
    }

    pub fn finish(&self, metrics: &mut Metrics) {
        metrics[Metric::PeakExpiriesPerS] = Some(self.expiry_rate.peak as f64);
        metrics[Metric::PeakEntries] = Some(self.peak_entries.max(self.entries) as f64);
        metrics[Metric::Evictions] = Some(self.evictions as f64);
    }
}
