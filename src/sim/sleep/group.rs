//! One group's streams, and what each is doing.

use std::ops::Range;

use super::count::{SleptCount, units};
use super::hit_path::{HitPath, slept_on};
use super::ledger::{Ledger, SleptSpan};
use super::locals::{Locals, witness_share};
use super::pages::Pages;
use super::rate::SleptRate;
use super::waits::ShardShares;
use crate::fact::{Caller, Fact, Level, Observer, Place, SleptHits};
use crate::metrics::{Frame, Pace};
use crate::scenario::{Eviction, Scenario};
use crate::sim::layer::demand_on;
use crate::sim::random::{Concern, Rng, Seed};
use crate::sim::traffic::{Heat, RateCurve};
use crate::time::{Instant, Span};

/// Among this many entries, the greatest age hardly depends on when any one had its last hit.
const LARGE_LRU: u32 = 1_000;

pub(super) struct SleepingGroup {
    pub index: usize,
    pub frame: Frame,
    pub front: Level,
    pub keys: u32,
    pub copies: u32,
    pub first_key: u32,
    first_stream: u32,
    /// Of the reads that wake its streams. Where they come a while after their request's arrival, it is
    /// a bound, and wake-ups are thinned.
    pub rate: RateCurve,
    pub slept: SleptRate,
    /// Only if the application can hold a hit up. Then no slept request lasts longer than `reach`.
    pub plain: Option<HitPath>,
    pub reach: Span,
    pub pages: Option<Box<Pages>>,
    /// Only where it sleeps through the local layers too. Its streams are then those of the shared cache.
    pub locals: Option<Box<Locals>>,
    pub needs_last_hits: bool,
    /// Whether an LRU may draw them by itself, unknown to a sliding TTL and to the ledger.
    pub lets_lru_draw: bool,
    /// Only where lookups wait for the expiry cycle.
    pub at_shards: Option<ShardShares>,
    /// How much longer than usual some of the `untimed` took, and how many.
    pub delayed: Vec<(Span, u64)>,
    /// A request that arrives later is still looking when the run ends.
    last_answerable: Instant,
    pub lookup_time: Span,
    pub count: SleptCount,
    reported_until: Instant,
    /// Hits whose latencies are still to be drawn, and when the first of them can have arrived.
    untimed: (u64, Instant),
    latency_rng: Rng,
    measured_hits: u64,
    pub ledger: Ledger,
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
    /// Adds its streams to `streams`. `None` for a group with no layer.
    pub fn new(
        scenario: &Scenario,
        (index, pace): (usize, Pace),
        streams: &mut Vec<Stream>,
        heat: &Heat<'_>,
        (frame, reach): (Frame, Span),
        seed: Seed,
    ) -> Option<Self> {
        let (group, plain) = (
            &scenario.groups()[index],
            HitPath::of(scenario, index, pace),
        );
        let (front, lookup_time) = slept_on(group, pace)?;
        let (layer, storage) = (group.layer(front)?, scenario.storage(front)?);
        let (keys, copies, first_stream) = (group.traffic.keys, storage.copies, streams.len());
        streams.reserve(keys as usize * copies as usize);
        let popularity = heat.popularity(index);
        for rank in 0..keys {
            let share = (popularity.share(rank) / f64::from(copies)) as f32;
            streams.extend(std::iter::repeat_n(
                Stream {
                    share,
                    ..Stream::default()
                },
                copies as usize,
            ));
        }

        let slept_share =
            (1.0 - plain.map_or(0.0, |it| it.slow_share)) * (1.0 - witness_share(scenario, pace));
        let arrivals = RateCurve::of(scenario, index, |it| {
            (1.0 - it.front_bypass()) * slept_share
        });
        let (most_hits, reads) = (
            arrivals.mass(frame.measured_from, frame.end),
            group.traffic.fan_out.reads(),
        );
        let mut ledger = Ledger::new(index, group.traffic.stale_budget, most_hits, seed);
        let pages = (reads > 1.0).then(|| {
            ledger.stop_sampling();
            let of_a_copy = streams[first_stream..].iter().step_by(copies as usize);
            Box::new(Pages::new(
                heat.table(index).clone(),
                copies,
                of_a_copy,
                (most_hits, reads),
                seed,
            ))
        });
        let locals = (pace == Pace::ThroughLocals).then(|| {
            ledger.stop_sampling();
            Locals::new(scenario, index, most_hits, seed).map(Box::new)
        });
        let lru = (demand_on(scenario, front).1).filter(|_| storage.eviction == Eviction::Lru);
        Some(Self {
            locals: locals.flatten(),
            needs_last_hits: layer.sliding || lru.is_some(),
            lets_lru_draw: !layer.sliding && lru >= Some(LARGE_LRU),
            at_shards: (storage.expire_cost > Span::ZERO).then(|| ShardShares::new(storage.shards)),
            delayed: Vec::new(),
            index,
            frame,
            front,
            keys,
            copies,
            first_key: scenario.groups()[..index]
                .iter()
                .map(|it| it.traffic.keys)
                .sum(),
            first_stream: first_stream as u32,
            rate: plain.map_or_else(|| arrivals.clone(), |_| arrivals.envelope(reach, reads)),
            slept: SleptRate::new(arrivals, plain.map(|it| it.delay(lookup_time).min(reach))),
            plain,
            reach,
            pages,
            last_answerable: frame.end - plain.map_or(lookup_time, |_| Span::ZERO),
            lookup_time,
            count: SleptCount::new(scenario.app.retry_budget.is_some(), seed),
            reported_until: Instant::START,
            untimed: (0, Instant::START),
            latency_rng: seed.rng(Concern::SleptLatency),
            measured_hits: 0,
            ledger,
            undrawn_reads: vec![
                0.0;
                if heat.counts_reads() {
                    keys as usize
                } else {
                    0
                }
            ],
        })
    }

    /// How long a hit keeps its worker on average, and how much of that is work.
    pub fn holds_worker(&self) -> (Span, Span) {
        match self.plain {
            Some(plain) => (
                plain.mean_work() + plain.lookups(self.lookup_time),
                plain.mean_work(),
            ),
            None if self.front == Level::Edge => Default::default(),
            None => (self.lookup_time, Span::ZERO),
        }
    }

    /// A stream with this share of the rate falls asleep or, if it is negative, wakes.
    #[inline(always)]
    pub fn shift(&mut self, copy: u32, share: f32, now: Instant) {
        let units = match &mut self.pages {
            Some(pages) => pages.shift(copy, units(share)),
            None => units(share),
        };
        self.count.shift(units, now, &self.slept);
    }

    #[inline]
    pub fn streams_of(&self, rank: u32) -> Range<usize> {
        let first = (self.first_stream + rank * self.copies) as usize;
        first..first + self.copies as usize
    }

    /// The rank of a place's key, and the position of the stream that reads it.
    #[inline(always)]
    pub fn rank_and_stream(&self, place: Place) -> (u32, usize) {
        let rank = place.key.id - self.first_key;
        (rank, self.streams_of(rank).start + place.copy as usize)
    }

    #[inline]
    pub fn rank_and_copy(&self, stream: u32) -> (u32, u32) {
        let position = stream - self.first_stream;
        match self.copies {
            1 => (position, 0),
            copies => (position / copies, position % copies),
        }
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
        let mut share = stream.share.into();
        if let Some(pages) = &self.pages {
            // A sample of all the pages leaves nothing to add.
            share *= f64::from(pages.keys) * f64::from(pages.sample.weight > 1);
        }
        if let Some(reads) = self.undrawn_reads.get_mut(rank as usize) {
            *reads += share * self.slept.mass(since, until);
        }
        if let Some(locals) = &mut self.locals {
            locals.note_sleep(rank, since, stream);
        }
        let span = SleptSpan {
            from: since,
            to: until,
            share,
            born: stream.born,
            outdated: stream.outdated,
        };
        self.enter(span, now, observer);
    }

    /// Enters the part of a span that counts.
    #[inline(always)]
    pub fn enter(&mut self, span: SleptSpan, now: Instant, observer: &mut impl Observer) {
        let span = SleptSpan {
            from: span.from.max(self.frame.measured_from + self.slept.delay),
            to: span.to.min(self.last_answerable),
            born: span.born - self.lookup_time,
            ..span
        };
        if span.from < span.to {
            self.ledger.enter(span, &self.slept, now, observer);
        }
    }

    /// Enters a hit of a stream that has been drawn.
    #[inline]
    pub fn enter_hit(
        &mut self,
        stream: &Stream,
        time: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        if self.frame.counts(time - self.slept.delay) && time < self.last_answerable {
            let age = time + self.lookup_time - stream.born;
            self.ledger.enter_hit(age, stream.outdated, now, observer);
        }
    }

    /// Reports the requests since the last report, and returns when the next is due at the latest.
    pub fn report(&mut self, now: Instant, observer: &mut impl Observer) -> Instant {
        let (frame, delay) = (self.frame, self.slept.delay);
        let until = (now - delay).max(Instant::START);
        let arrived = std::mem::replace(&mut self.reported_until, until);
        let (caller, count) = (
            Caller {
                group: self.index,
                arrived,
            },
            self.count.take(now, &self.slept),
        );
        let (by, latency) = match arrived < self.last_answerable {
            true => (
                Some(self.front),
                self.plain
                    .map_or(self.lookup_time, |_| self.holds_worker().0),
            ),
            false => (None, frame.end - now + (now - arrived).scaled(0.5)),
        };
        self.measured_hits += count * u64::from(by.is_some() && frame.counts(arrived));
        if count > 0 {
            let lookups = self.plain.map_or(1, |it| it.fan_out.keys);
            observer.observe(now, Fact::Slept(caller, SleptHits { count, by, lookups }));
            let are_alike = self.plain.is_none_or(|it| it.has_fixed_work())
                && self.at_shards.is_none()
                && self.locals.is_none();
            match are_alike || by.is_none() {
                true => observer.observe(now, Fact::SleptLatency(caller, latency, count)),
                false => self.untimed.0 += count,
            }
        }
        // Drawn window by window, so that the rows of a timeline change no metric.
        if until >= frame.window_end(self.untimed.1) {
            self.time_hits(now, observer);
        }
        match delay {
            Span::ZERO if now < self.last_answerable => self.last_answerable,
            Span::ZERO => Instant::NEVER,
            _ => (frame.window_end(until).min(frame.row_end(until)) + delay)
                .min(frame.window_end(now)),
        }
    }

    pub fn time_hits(&mut self, now: Instant, observer: &mut impl Observer) {
        let (mut count, arrived) = std::mem::replace(&mut self.untimed, (0, self.reported_until));
        let group = self.index;
        let caller = Caller { group, arrived };
        if let Some(locals) = self.locals.as_mut().filter(|_| count > 0) {
            let hits = locals.sample.local_hits_among(count);
            observer.observe(now, Fact::SleptLocally(caller, count, hits));
            self.delayed.push((locals.latency - self.lookup_time, hits));
        }
        // Those that find no hit to stand for wait for the next window.
        while count > 0
            && let Some((extra, hits)) = self.delayed.pop()
        {
            self.delayed
                .extend((hits > count).then(|| (extra, hits - count)));
            self.report_latencies(caller, extra, hits.min(count), now, observer);
            count -= hits.min(count);
        }
        self.report_latencies(caller, Span::ZERO, count, now, observer);
    }

    fn report_latencies(
        &mut self,
        caller: Caller,
        extra: Span,
        count: u64,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let lookups = (self.plain).map_or(self.lookup_time, |it| it.lookups(self.lookup_time));
        let mut report = |work, hits| {
            observer.observe(
                now,
                Fact::SleptLatency(caller, work + lookups + extra, hits),
            )
        };
        match self.plain {
            Some(plain) => plain.spread(count, &mut self.latency_rng, report),
            None if count > 0 => report(Span::ZERO, count),
            None => {}
        }
    }

    pub fn close(&mut self, now: Instant, observer: &mut impl Observer) {
        self.time_hits(now, observer);
        let of_pages = (self.pages.as_ref()).map(|it| (it.keys.into(), it.sample.counts));
        match of_pages.or((self.locals.as_ref()).map(|it| (1.0, it.sample.counts))) {
            Some((keys, counts)) => {
                (self.ledger).close_sampled(self.measured_hits, keys, counts, now, observer)
            }
            None => self.ledger.close(self.measured_hits, now, observer),
        }
    }
}
