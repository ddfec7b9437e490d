//! Sleeping through the local layers. While a key's shared entry is fresh, its local misses cannot reach
//! the database, so its one stream sleeps whatever the instances hold. What one of them holds is drawn
//! only when a request has to know.

mod catch_up;
mod conditions;
mod history;
mod sample;
mod witness;

use catch_up::{CatchUp, Entry, Retention};
pub(super) use conditions::{can_be_slept_through, local_misses};
use history::History;
use rustc_hash::FxHashMap;
use sample::Sample;
pub(in crate::sim) use witness::{Witness, witness_share};

use super::Sleep;
use super::group::Stream;
use super::rate::SleptRate;
use crate::fact::{Fact, Key, Level, Observer, Place};
use crate::scenario::{Scenario, Start};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::time::{Instant, Span};

/// Enough to place the 99th percentile of their lags. After so many, one of each change is reported.
const DELETES_REPORTED: u32 = 100_000;
/// Before anything that a run can remember.
const LONG_AGO: Instant = Instant::from_nanos(-(1 << 61));

/// One group's entries in the instances that are not played.
pub(super) struct Locals {
    retention: Retention,
    pub latency: Span,
    keys: usize,
    /// The instances from this one on are drawn.
    first: u32,
    is_batch: bool,
    /// By instance: when it last held nothing.
    emptied: Vec<Instant>,
    /// By key, and empty until needed: when it was last flushed, and when it last changed.
    flushed: Vec<Instant>,
    changed: Vec<Instant>,
    history: History,
    /// What requests have lately seen or stored, by key and instance.
    known: FxHashMap<(u32, u32), Known>,
    most_known: usize,
    deletes_reported: u32,
    pub sample: Sample,
    rng: Rng,
}

#[derive(Clone, Copy)]
struct Known {
    at: Instant,
    entry: Option<Entry>,
}

/// All that a draw needs from outside.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    stream: &'a Stream,
    rank: u32,
    rate: &'a SleptRate,
    witness: &'a Witness,
    now: Instant,
}

impl Locals {
    pub fn new(scenario: &Scenario, index: usize, most_hits: f64, seed: Seed) -> Option<Self> {
        let group = &scenario.groups()[index];
        let (layer, keys) = (group.layer(Level::Local)?, group.traffic.keys as usize);
        let retention = Retention::new(layer, group.layer(Level::Cache)?.latency, seed)?;
        let emptied = match layer.start {
            Start::Steady => LONG_AGO,
            _ => Instant::START,
        };
        Some(Self {
            history: History::new(keys, retention.horizon()),
            retention,
            latency: layer.latency,
            keys,
            first: witness::count(scenario),
            is_batch: matches!(layer.start, Start::Batch),
            emptied: vec![emptied; scenario.initial.fleet.instances as usize],
            flushed: Vec::new(),
            changed: Vec::new(),
            known: FxHashMap::default(),
            most_known: 0,
            deletes_reported: 0,
            sample: Sample::new(most_hits, seed),
            rng: seed.rng(Concern::Locals),
        })
    }

    fn count(&self) -> u32 {
        self.emptied.len() as u32 - self.first
    }

    /// A key's stream has slept from `since` to the time that it now has.
    #[inline]
    pub fn note_sleep(&mut self, rank: u32, since: Instant, stream: &Stream) {
        self.history.add_sleep(rank, since, stream);
    }

    pub fn note_change(&mut self, key: Key, rank: u32, now: Instant, observer: &mut impl Observer) {
        self.changed.resize(self.keys, LONG_AGO);
        self.changed[rank as usize] = now;
        if self.retention.has_deletes() {
            let number = self.history.add_change(rank, now);
            let reported = if self.deletes_reported < DELETES_REPORTED {
                self.count()
            } else {
                1
            };
            self.deletes_reported = self.deletes_reported.saturating_add(reported);
            for lag in (self.first..self.first + reported)
                .flat_map(|it| self.retention.delete_lags(number, it))
            {
                observer.observe(now, Fact::DeleteSent(key, lag));
            }
        }
    }

    /// The latest moment at which it is certain what an instance held.
    fn last_known(&self, rank: u32, instance: u32, now: Instant, rng: &mut Rng) -> Known {
        let of_key = |times: &[Instant]| times.get(rank as usize).copied().unwrap_or(LONG_AGO);
        // A change that the history has forgotten still sets the phase of a hot key's cycles.
        let deleted = Some(of_key(&self.changed))
            .filter(|&it| self.retention.has_deletes() && it < now - self.retention.horizon());
        let at = self.emptied[instance as usize]
            .max(of_key(&self.flushed))
            .max(deleted.unwrap_or(LONG_AGO));
        match self.known.get(&(rank, instance)) {
            Some(&known) if known.at >= at => known,
            _ => Known {
                at,
                entry: (self.is_batch && at == Instant::START)
                    .then(|| self.retention.entry(at, at, false, rng)),
            },
        }
    }

    /// Draws what an instance holds of a key, and keeps nothing of the draw.
    fn draw(&self, lookup: Lookup<'_>, instance: u32, rng: &mut Rng) -> Option<Entry> {
        let known = self.last_known(lookup.rank, instance, lookup.now, rng);
        let mut entry = self.catch_up(lookup, instance).since(known, rng)?;
        entry.outdated |=
            (self.changed.get(lookup.rank as usize)).is_some_and(|&it| it > entry.stored);
        Some(entry)
    }

    fn catch_up<'a>(&'a self, lookup: Lookup<'a>, instance: u32) -> CatchUp<'a> {
        CatchUp {
            retention: &self.retention,
            history: &self.history,
            lookup,
            instance,
            share: f64::from(lookup.stream.share) / f64::from(self.count()),
            idle_limit: lookup.witness.idle_limit(lookup.now),
        }
    }

    fn remember(&mut self, rank: u32, instance: u32, entry: Option<Entry>, now: Instant) {
        self.known
            .insert((rank, instance), Known { at: now, entry });
        if self.known.len() > self.most_known {
            let forgotten = now - self.retention.horizon();
            self.known.retain(|_, it| it.at >= forgotten);
            self.most_known = self.known.len() + self.known.len() / 2 + 1_024;
        }
    }
}

impl Sleep {
    #[inline]
    fn locals(&self, group: usize) -> Option<&Locals> {
        self.groups[group].as_ref()?.locals.as_deref()
    }

    #[inline]
    fn locals_mut(&mut self, group: usize) -> Option<&mut Locals> {
        self.groups[group].as_mut()?.locals.as_deref_mut()
    }

    /// `None` unless the group sleeps through the local layers.
    #[inline]
    pub fn first_drawn(&self, group: usize) -> Option<u32> {
        Some(self.locals(group)?.first)
    }

    /// The instance of a request that the streams stand for, where that cannot be the witness.
    #[inline]
    pub(super) fn draw_instance(&mut self, group: usize) -> Option<u32> {
        let locals = self.locals_mut(group)?;
        Some(locals.first + locals.rng.one_of(locals.count()))
    }

    /// What a request finds in an instance that is drawn.
    pub fn read_local(&mut self, place: Place, now: Instant) -> Option<Entry> {
        let group = self.groups[place.key.group()].as_mut()?;
        let rank = place.key.id - group.first_key;
        let lookup = Lookup {
            stream: &self.streams[group.streams_of(rank).start],
            rank,
            rate: &group.slept,
            witness: &self.witness,
            now,
        };
        let locals = group.locals.as_mut()?;
        let mut rng = locals.rng.clone();
        let entry = (locals.draw(lookup, place.copy, &mut rng)).map(|it| Entry { used: now, ..it });
        locals.rng = rng;
        locals.remember(rank, place.copy, entry, now);
        entry
    }

    pub fn fill_local(&mut self, place: Place, born: Instant, outdated: bool, now: Instant) {
        let rank = self.keys.rank(place.key);
        if let Some(locals) = self.locals_mut(place.key.group()) {
            let entry = locals.retention.entry(now, born, outdated, &mut locals.rng);
            locals.remember(rank, place.copy, Some(entry), now);
        }
    }

    pub fn flush_locals(&mut self, key: Key, now: Instant) {
        let rank = self.keys.rank(key);
        if let Some(locals) = self.locals_mut(key.group()) {
            locals.flushed.resize(locals.keys, LONG_AGO);
            locals.flushed[rank as usize] = just_after(now);
        }
    }

    /// An instance loses what it holds of one group, or of all.
    pub fn empty_local(&mut self, instance: u32, only: Option<usize>, now: Instant) {
        let groups = self.groups.iter_mut().flatten();
        for group in groups.filter(|it| only.is_none_or(|only| only == it.index)) {
            if let Some(locals) = &mut group.locals {
                locals.emptied[instance as usize] = just_after(now);
            }
        }
    }
}

/// So that what was stored at the same instant goes too.
fn just_after(now: Instant) -> Instant {
    now + Span::from_nanos(1)
}
