//! One group's streams, and what each is doing.

use std::ops::Range;

use super::count::SleptCount;
use super::ledger::{Ledger, SleptSpan};
use crate::fact::{Caller, Fact, Level, Observer, SleptHits};
use crate::metrics::Frame;
use crate::scenario::Scenario;
use crate::sim::random::Seed;
use crate::sim::traffic::{Heat, RateCurve};
use crate::time::{Instant, Span};

pub(super) struct SleepingGroup {
    index: usize,
    frame: Frame,
    pub front: Level,
    pub keys: u32,
    pub copies: u32,
    first_stream: u32,
    /// Of the requests that do not bypass the front layer.
    pub rate: RateCurve,
    /// A request that arrives later is still looking when the run ends.
    pub last_answerable: Instant,
    pub lookup_time: Span,
    pub count: SleptCount,
    measured_hits: u64,
    ledger: Ledger,
    /// By key: slept reads not yet drawn for a rule. Empty unless a rule counts reads.
    pub undrawn_reads: Vec<f64>,
}

/// The requests for one key that reach one copy of the front layer. It is kept to 24 bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Stream {
    /// If it is asleep: since when, and on a value of what date.
    pub since: Instant,
    pub born: Instant,
    /// Of the group's rate.
    pub share: f32,
    /// Counts changes of state, each of which voids the wake-ups before it.
    pub span: u16,
    pub state: StreamState,
    pub outdated: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum StreamState {
    /// Awake, with no request drawn yet.
    #[default]
    Undrawn,
    /// Its wake-up is its next request.
    Awake,
    /// Its wake-up, if it has one, is the moment that XFetch becomes too likely to sleep through.
    Asleep,
    /// Its wake-up is a read that XFetch has chosen.
    AsleepUntilChosen,
}

impl Stream {
    #[inline]
    pub fn is_asleep(&self) -> bool {
        matches!(
            self.state,
            StreamState::Asleep | StreamState::AsleepUntilChosen
        )
    }
}

impl SleepingGroup {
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
        let most_hits = rate.mass(frame.measured_from, frame.end);
        Some(Self {
            index,
            frame,
            front,
            keys,
            copies: scenario.storage(front)?.copies,
            first_stream,
            last_answerable: frame.end - layer.latency,
            lookup_time: layer.latency,
            count: SleptCount::new(scenario.app.retry_budget.is_some(), seed),
            measured_hits: 0,
            ledger: Ledger::new(index, group.traffic.stale_budget, most_hits, seed),
            undrawn_reads: vec![0.0; counted_keys as usize],
            rate,
        })
    }

    #[inline]
    pub fn streams_of(&self, rank: u32) -> Range<usize> {
        let first = (self.first_stream + rank * self.copies) as usize;
        first..first + self.copies as usize
    }

    #[inline]
    pub fn rank_and_copy(&self, stream: u32) -> (u32, u32) {
        let position = stream - self.first_stream;
        (position / self.copies, position % self.copies)
    }

    /// Enters the hits that one of a key's streams has slept through `until` in the ledger.
    #[inline(always)]
    pub fn settle(
        &mut self,
        stream: &mut Stream,
        rank: u32,
        until: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        if !stream.is_asleep() || until <= stream.since {
            return;
        }
        let since = std::mem::replace(&mut stream.since, until);
        let share = stream.share.into();
        if let Some(reads) = self.undrawn_reads.get_mut(rank as usize) {
            *reads += share * self.rate.mass(since, until);
        }
        let span = SleptSpan {
            from: since.max(self.frame.measured_from),
            to: until.min(self.last_answerable),
            share,
            born: stream.born - self.lookup_time,
            outdated: stream.outdated,
        };
        if span.from < span.to {
            self.ledger.enter(span, &self.rate, now, observer);
        }
    }

    /// Reports the requests that arrived from the last report until `now`.
    pub fn report(&mut self, arrived: Instant, now: Instant, observer: &mut impl Observer) {
        let (group, count) = (self.index, self.count.take(now, &self.rate));
        let (by, latency) = match arrived < self.last_answerable {
            true => (Some(self.front), self.lookup_time),
            false => (None, self.frame.end - now + (now - arrived).scaled(0.5)),
        };
        self.measured_hits += count * u64::from(by.is_some() && self.frame.counts(arrived));
        if count > 0 {
            let hits = SleptHits { count, by, latency };
            observer.observe(now, Fact::Slept(Caller { group, arrived }, hits));
        }
    }

    pub fn close(&mut self, now: Instant, observer: &mut impl Observer) {
        self.ledger.close(self.measured_hits, now, observer);
    }
}
