//! Tells an outage from stray failures, among the requests that were no hits.

use super::Stretch;
use crate::time::{Instant, Span};

/// A failure adds this to the score, and a success takes one away. So the score climbs only while
/// more than one in eleven fails.
const FAILURE: u32 = 10;
/// Where one in twenty fails at random, a score this high takes some 100,000 failures.
const OUTAGE: u32 = 10 * FAILURE;

#[derive(Default)]
pub(super) struct Outages {
    score: u32,
    /// The failures since the score was last zero.
    cluster: Option<(Stretch, u64)>,
    largest_cluster: Option<(Stretch, u64)>,
    failures: u64,
    sure: Option<Stretch>,
}

impl Outages {
    #[inline]
    pub fn succeeded(&mut self) {
        self.score = self.score.saturating_sub(1);
    }

    /// Tells whether this failure is part of an outage.
    pub fn failed(&mut self, now: Instant) -> bool {
        // One load has failed all who waited for it.
        if self.cluster.is_some_and(|(stretch, _)| stretch.to == now) {
            return self.score == OUTAGE;
        }
        let earlier = self.cluster.filter(|_| self.score > 0);
        let stretch = Stretch::at(now).joined(earlier.map(|(stretch, _)| stretch));
        let count = earlier.map_or(1, |(_, count)| count + 1);
        self.cluster = Some((stretch, count));
        if self.largest_cluster.is_none_or(|(_, most)| count > most) {
            self.largest_cluster = self.cluster;
        }
        self.failures += 1;
        // The cap lets the score fall soon after an outage, however long that was.
        self.score = (self.score + FAILURE).min(OUTAGE);
        if self.score == OUTAGE && stretch.length() >= Span::SECOND {
            self.sure = Some(stretch.joined(self.sure));
        }
        self.score == OUTAGE
    }

    /// From the first outage to the last. A few failures together are one if the run has few others.
    pub fn stretch(&self) -> Option<Stretch> {
        let stands_out = |&(_, count): &(Stretch, u64)| count > 1 && 2 * count >= self.failures;
        let few = self.largest_cluster.filter(stands_out);
        self.sure.or(few.map(|(stretch, _)| stretch))
    }
}
