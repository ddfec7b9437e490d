//! Fast-forward: cost follows misses, not requests.
//!
//! Poisson arrivals split into independent streams, one for each key and copy of the front layer,
//! and have no memory. While a read would be a plain hit, the stream sleeps, and its hits are counted
//! in bulk. Once it would not, the stream's next request is one exponential draw away.

mod count;
mod demand;
mod group;
mod hit_path;
mod last_hit;
mod ledger;
mod locals;
mod pace;
mod pages;
mod rate;
mod stepping;
mod steps;
mod waits;
mod wake_ups;
mod workers;

use group::{SleepingGroup, Stream, StreamState};
use hit_path::HitPath;
pub(super) use hit_path::layers_slept_through;
use locals::Witness;
pub(super) use locals::witness_share;
pub(super) use pace::choose_paces;
pub(super) use pages::HeadStart;
use prefetch_index::prefetch_index;
use stepping::Stepping;
use wake_ups::{WakeUp, WakeUps};

use super::keys::Keyspace;
use super::layer::Outlook;
use super::random::{Concern, Draw, Rng, Seed};
use super::traffic::{Heat, Ingress};
use crate::fact::{Key, Level, Observer, Place};
use crate::metrics::{Frame, Pace};
use crate::scenario::{Phase, Scenario};
use crate::time::{Instant, Span};

pub(super) struct Sleep {
    keys: Keyspace,
    end: Instant,
    /// `None` for those that take each request in turn.
    groups: Vec<Option<SleepingGroup>>,
    /// A key's streams lie together, and a group's keys.
    streams: Vec<Stream>,
    wake_ups: WakeUps,
    waking_soon: Vec<u32>,
    /// The first stream of each group, and the group.
    first_streams: Vec<(u32, usize)>,
    /// `None` if no hit that is slept through can ever be held up.
    stepping: Option<Stepping>,
    /// Counts the changes between sleeping and stepping, each of which voids the steps drawn before.
    draws: u32,
    /// A moving mean of the workers that are not slept through.
    usually_busy: f64,
    /// By shard: the lookups that are slept through in a second. Empty unless they can wait there.
    shard_rates: Vec<f64>,
    pub witness: Witness,
    wait_rng: Rng,
    rng: Rng,
    step_rng: Rng,
    estimate_rng: Rng,
}

impl Sleep {
    pub fn new(
        scenario: &Scenario,
        keys: &Keyspace,
        heat: &Heat<'_>,
        paces: &[Pace],
        frame: Frame,
        seed: Seed,
    ) -> Self {
        let (mut streams, mut first_streams) = (Vec::new(), Vec::new());
        let sleeps = |&index: &usize| paces[index].sleeps();
        let plains = Vec::from_iter(
            (0..paces.len())
                .filter(sleeps)
                .filter_map(|it| HitPath::of(scenario, it, paces[it])),
        );
        let stepping = (!plains.is_empty()).then(|| Stepping::new(scenario, &plains));
        let timing = (frame, stepping.as_ref().map_or(Span::ZERO, |it| it.reach));
        let sleeping = |index: usize| {
            first_streams.extend(sleeps(&index).then_some((streams.len() as u32, index)));
            sleeps(&index).then(|| {
                SleepingGroup::new(
                    scenario,
                    (index, paces[index]),
                    &mut streams,
                    heat,
                    timing,
                    seed.of(index),
                )
            })?
        };
        let groups: Vec<_> = (0..paces.len()).map(sleeping).collect();
        let can_wait = groups.iter().flatten().any(|it| it.at_shards.is_some());
        let cache = scenario.storage(Level::Cache).filter(|_| can_wait);
        Self {
            keys: keys.clone(),
            end: frame.end,
            groups,
            shard_rates: vec![0.0; cache.map_or(0, |it| it.shards as usize)],
            witness: Witness::default(),
            wait_rng: seed.rng(Concern::SleptWaits),
            streams,
            wake_ups: WakeUps::default(),
            waking_soon: Vec::new(),
            first_streams,
            stepping,
            draws: 0,
            usually_busy: 0.0,
            step_rng: seed.rng(Concern::Stepping),
            estimate_rng: seed.rng(Concern::SleptWorkers),
            rng: seed.rng(Concern::Sleep),
        }
    }

    /// Takes in a new time of a lookup, once all is reported that had the old one.
    pub fn enter(&mut self, phase: &Phase, now: Instant, observer: &mut impl Observer) {
        for group in self.groups.iter_mut().flatten() {
            if let Some(lookup_time) =
                (group.plain.map(|it| it.lookup_time(phase))).filter(|&it| it != group.lookup_time)
            {
                group.sample_pages(&self.streams, now, observer);
                group.report(now, observer);
                group.time_hits(now, observer);
                group.lookup_time = lookup_time;
            }
        }
    }

    /// Every request that arrived this long ago has been reported.
    pub fn reach(&self) -> Span {
        self.stepping.as_ref().map_or(Span::ZERO, |it| it.reach)
    }

    #[inline]
    pub fn next(&self) -> Instant {
        self.wake_ups.next()
    }

    /// The layer that a group sleeps on, if it sleeps.
    pub fn front(&self, group: usize) -> Option<Level> {
        Some(self.groups[group].as_ref()?.front)
    }

    /// Prepares for a change to `place`. It changes nothing but how soon memory answers.
    #[inline]
    pub fn touch(&self, level: Level, place: Place) {
        if let Some(group) = self.groups[place.key.group()]
            .as_ref()
            .filter(|it| it.front == level)
        {
            let first = group.streams_of(self.keys.rank(place.key)).start;
            self.touch_stream(first + place.copy as usize);
        }
    }

    /// Takes the next wake-up, unless it is void: the place whose stream it is, which must then be
    /// followed, and its request if it stands for one. `preview` is shown places before their turn.
    #[inline]
    pub fn wake(
        &mut self,
        now: Instant,
        preview: impl Fn(Level, Place),
    ) -> Option<(Level, Place, Option<Ingress>)> {
        (self.wake_ups.calendar).preview(|wake_up| self.waking_soon.push(wake_up.stream));
        if !self.waking_soon.is_empty() {
            self.touch_ahead(preview);
        }
        let WakeUp { stream, .. } = self.wake_ups.pop(now, is_live(&self.streams))?;
        let (front, place) = self.read_by(stream)?;
        let state = &mut self.streams[stream as usize].state;
        let early = match *state {
            StreamState::Asleep => return Some((front, place, None)),
            StreamState::AsleepUntilChosen => true,
            StreamState::Awake | StreamState::Undrawn => {
                *state = StreamState::Undrawn;
                false
            }
        };
        let copy = self.draw_instance(place.key.group()).unwrap_or(place.copy);
        Some((front, place, Some(Ingress::Through { copy, early })))
    }

    #[inline]
    fn touch_stream(&self, stream: usize) {
        prefetch_index(&self.streams, stream);
        prefetch_index(&self.streams, stream + 1);
    }

    #[cold]
    fn touch_ahead(&mut self, preview: impl Fn(Level, Place)) {
        for &stream in &self.waking_soon {
            self.touch_stream(stream as usize);
            if let Some((front, place)) = self.read_by(stream) {
                preview(front, place);
            }
        }
        self.waking_soon.clear();
    }

    #[inline(always)]
    fn read_by(&self, stream: u32) -> Option<(Level, Place)> {
        let index = match &self.first_streams[..] {
            [(_, only)] => *only,
            firsts => firsts[firsts.partition_point(|&(first, _)| first <= stream) - 1].1,
        };
        let group = self.groups[index].as_ref()?;
        let (rank, copy) = group.rank_and_copy(stream);
        let key = self.keys.key(index, rank);
        Some((group.front, Place { key, copy }))
    }

    /// Makes the stream that reads `place` sleep or wake, as what it would find there demands.
    #[inline]
    pub fn follow(
        &mut self,
        place: Place,
        outlook: Option<Outlook>,
        outdated: bool,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let Some(group) = &mut self.groups[place.key.group()] else {
            return;
        };
        let (rank, position) = group.rank_and_stream(place);
        let plain = outlook.filter(|it| now < it.plain_until);
        if plain.is_none() && self.streams[position].state == StreamState::Awake {
            return;
        }
        if group.pages.is_some() {
            group.before_change(&self.streams, position, now, now, observer);
        }
        let stream = &mut self.streams[position];
        if group.locals.is_some() && stream.is_asleep() {
            group.enter_leftovers(stream, rank, false, &self.witness, now, observer);
        }
        group.settle(stream, rank, now, now, observer);
        if plain.is_some() != stream.is_asleep() {
            let share = if plain.is_some() {
                stream.share
            } else {
                -stream.share
            };
            group.shift(place.copy, share, now);
            if let Some(at_shards) = &mut group.at_shards {
                at_shards.shift(place.key.id, share, &mut self.shard_rates);
            }
        }
        let (share, rng) = (f64::from(stream.share), &mut self.rng);
        let (state, wake_at) = match plain.map(|it| (it.hazard, it.plain_until)) {
            None => (
                StreamState::Awake,
                group.rate.after(now, rng.exponential() / share),
            ),
            Some((None, _)) => (StreamState::Asleep, Instant::NEVER),
            Some((Some(hazard), until)) => {
                match hazard.first_chosen(&group.rate, share, now, rng) {
                    Some(chosen) => (StreamState::AsleepUntilChosen, chosen),
                    None => (StreamState::Asleep, until),
                }
            }
        };
        let (was, span) = (stream.state, stream.span.wrapping_add(1));
        let born = plain.map_or(now, |it| it.value.born);
        *stream = Stream {
            since: now,
            born,
            span,
            state,
            outdated,
            ..*stream
        };
        if wake_at < self.end {
            let wake_up = WakeUp {
                stream: position as u32,
                span,
            };
            let is_live = is_live(&self.streams);
            match (was, state) {
                (StreamState::Undrawn, StreamState::Awake) => {
                    self.wake_ups.push_doubtful(wake_at, wake_up, &is_live)
                }
                _ => self.wake_ups.calendar.push(wake_at, wake_up),
            }
            self.wake_ups.calendar.prune(self.streams.len(), is_live);
        }
    }

    /// How long the lookups of a group's slept hits take.
    pub fn lookup_time(&self, group: usize) -> Span {
        (self.groups[group].as_ref()).map_or(Span::ZERO, |it| it.lookup_time)
    }

    /// From now on, the hits that a key's streams sleep through are of an outdated value.
    pub fn outdate(&mut self, key: Key, now: Instant, observer: &mut impl Observer) {
        if let (Some(group), rank) = (&mut self.groups[key.group()], self.keys.rank(key)) {
            let until = now - group.lookup_time;
            for index in group.streams_of(rank) {
                if group.pages.is_some() {
                    group.before_change(&self.streams, index, until, now, observer);
                }
                let stream = &mut self.streams[index];
                group.settle(stream, rank, until, now, observer);
                stream.outdated = true;
                if let Some(locals) = &mut group.locals {
                    locals.note_change(key, rank, now, observer);
                    group.enter_leftovers(stream, rank, true, &self.witness, now, observer);
                }
            }
        }
    }

    /// Draws the number of reads of `key` that have been slept through since it was last asked.
    pub fn draw_reads(&mut self, key: Key, now: Instant, observer: &mut impl Observer) -> u64 {
        let (Some(group), rank) = (&mut self.groups[key.group()], self.keys.rank(key)) else {
            return 0;
        };
        for stream in &mut self.streams[group.streams_of(rank)] {
            group.settle(stream, rank, now, now, observer);
        }
        (self.rng).poisson(std::mem::take(&mut group.undrawn_reads[rank as usize]))
    }

    /// How many requests have been slept through in the retry budget's window.
    pub fn recent_requests(&mut self, now: Instant) -> u64 {
        let groups = self.groups.iter_mut().flatten();
        groups.map(|it| it.count.recent(now, &it.slept)).sum()
    }

    /// Reports the hits since the last report, and returns when the next is due at the latest.
    pub fn report(&mut self, now: Instant, observer: &mut impl Observer) -> Instant {
        let dues = self
            .groups
            .iter_mut()
            .flatten()
            .map(|it| it.report(now, observer));
        dues.fold(Instant::NEVER, Instant::min)
    }

    pub fn finish(&mut self, now: Instant, observer: &mut impl Observer) {
        self.report(now, observer);
        for group in self.groups.iter_mut().flatten() {
            group.sample_pages(&self.streams, now, observer);
            for rank in 0..group.keys {
                for stream in &mut self.streams[group.streams_of(rank)] {
                    group.settle(stream, rank, now, now, observer);
                }
            }
            group.close(now, observer);
        }
    }
}

/// Whether a wake-up is for its stream's present span.
#[inline]
fn is_live(streams: &[Stream]) -> impl Fn(&WakeUp) -> bool {
    |wake_up| streams[wake_up.stream as usize].span == wake_up.span
}
