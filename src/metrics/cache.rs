//! A layer's own figures: entries, expiries and evictions.

use super::timeline::Rows;
use super::{Frame, PerSecond};
use crate::time::Instant;

/// Must be told of changes in time order.
#[derive(Debug)]
pub(crate) struct CacheMeter {
    frame: Frame,
    entries: u64,
    pub(super) peak_entries: u64,
    pub(super) fills: u64,
    pub(super) evictions: u64,
    pub(super) fresh_evictions: u64,
    pub(super) expiry_rate: PerSecond,
    pub(super) expiries: Rows<u64>,
}

impl CacheMeter {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            entries: 0,
            peak_entries: 0,
            fills: 0,
            evictions: 0,
            fresh_evictions: 0,
            expiry_rate: PerSecond::default(),
            expiries: frame.rows(),
        }
    }

    pub fn added(&mut self) {
        self.entries += 1;
    }

    /// The count only falls here, so this is where it peaks.
    pub fn removed(&mut self, time: Instant) {
        self.note_entries(time);
        self.entries -= 1;
    }

    pub(super) fn note_entries(&mut self, time: Instant) {
        if time > self.frame.measured_from {
            self.peak_entries = self.peak_entries.max(self.entries);
        }
    }

    pub fn filled(&mut self, time: Instant) {
        self.fills += u64::from(self.frame.counts(time));
    }

    pub fn expired(&mut self, time: Instant) {
        self.expiries[time] += 1;
        if self.frame.counts(time) {
            self.expiry_rate.add(time, 1);
        }
    }

    pub fn evicted(&mut self, time: Instant, fresh: bool) {
        if self.frame.counts(time) {
            self.evictions += 1;
            self.fresh_evictions += u64::from(fresh);
        }
    }
}
