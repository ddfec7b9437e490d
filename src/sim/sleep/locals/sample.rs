//! Which layer answered the slept requests, and with how old a value. A sample of them is drawn whole.
//! None of this changes the run.

use rand::Rng as _;

use super::{Lookup, Witness};
use crate::fact::{Key, Observer};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::sim::sleep::Sleep;
use crate::sim::sleep::group::{SleepingGroup, Stream};
use crate::sim::sleep::ledger::SleptSpan;
use crate::sim::traffic::KeyTable;
use crate::time::Instant;

/// Enough to place a hit ratio within about 0.002.
const SAMPLES: f64 = 300_000.0;
const MOVING_MEAN_OF: u32 = 500;
/// An entry that expects this many hits within the idle limit is taken to live until it ends.
const KEPT_BY_HITS: f64 = 2.0;

pub(in crate::sim::sleep) struct Sample {
    /// The requests that each stands for.
    weight: u64,
    /// All that count, those that were outdated, and those over budget.
    pub counts: [u64; 3],
    /// Since the hits were last split: all, and those of the local layer.
    recent: (u64, u64),
    /// A moving mean of the latter's share, and how many samples are in it.
    pub local_share: f64,
    seen: u32,
    rng: Rng,
}

impl Sample {
    pub(super) fn new(most_hits: f64, seed: Seed) -> Self {
        Self {
            weight: (most_hits / SAMPLES).ceil().max(1.0) as u64,
            counts: [0; 3],
            recent: (0, 0),
            local_share: 1.0,
            seen: 0,
            rng: seed.rng(Concern::LocalSample),
        }
    }

    /// Of the `hits` since this was last asked.
    pub fn local_hits_among(&mut self, hits: u64) -> u64 {
        let share = match std::mem::take(&mut self.recent) {
            (0, _) => self.local_share,
            (all, local) => local as f64 / all as f64,
        };
        (hits as f64 * share).round() as u64
    }

    fn add(&mut self, is_local: bool) {
        self.recent = (self.recent.0 + 1, self.recent.1 + u64::from(is_local));
        self.seen = MOVING_MEAN_OF.min(self.seen + 1);
        self.local_share += (f64::from(is_local) - self.local_share) / f64::from(self.seen);
    }
}

impl Sleep {
    pub fn next_sample(&mut self, group: usize, now: Instant) -> Option<Instant> {
        let group = self.groups[group].as_mut()?;
        let sample = &mut group.locals.as_mut()?.sample;
        Some((group.slept.arrivals).after(
            now.max(group.frame.measured_from),
            sample.rng.exponential() * sample.weight as f64,
        ))
    }

    /// Looks at a request that comes now, if it is one that is slept through.
    pub fn sample_locals(
        &mut self,
        index: usize,
        table: &KeyTable,
        has_row: impl Fn(Key) -> bool,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Option<()> {
        let group = self.groups[index].as_mut()?;
        let first_stream = group.streams_of(0).start;
        let locals = group.locals.as_mut()?;
        let rank = table.rank(locals.sample.rng.next_u64());
        let (stream, arrived) = (
            &self.streams[first_stream + rank as usize],
            now - group.slept.delay,
        );
        if !stream.is_asleep() || !group.slept.covers(arrived) {
            return None;
        }
        let (rate, witness, mut rng) = (&group.slept, &self.witness, locals.sample.rng.clone());
        let lookup = Lookup {
            stream,
            rank,
            rate,
            witness,
            now,
        };
        let instance = locals.first + rng.one_of(locals.count());
        let entry = (locals.draw(lookup, instance, &mut rng))
            .filter(|_| has_row(self.keys.key(index, rank)));
        let answer = match entry {
            Some(entry) => (now + locals.latency - entry.born, entry.outdated),
            None => (now + group.lookup_time - stream.born, stream.outdated),
        };
        let sample = &mut locals.sample;
        sample.rng = rng;
        sample.add(entry.is_some());
        if group.frame.counts(arrived) {
            (group.ledger).report_sampled(answer, sample.weight, &mut sample.counts, now, observer);
        }
        Some(())
    }
}

impl SleepingGroup {
    /// A shared value is replaced, or `outdated`, and the instances serve it for a while yet. That is too
    /// rare for the sample, so the ledger hears of it, with one instance standing for all.
    #[inline(never)]
    pub fn enter_leftovers(
        &mut self,
        stream: &Stream,
        rank: u32,
        outdated: bool,
        witness: &Witness,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let Some(locals) = &mut self.locals else {
            return;
        };
        let (rate, mut rng) = (&self.slept, locals.sample.rng.clone());
        let lookup = Lookup {
            stream,
            rank,
            rate,
            witness,
            now,
        };
        let instance = locals.first + rng.one_of(locals.count());
        let span = locals.draw(lookup, instance, &mut rng).map(|entry| {
            let catch_up = locals.catch_up(lookup, instance);
            let evicted = match catch_up.idle_limit.seconds() < KEPT_BY_HITS * catch_up.gap_at(now)
            {
                true => entry.used + catch_up.idle_limit,
                false => Instant::NEVER,
            };
            SleptSpan {
                from: now,
                to: catch_up.ends(&entry).min(evicted),
                share: stream.share.into(),
                born: entry.born + (self.lookup_time - locals.latency),
                outdated,
            }
        });
        locals.sample.rng = rng;
        if let Some(span) = span {
            self.enter(span, now, observer);
        }
    }
}
