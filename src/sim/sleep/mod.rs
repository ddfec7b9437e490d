//! Fast-forward: cost follows misses, not requests.
//!
//! Poisson arrivals split into independent streams, one for each key and copy of the front layer,
//! and have no memory. While a read would be a plain hit, the stream sleeps: the next request that
//! matters is the first after that time, one exponential draw later. The hits in between go to the
//! [`Ledger`] in bulk. Any change to the entry closes the span and opens a new one.

mod ledger;
mod pace;
mod recent;
mod wake_ups;

use std::hint::black_box;
use std::ops::Range;

use ledger::{Ledger, Slept};
pub(super) use pace::choose_pace;
use recent::RecentSleep;
use wake_ups::{WakeUp, WakeUps};

use super::cache::{Layer, Outlook};
use super::engine::Simulation;
use super::keys::{Key, Keyspace, Place};
use super::random::{Concern, Draw, Rng, Seed};
use super::request::Origin;
use super::traffic::{Heat, RateCurve};
use crate::metrics::{Frame, Pace, Recorder};
use crate::scenario::{Level, Scenario};
use crate::time::{Instant, Span};

pub(super) struct Sleep {
    keys: Keyspace,
    /// By group; `None` for those that take each request in turn.
    flocks: Vec<Option<Flock>>,
    /// By stream. A key's streams lie together, and a group's keys.
    sleepers: Vec<Sleeper>,
    wake_ups: WakeUps,
    /// The first stream of each group, and the group.
    first_streams: Vec<(u32, usize)>,
    rng: Rng,
}

/// One group's streams.
struct Flock {
    front: Level,
    keys: u32,
    copies: u32,
    first_stream: u32,
    /// Of the requests that do not bypass the front layer.
    rate: RateCurve,
    /// A request that arrives later is still looking when the run ends, so it is no plain hit.
    last_answerable: Instant,
    lookup_time: Span,
    ledger: Ledger,
    /// By key: slept reads not yet drawn for a rule. Empty unless a rule counts reads.
    undrawn_reads: Vec<f64>,
    /// Only for a retry budget.
    recent: Option<RecentSleep>,
}

/// One stream. From `since` to `until` its requests are hits on a value read at `born`.
#[derive(Clone, Copy)]
struct Sleeper {
    since: Instant,
    until: Instant,
    born: Instant,
    /// Of the group's rate.
    share: f32,
    mark: Mark,
}

/// Two facts about the present span, and a count of spans that voids the wake-ups of earlier ones.
#[derive(Clone, Copy, Default)]
struct Mark(u32);

impl Mark {
    const OUTDATED: u32 = 1;
    /// The wake-up is a read that XFetch has chosen.
    const STRUCK: u32 = 2;

    fn span(self) -> u32 {
        self.0 >> 2
    }

    fn next(self, outdated: bool, struck: bool) -> Self {
        Self(
            (self.span() + 1) << 2
                | (u32::from(outdated) * Self::OUTDATED)
                | (u32::from(struck) * Self::STRUCK),
        )
    }

    fn has(self, fact: u32) -> bool {
        self.0 & fact != 0
    }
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
        let flock = |(index, group): (usize, &crate::scenario::Group)| {
            let (front, layer) = group
                .path()
                .next()
                .filter(|_| paces[index] == Pace::FastForward)?;
            let (copies, popularity) = (scenario.storage(front)?.copies, heat.popularity(index));
            let first_stream = sleepers.len() as u32;
            sleepers.reserve(group.traffic.keys as usize * copies as usize);
            for rank in 0..group.traffic.keys {
                let sleeper = Sleeper {
                    since: Instant::START,
                    until: Instant::START,
                    born: Instant::START,
                    share: (popularity.share(rank) / f64::from(copies)) as f32,
                    mark: Mark::default(),
                };
                sleepers.extend(std::iter::repeat_n(sleeper, copies as usize));
            }
            first_streams.push((first_stream, index));
            let rate = RateCurve::of(scenario, index, |group| 1.0 - group.front_bypass());
            Some(Flock {
                front,
                keys: group.traffic.keys,
                copies,
                first_stream,
                last_answerable: frame.end - layer.latency,
                lookup_time: layer.latency,
                ledger: Ledger::new(index, group, &rate, frame, seed.of(index)),
                undrawn_reads: vec![
                    0.0;
                    if heat.counts_reads() {
                        group.traffic.keys as usize
                    } else {
                        0
                    }
                ],
                recent: scenario
                    .app
                    .retry_budget
                    .map(|_| RecentSleep::new(seed.of(index).rng(Concern::Retries))),
                rate,
            })
        };
        Self {
            keys: keys.clone(),
            flocks: scenario.groups().iter().enumerate().map(flock).collect(),
            sleepers,
            wake_ups: WakeUps::default(),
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
        let read_by = |stream: u32| {
            let later = self.first_streams[1..].partition_point(|&(first, _)| first <= stream);
            let group = self.first_streams[later].1;
            let flock = self.flocks[group].as_ref()?;
            let (rank, copy) = flock.rank_and_copy(stream);
            let key = self.keys.key(group, rank);
            Some((flock.front, Place { key, copy }))
        };
        self.wake_ups.calendar.preview(|WakeUp { stream, .. }| {
            let Sleeper { since, mark, .. } = self.sleepers[stream as usize];
            black_box((since, mark));
            if let Some((front, place)) = read_by(stream) {
                layers[front as usize].touch(place);
            }
        });
        let WakeUp { stream, .. } = self.wake_ups.pop(now, is_live(&self.sleepers))?;
        let (front, place) = read_by(stream)?;
        let struck = self.sleepers[stream as usize].mark.has(Mark::STRUCK);
        Some((front, place, struck))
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
            sleeper.mark.0 |= Mark::OUTDATED;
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

impl Flock {
    #[inline]
    fn streams_of(&self, rank: u32) -> Range<u32> {
        let first = self.first_stream + rank * self.copies;
        first..first + self.copies
    }

    #[inline]
    fn rank_and_copy(&self, stream: u32) -> (u32, u32) {
        let position = stream - self.first_stream;
        (position / self.copies, position % self.copies)
    }

    /// Enters the hits of one of a key's streams, up to `time`, in the ledger.
    #[inline(always)]
    fn settle(&mut self, sleeper: &mut Sleeper, rank: u32, time: Instant, recorder: &mut Recorder) {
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
