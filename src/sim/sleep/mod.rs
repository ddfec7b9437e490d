//! Fast-forward: cost follows misses, not requests.
//!
//! Poisson arrivals split into independent streams, one for each key and copy of the front layer,
//! and have no memory. While a read would be a plain hit, the stream sleeps, and its hits are counted
//! in bulk. Once it would not, the stream's next request is one exponential draw away.

mod count;
mod group;
mod ledger;
mod pace;
mod wake_ups;

use group::{SleepingGroup, Stream, StreamState};
pub(super) use pace::choose_pace;
use prefetch_index::prefetch_index;
use wake_ups::{WakeUp, WakeUps};

use super::keys::Keyspace;
use super::layer::Outlook;
use super::random::{Concern, Draw, Rng, Seed};
use super::traffic::{Heat, Ingress};
use crate::fact::{Key, Level, Observer, Place};
use crate::metrics::{Frame, Pace};
use crate::scenario::{Group, Scenario};
use crate::time::Instant;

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
    reported_until: Instant,
    rng: Rng,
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
        let sleeping = |(index, group): (usize, &Group)| {
            if paces[index] != Pace::FastForward {
                return None;
            }
            let first = streams.len() as u32;
            let sleeping = SleepingGroup::new(scenario, index, first, heat, frame, seed.of(index))?;
            first_streams.push((first, index));
            let (copies, popularity) = (sleeping.copies as usize, heat.popularity(index));
            streams.reserve(group.traffic.keys as usize * copies);
            for rank in 0..group.traffic.keys {
                let share = (popularity.share(rank) / copies as f64) as f32;
                streams.extend(std::iter::repeat_n(
                    Stream {
                        share,
                        ..Stream::default()
                    },
                    copies,
                ));
            }
            Some(sleeping)
        };
        Self {
            keys: keys.clone(),
            end: frame.end,
            groups: scenario.groups().iter().enumerate().map(sleeping).collect(),
            streams,
            wake_ups: WakeUps::default(),
            waking_soon: Vec::new(),
            first_streams,
            reported_until: Instant::START,
            rng: seed.rng(Concern::Sleep),
        }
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
        let (state, copy) = (&mut self.streams[stream as usize].state, place.copy);
        let early = match *state {
            StreamState::Asleep => return Some((front, place, None)),
            StreamState::AsleepUntilChosen => true,
            StreamState::Awake | StreamState::Undrawn => {
                *state = StreamState::Undrawn;
                false
            }
        };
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
        let later = self.first_streams[1..].partition_point(|&(first, _)| first <= stream);
        let index = self.first_streams[later].1;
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
        let rank = self.keys.rank(place.key);
        let plain = outlook.filter(|it| now < it.plain_until);
        let position = group.streams_of(rank).start + place.copy as usize;
        let stream = &mut self.streams[position];
        if plain.is_none() && stream.state == StreamState::Awake {
            return;
        }
        group.settle(stream, rank, now, now, observer);
        if plain.is_some() != stream.is_asleep() {
            let share = if plain.is_some() {
                stream.share
            } else {
                -stream.share
            };
            group.count.shift(share, now, &group.rate);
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

    /// From now on, the hits that a key's streams sleep through are of an outdated value.
    pub fn outdate(&mut self, key: Key, now: Instant, observer: &mut impl Observer) {
        if let (Some(group), rank) = (&mut self.groups[key.group()], self.keys.rank(key)) {
            for stream in &mut self.streams[group.streams_of(rank)] {
                group.settle(stream, rank, now - group.lookup_time, now, observer);
                stream.outdated = true;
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
        groups.map(|it| it.count.recent(now, &it.rate)).sum()
    }

    /// Reports the hits since the last report, and returns when the next is due at the latest.
    pub fn report(&mut self, now: Instant, observer: &mut impl Observer) -> Instant {
        let from = std::mem::replace(&mut self.reported_until, now);
        let mut due = Instant::NEVER;
        for group in self.groups.iter_mut().flatten() {
            group.report(from, now, observer);
            if now < group.last_answerable {
                due = due.min(group.last_answerable);
            }
        }
        due
    }

    pub fn finish(&mut self, now: Instant, observer: &mut impl Observer) {
        self.report(now, observer);
        for group in self.groups.iter_mut().flatten() {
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
