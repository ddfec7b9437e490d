//! Fast-forward: cost follows misses, not requests.
//!
//! Poisson arrivals split into independent streams, one for each key and copy of the front layer,
//! and have no memory. While a read would be a plain hit, the stream sleeps: the next request that
//! matters is the first after that time, one exponential draw later. The hits in between go to the
//! [`Ledger`] in bulk. Any change to the entry closes the span and opens a new one.

mod ledger;
mod pace;
mod recent;

use ledger::{Ledger, Slept};
pub(super) use pace::choose_pace;
use recent::RecentSleep;

use super::cache::Outlook;
use super::calendar::Calendar;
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
    streams: usize,
    wake_ups: Calendar<WakeUp>,
    /// The first stream of each group, and the group.
    first_streams: Vec<(u32, usize)>,
    rng: Rng,
}

/// One group's streams.
struct Flock {
    front: Level,
    copies: u32,
    first_stream: u32,
    /// Of the requests that do not bypass the front layer.
    rate: RateCurve,
    /// A request that arrives later is still looking when the run ends, so it is no plain hit.
    last_answerable: Instant,
    lookup_time: Span,
    sleepers: Vec<Sleeper>,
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

#[derive(Clone, Copy)]
struct WakeUp {
    stream: u32,
    span: u32,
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
        let (mut streams, mut first_streams) = (0, Vec::new());
        let flock = |(index, group): (usize, &crate::scenario::Group)| {
            let (front, layer) = group
                .path()
                .next()
                .filter(|_| paces[index] == Pace::FastForward)?;
            let (copies, popularity) = (scenario.storage(front)?.copies, heat.popularity(index));
            let mut sleepers = Vec::with_capacity(group.traffic.keys as usize * copies as usize);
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
            let first_stream = streams as u32;
            first_streams.push((first_stream, index));
            streams += sleepers.len();
            let rate = RateCurve::of(scenario, index, |group| 1.0 - group.front_bypass());
            Some(Flock {
                front,
                copies,
                first_stream,
                last_answerable: frame.end - layer.latency,
                lookup_time: layer.latency,
                sleepers,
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
            streams,
            wake_ups: Calendar::default(),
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
    fn wake(&mut self, now: Instant) -> Option<(Level, Place, bool)> {
        let (_, wake_up) = self.wake_ups.pop_through(now)?;
        let (group, flock, position) = locate(&self.first_streams, &self.flocks, wake_up)?;
        let (rank, copy) = match flock.copies {
            1 => (position, 0),
            copies => (position / copies, position % copies),
        };
        let key = self.keys.key(group, rank);
        let struck = flock.sleepers[position as usize].mark.has(Mark::STRUCK);
        Some((flock.front, Place { key, copy }, struck))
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
        let position = self.keys.rank(place.key) * flock.copies + place.copy;
        flock.settle(position, now, recorder);
        let sleeper = &mut flock.sleepers[position as usize];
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
            let wake_up = WakeUp {
                stream: flock.first_stream + position,
                span: sleeper.mark.span(),
            };
            self.wake_ups.push(wake_at, wake_up);
            let is_live =
                |&wake_up: &WakeUp| locate(&self.first_streams, &self.flocks, wake_up).is_some();
            self.wake_ups.prune(self.streams, is_live);
        }
    }

    /// From now on, the hits that the stream reading `place` answers are of an outdated value.
    pub fn outdate(&mut self, place: Place, now: Instant, recorder: &mut Recorder) {
        if let Some(flock) = &mut self.flocks[place.key.group()] {
            let position = self.keys.rank(place.key) * flock.copies + place.copy;
            flock.settle(position, now - flock.lookup_time, recorder);
            flock.sleepers[position as usize].mark.0 |= Mark::OUTDATED;
        }
    }

    /// Draws the number of reads of `key` that have been slept through since it was last asked.
    pub fn draw_reads(&mut self, key: Key, now: Instant, recorder: &mut Recorder) -> u64 {
        let Some(flock) = &mut self.flocks[key.group()] else {
            return 0;
        };
        let rank = self.keys.rank(key);
        for position in rank * flock.copies..(rank + 1) * flock.copies {
            flock.settle(position, now, recorder);
        }
        self.rng
            .poisson(std::mem::take(&mut flock.undrawn_reads[rank as usize]))
    }

    /// How many requests have been slept through in the retry budget's window.
    pub fn recent_requests(&mut self, now: Instant) -> u64 {
        let count = |flock: &mut Flock| Some(flock.recent.as_mut()?.requests(now, &flock.rate));
        self.flocks.iter_mut().flatten().filter_map(count).sum()
    }

    pub fn finish(self, ended: Instant, recorder: &mut Recorder) {
        for mut flock in self.flocks.into_iter().flatten() {
            for position in 0..flock.sleepers.len() as u32 {
                flock.settle(position, ended, recorder);
            }
            flock
                .ledger
                .close(flock.front, &flock.rate, ended, recorder);
        }
    }
}

/// The group, flock and position of the stream that `wake_up` is for, if it still applies.
#[inline]
fn locate<'f>(
    first_streams: &[(u32, usize)],
    flocks: &'f [Option<Flock>],
    wake_up: WakeUp,
) -> Option<(usize, &'f Flock, u32)> {
    let (first, group) =
        first_streams[first_streams[1..].partition_point(|&(first, _)| first <= wake_up.stream)];
    let (flock, position) = (flocks[group].as_ref()?, wake_up.stream - first);
    (flock.sleepers[position as usize].mark.span() == wake_up.span)
        .then_some((group, flock, position))
}

impl Flock {
    /// Enters a stream's hits up to `time` in the ledger.
    #[inline]
    fn settle(&mut self, position: u32, time: Instant, recorder: &mut Recorder) {
        let sleeper = &mut self.sleepers[position as usize];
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
                self.undrawn_reads[(position / self.copies) as usize] +=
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
        if let Some((front, place, struck)) = self.sleep.wake(self.now()) {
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
