//! Sleeping through pages. A page is slept through if each of its lookups is a plain hit. Any other
//! belongs to the stream of the first key that is not, and so is made exactly once.

use std::collections::VecDeque;

use prefetch_index::prefetch_index;
use rand::Rng as _;
use rustc_hash::FxHashMap;

use super::count::{SHARE_UNIT, units};
use super::group::{SleepingGroup, Stream};
use crate::fact::Observer;
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::sim::traffic::{KeyTable, PageKeys};
use crate::time::{Instant, Span};

/// The keys of the sampled pages together, and the least and most pages.
const SAMPLED_KEYS: f64 = 1e6;
const SAMPLED_PAGES: (f64, f64) = (1e3, 1e5);
/// So many keys are drawn together, so that the waits for their streams in memory overlap.
const AHEAD: usize = 16;

/// What a request had done before the lookup that woke its stream.
#[derive(Clone, Copy)]
pub(in crate::sim) struct HeadStart {
    pub arrived: Instant,
    pub keys: PageKeys,
    /// Of the values that it had read: the oldest, and whether any was outdated.
    pub born: Instant,
    pub outdated: bool,
}

pub(super) struct Pages {
    table: KeyTable,
    /// Of each page.
    pub keys: u32,
    /// By copy: the share of the reads that is asleep, and the share of the pages that it makes plain.
    shares: Vec<(i64, i64)>,
    /// The former, with every stream of a copy asleep.
    whole: f64,
    past: Past,
    pub sample: Sample,
}

/// The spans that streams slept through lately, since a serial page's earlier lookups lie in the past.
#[derive(Default)]
struct Past {
    /// Each with its stream, its end, and the number of the stream's span before it.
    spans: VecDeque<(Stream, u32, Instant, Option<u64>)>,
    forgotten: u64,
    latest: FxHashMap<u32, u64>,
}

/// A page is as old as its oldest key, which no one stream can tell. So some pages are drawn whole.
pub(super) struct Sample {
    /// The pages that each stands for.
    pub weight: u64,
    next: Instant,
    /// All that were plain, those that were outdated, and those over budget.
    pub counts: [u64; 3],
    rng: Rng,
}

impl Pages {
    /// `streams` are those of one copy.
    pub fn new<'a>(
        table: KeyTable,
        copies: u32,
        streams: impl Iterator<Item = &'a Stream>,
        (pages, keys): (f64, f64),
        seed: Seed,
    ) -> Self {
        let sampled = (SAMPLED_KEYS / keys).clamp(SAMPLED_PAGES.0, SAMPLED_PAGES.1);
        Self {
            table,
            keys: keys as u32,
            shares: vec![(0, 0); copies as usize],
            whole: streams.map(|it| units(it.share)).sum::<i64>() as f64,
            past: Past::default(),
            sample: Sample {
                weight: (pages / sampled).ceil().max(1.0) as u64,
                next: Instant::START,
                counts: [0; 3],
                rng: seed.rng(Concern::SleptPages),
            },
        }
    }

    /// So many units of a copy's reads fall asleep. Returns those of the pages.
    #[inline(never)]
    pub fn shift(&mut self, copy: u32, units: i64) -> i64 {
        let copies = self.shares.len() as f64;
        let (reads, pages) = &mut self.shares[copy as usize];
        *reads += units;
        let plain =
            ((*reads as f64 / self.whole).powi(self.keys as i32) / copies / SHARE_UNIT) as i64;
        plain - std::mem::replace(pages, plain)
    }
}

impl Past {
    fn remember(&mut self, index: u32, stream: Stream, until: Instant, horizon: Instant) {
        while let Some((_, index, ..)) = self.spans.pop_front_if(|it| it.2 < horizon) {
            if self.latest.get(&index) == Some(&self.forgotten) {
                self.latest.remove(&index);
            }
            self.forgotten += 1;
        }
        let before = self
            .latest
            .insert(index, self.forgotten + self.spans.len() as u64);
        self.spans.push_back((stream, index, until, before));
    }

    /// The stream as it was at `time`, if it was asleep.
    #[cold]
    fn asleep_at(&self, index: u32, time: Instant) -> Option<&Stream> {
        let mut number = *self.latest.get(&index)?;
        loop {
            let (stream, _, until, before) =
                &self.spans[number.checked_sub(self.forgotten)? as usize];
            if stream.since <= time {
                return (time < *until).then_some(stream);
            }
            number = (*before)?;
        }
    }
}

impl SleepingGroup {
    /// Must come before a stream's present span is closed at `until`.
    #[inline(never)]
    pub fn before_change(
        &mut self,
        streams: &[Stream],
        index: usize,
        until: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        self.sample_pages(streams, now, observer);
        let stream = streams[index];
        if let Some(pages) = self
            .pages
            .as_mut()
            .filter(|_| stream.is_asleep() && stream.since < until)
            && self
                .plain
                .is_some_and(|it| it.gap(self.lookup_time) > Span::ZERO)
        {
            pages
                .past
                .remember(index as u32, stream, until, now - self.reach);
        }
    }

    /// The request whose lookup of `keys.rank` at `keys.position` begins at `time`, if there is one: it
    /// must have arrived while the group slept, and have had only plain hits so far.
    pub fn trace_back(
        &self,
        streams: &[Stream],
        keys: PageKeys,
        copy: u32,
        time: Instant,
        rng: &mut Rng,
    ) -> Option<HeadStart> {
        let plain = self.plain?;
        let gap = plain.gap(self.lookup_time).nanos();
        let last = keys.position.min(plain.fan_out.keys - 1);
        let first_lookup = time - Span::from_nanos(gap.saturating_mul(last.into()));
        let arrived = first_lookup - plain.draw_slept_work(rng);
        if time - arrived > self.reach
            || !self.slept.covers(arrived)
            || rng.fraction() * self.rate.at(time)
                >= self.slept.arrivals.at(arrived) * plain.fan_out.reads()
        {
            return None;
        }
        let (mut born, mut outdated) = (Instant::NEVER, false);
        if let Some(pages) = &self.pages {
            let mut indices = [0; AHEAD];
            for position in 0..keys.position {
                if (position as usize).is_multiple_of(AHEAD) {
                    for (index, position) in indices.iter_mut().zip(position..keys.position) {
                        *index = self.streams_of(keys.rank_at(position, &pages.table)).start
                            + copy as usize;
                        prefetch_index(streams, *index);
                    }
                }
                let index = indices[position as usize % AHEAD];
                let time = first_lookup + Span::from_nanos(gap * i64::from(position));
                let stream = match &streams[index] {
                    stream if stream.since <= time => Some(stream).filter(|it| it.is_asleep()),
                    _ => pages.past.asleep_at(index as u32, time),
                }?;
                (born, outdated) = (born.min(stream.born), outdated | stream.outdated);
            }
        }
        Some(HeadStart {
            arrived,
            keys,
            born,
            outdated,
        })
    }

    /// Draws the sampled pages whose last lookups began before `now`. No stream has changed since.
    pub fn sample_pages(&mut self, streams: &[Stream], now: Instant, observer: &mut impl Observer) {
        let (Some(plain), Some(pages)) = (
            self.plain,
            self.pages.as_ref().filter(|it| it.sample.next < now),
        ) else {
            return;
        };
        let Sample {
            weight,
            mut next,
            mut counts,
            ..
        } = pages.sample;
        let mut rng = pages.sample.rng.clone();
        while next < now {
            let keys = PageKeys {
                seed: rng.next_u64(),
                position: plain.fan_out.keys,
                rank: 0,
            };
            let page = self.trace_back(streams, keys, rng.one_of(self.copies), next, &mut rng);
            if let Some(page) =
                page.filter(|it| next > Instant::START && self.frame.counts(it.arrived))
            {
                let age = next + self.lookup_time - page.born;
                (self.ledger).report_sampled(
                    (age, page.outdated),
                    weight,
                    &mut counts,
                    now,
                    observer,
                );
            }
            next = self.rate.after(
                next,
                rng.exponential() * weight as f64 * plain.fan_out.reads(),
            );
        }
        if let Some(pages) = &mut self.pages {
            pages.sample = Sample {
                weight,
                next,
                counts,
                rng,
            };
        }
    }
}
