//! One group's streams, and the span that each is in.

use std::ops::Range;

use super::ledger::{Ledger, Slept};
use super::recent::RecentSleep;
use crate::metrics::{Frame, Recorder};
use crate::scenario::{Level, Scenario};
use crate::sim::random::{Concern, Seed};
use crate::sim::traffic::{Heat, RateCurve};
use crate::time::{Instant, Span};

pub(super) struct Flock {
    pub front: Level,
    pub keys: u32,
    pub copies: u32,
    first_stream: u32,
    /// Of the requests that do not bypass the front layer.
    pub rate: RateCurve,
    /// A request that arrives later is still looking when the run ends, so it is no plain hit.
    pub last_answerable: Instant,
    pub lookup_time: Span,
    pub ledger: Ledger,
    /// By key: slept reads not yet drawn for a rule. Empty unless a rule counts reads.
    pub undrawn_reads: Vec<f64>,
    /// Only for a retry budget.
    pub recent: Option<RecentSleep>,
}

/// One stream. From `since` to `until` its requests are hits on a value read at `born`.
#[derive(Clone, Copy)]
pub(super) struct Sleeper {
    pub since: Instant,
    pub until: Instant,
    pub born: Instant,
    /// Of the group's rate.
    pub share: f32,
    pub mark: Mark,
}

impl Sleeper {
    pub fn new(share: f64) -> Self {
        Self {
            since: Instant::START,
            until: Instant::START,
            born: Instant::START,
            share: share as f32,
            mark: Mark::default(),
        }
    }
}

/// Two facts about the present span, and a count of spans that voids the wake-ups of earlier ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u32);

impl Mark {
    pub const OUTDATED: u32 = 1;
    /// The wake-up is a read that XFetch has chosen.
    pub const STRUCK: u32 = 2;

    pub fn span(self) -> u32 {
        self.0 >> 2
    }

    pub fn next(self, outdated: bool, struck: bool) -> Self {
        Self(
            (self.span() + 1) << 2
                | (u32::from(outdated) * Self::OUTDATED)
                | (u32::from(struck) * Self::STRUCK),
        )
    }

    pub fn add(&mut self, fact: u32) {
        self.0 |= fact;
    }

    pub fn has(self, fact: u32) -> bool {
        self.0 & fact != 0
    }
}

impl Flock {
    /// `None` for a group with no layer.
    pub fn new(
        scenario: &Scenario,
        index: usize,
        first_stream: u32,
        heat: &Heat<'_>,
        frame: Frame,
        seed: Seed,
    ) -> Option<Self> {
        let group = &scenario.groups()[index];
        let (front, layer) = group.path().next()?;
        let keys = group.traffic.keys;
        let counted_keys = if heat.counts_reads() { keys } else { 0 };
        let rate = RateCurve::of(scenario, index, |group| 1.0 - group.front_bypass());
        Some(Self {
            front,
            keys,
            copies: scenario.storage(front)?.copies,
            first_stream,
            last_answerable: frame.end - layer.latency,
            lookup_time: layer.latency,
            ledger: Ledger::new(index, group, &rate, frame, seed),
            undrawn_reads: vec![0.0; counted_keys as usize],
            recent: (scenario.app.retry_budget)
                .map(|_| RecentSleep::new(seed.rng(Concern::Retries))),
            rate,
        })
    }

    #[inline]
    pub fn streams_of(&self, rank: u32) -> Range<u32> {
        let first = self.first_stream + rank * self.copies;
        first..first + self.copies
    }

    #[inline]
    pub fn rank_and_copy(&self, stream: u32) -> (u32, u32) {
        let position = stream - self.first_stream;
        (position / self.copies, position % self.copies)
    }

    /// Enters the hits of one of a key's streams, up to `time`, in the ledger.
    #[inline(always)]
    pub fn settle(
        &mut self,
        sleeper: &mut Sleeper,
        rank: u32,
        time: Instant,
        recorder: &mut Recorder,
    ) {
        let slept = Slept {
            from: sleeper.since,
            to: sleeper.until.min(time),
            share: sleeper.share.into(),
            born: sleeper.born,
            outdated: sleeper.mark.has(Mark::OUTDATED),
        };
        sleeper.since = sleeper.since.max(time);
        if slept.from < slept.to {
            self.ledger.enter(slept, &self.rate, recorder);
            if !self.undrawn_reads.is_empty() {
                self.undrawn_reads[rank as usize] +=
                    slept.share * self.rate.mass(slept.from, slept.to);
            }
        }
    }
}
