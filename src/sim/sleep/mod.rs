//! Fast-forward: cost follows misses, not requests.
//!
//! Poisson arrivals split into independent streams, one for each key and copy of the front layer,
//! and have no memory. While a read would be a plain hit, the stream sleeps: the next request that
//! matters is the first after that time, one exponential draw later. The hits in between go to the
//! ledger in bulk. Any change to the entry closes the span and opens a new one.

mod flock;
mod ledger;
mod pace;
mod recent;
mod wake_ups;

use std::hint::black_box;

use flock::{Flock, Mark, Sleeper};
pub(super) use pace::choose_pace;
use wake_ups::{WakeUp, WakeUps};

use super::cache::{Layer, Outlook};
use super::engine::Simulation;
use super::keys::{Key, Keyspace, Place};
use super::random::{Concern, Draw, Rng, Seed};
use super::request::Origin;
use super::traffic::Heat;
use crate::metrics::{Frame, Pace, Recorder};
use crate::scenario::{Group, Level, Scenario};
use crate::time::Instant;

pub(super) struct Sleep {
    keys: Keyspace,
    /// By group; `None` for those that take each request in turn.
    flocks: Vec<Option<Flock>>,
    /// By stream. A key's streams lie together, and a group's keys.
    sleepers: Vec<Sleeper>,
    wake_ups: WakeUps,
    waking_soon: Vec<u32>,
    /// The first stream of each group, and the group.
    first_streams: Vec<(u32, usize)>,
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
        let (mut sleepers, mut first_streams) = (Vec::new(), Vec::new());
        let flock = |(index, group): (usize, &Group)| {
            if paces[index] != Pace::FastForward {
                return None;
            }
            let first_stream = sleepers.len() as u32;
            let flock = Flock::new(scenario, index, first_stream, heat, frame, seed.of(index))?;
            first_streams.push((first_stream, index));
            let (copies, popularity) = (flock.copies as usize, heat.popularity(index));
            sleepers.reserve(group.traffic.keys as usize * copies);
            for rank in 0..group.traffic.keys {
                let sleeper = Sleeper::new(popularity.share(rank) / copies as f64);
                sleepers.extend(std::iter::repeat_n(sleeper, copies));
            }
            Some(flock)
        };
        Self {
            keys: keys.clone(),
            flocks: scenario.groups().iter().enumerate().map(flock).collect(),
            sleepers,
            wake_ups: WakeUps::default(),
            waking_soon: Vec::new(),
            first_streams,
            rng: seed.rng(Concern::Sleep),
        }
    }

    #[inline]
    pub fn next(&self) -> Instant {
        self.wake_ups.next()
    }

    /// How many streams a key has: none if its group does not sleep.
    pub fn copies(&self, key: Key) -> u32 {
        self.flocks[key.group()]
            .as_ref()
            .map_or(0, |flock| flock.copies)
    }

    /// The request that the next wake-up stands for, unless its span has been closed since.
    #[inline]
    fn wake(&mut self, now: Instant, layers: &[Layer<'_>; 3]) -> Option<(Level, Place, bool)> {
        (self.wake_ups.calendar).preview(|wake_up| self.waking_soon.push(wake_up.stream));
        if !self.waking_soon.is_empty() {
            self.touch_ahead(layers);
        }
        let WakeUp { stream, .. } = self.wake_ups.pop(now, is_live(&self.sleepers))?;
        let (front, place) = self.read_by(stream)?;
        let struck = self.sleepers[stream as usize].mark.has(Mark::STRUCK);
        Some((front, place, struck))
    }

    /// The shorter each of these loops, the more of its waits for memory overlap.
    #[cold]
    fn touch_ahead(&mut self, layers: &[Layer<'_>; 3]) {
        for &stream in &self.waking_soon {
            let Sleeper { since, mark, .. } = self.sleepers[stream as usize];
            black_box((since, mark));
        }
        let mut places = Vec::with_capacity(self.waking_soon.len());
        places.extend(self.waking_soon.iter().filter_map(|&it| self.read_by(it)));
        for (front, place) in places {
            layers[front as usize].touch(place);
        }
        self.waking_soon.clear();
    }

    #[inline(always)]
    fn read_by(&self, stream: u32) -> Option<(Level, Place)> {
        let later = self.first_streams[1..].partition_point(|&(first, _)| first <= stream);
        let group = self.first_streams[later].1;
        let flock = self.flocks[group].as_ref()?;
        let (rank, copy) = flock.rank_and_copy(stream);
        let key = self.keys.key(group, rank);
        Some((flock.front, Place { key, copy }))
    }

    /// Closes the span of the stream that reads `place`, and opens one that follows `outlook`.
    #[inline]
    fn rest(
        &mut self,
        place: Place,
        outlook: Option<Outlook>,
        outdated: bool,
        now: Instant,
        recorder: &mut Recorder,
    ) {
        let Some(flock) = &mut self.flocks[place.key.group()] else {
            return;
        };
        let rank = self.keys.rank(place.key);
        let stream = flock.streams_of(rank).start + place.copy;
        let sleeper = &mut self.sleepers[stream as usize];
        flock.settle(sleeper, rank, now, recorder);
        let share = f64::from(sleeper.share);

        let plain_until = outlook.map_or(now, |outlook| outlook.plain_until);
        let plain_until = plain_until.min(flock.last_answerable).max(now);
        let strike = outlook
            .and_then(|outlook| outlook.hazard)
            .and_then(|hazard| {
                hazard.first_strike(&flock.rate, share, now, plain_until, &mut self.rng)
            });
        let until = strike.unwrap_or(plain_until);
        let wake_at =
            strike.unwrap_or_else(|| flock.rate.after(until, self.rng.exponential() / share));

        if let Some(recent) = &mut flock.recent {
            recent.move_end(
                sleeper.share,
                sleeper.until.max(now),
                until,
                now,
                &flock.rate,
            );
        }
        sleeper.until = until;
        sleeper.born = outlook.map_or(now, |outlook| outlook.value.born);
        sleeper.mark = sleeper.mark.next(outdated, strike.is_some());
        if wake_at < flock.ledger.end() {
            let span = sleeper.mark.span();
            let (wake_up, is_live) = (WakeUp { stream, span }, is_live(&self.sleepers));
            match until > now {
                true => self.wake_ups.calendar.push(wake_at, wake_up),
                false => self.wake_ups.push_doubtful(wake_at, wake_up, &is_live),
            }
            self.wake_ups.calendar.prune(self.sleepers.len(), is_live);
        }
    }

    /// From now on, the hits that the stream reading `place` answers are of an outdated value.
    pub fn outdate(&mut self, place: Place, now: Instant, recorder: &mut Recorder) {
        if let Some(flock) = &mut self.flocks[place.key.group()] {
            let rank = self.keys.rank(place.key);
            let sleeper = &mut self.sleepers[(flock.streams_of(rank).start + place.copy) as usize];
            flock.settle(sleeper, rank, now - flock.lookup_time, recorder);
            sleeper.mark.add(Mark::OUTDATED);
        }
    }

    /// Draws the number of reads of `key` that have been slept through since it was last asked.
    pub fn draw_reads(&mut self, key: Key, now: Instant, recorder: &mut Recorder) -> u64 {
        let Some(flock) = &mut self.flocks[key.group()] else {
            return 0;
        };
        let rank = self.keys.rank(key);
        for stream in flock.streams_of(rank) {
            flock.settle(&mut self.sleepers[stream as usize], rank, now, recorder);
        }
        self.rng
            .poisson(std::mem::take(&mut flock.undrawn_reads[rank as usize]))
    }

    /// How many requests have been slept through in the retry budget's window.
    pub fn recent_requests(&mut self, now: Instant) -> u64 {
        let count = |flock: &mut Flock| Some(flock.recent.as_mut()?.requests(now, &flock.rate));
        self.flocks.iter_mut().flatten().filter_map(count).sum()
    }

    pub fn finish(mut self, ended: Instant, recorder: &mut Recorder) {
        for mut flock in self.flocks.into_iter().flatten() {
            for rank in 0..flock.keys {
                for stream in flock.streams_of(rank) {
                    flock.settle(&mut self.sleepers[stream as usize], rank, ended, recorder);
                }
            }
            flock
                .ledger
                .close(flock.front, &flock.rate, ended, recorder);
        }
    }
}

/// Whether a wake-up is for its stream's present span.
#[inline]
fn is_live(sleepers: &[Sleeper]) -> impl Fn(&WakeUp) -> bool {
    |wake_up| sleepers[wake_up.stream as usize].mark.span() == wake_up.span
}

impl Simulation<'_> {
    /// Puts each of a group's streams to sleep on what the front layer starts with.
    pub fn start_sleeping(&mut self, group: usize) {
        let Some(&Flock { front, copies, .. }) = self.sleep.flocks[group].as_ref() else {
            return;
        };
        self.layers[front as usize].watch(group);
        for rank in 0..self.phase.groups[group].traffic.keys {
            let key = self.keys.key(group, rank);
            (0..copies).for_each(|copy| self.rest(front, Place { key, copy }));
        }
    }

    #[inline]
    pub fn wake_stream(&mut self) {
        if let Some((front, place, struck)) = self.sleep.wake(self.now(), &self.layers) {
            self.arrive(
                place.key,
                Origin::Woken {
                    copy: place.copy,
                    struck,
                },
            );
            self.rest(front, place);
        }
    }

    #[inline]
    pub fn rest(&mut self, front: Level, place: Place) {
        let outlook = self.layers[front as usize].outlook(place);
        let outdated =
            outlook.is_some_and(|outlook| self.source.has_outdated(place.key, outlook.value));
        self.sleep.rest(
            place,
            outlook,
            outdated,
            self.agenda.now(),
            &mut self.recorder,
        );
    }
}
