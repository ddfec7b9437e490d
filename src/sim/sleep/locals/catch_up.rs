//! Draws what one instance holds of one key, by playing the requests that it has slept through. Only
//! the misses are drawn, and the last hit before each moment at which the entry could be evicted.

use super::history::{History, Stretch};
use super::{Known, LONG_AGO, Lookup};
use crate::scenario::{Invalidation, Layer, Lifetime, TtlPolicy};
use crate::sim::random::{Concern, Draw, Rng, Seed, at_tail};
use crate::time::{Instant, Span};

/// This share of the deletes may come too late to be remembered.
const FORGOTTEN_TAIL: f64 = 1e-6;
/// So many TTLs are played. What came before them sets only the phase of the entry's cycles.
const TTLS_PLAYED: f64 = 3.0;
/// Likewise so many mean lives of an entry that is evicted sooner.
const LIVES_PLAYED: f64 = 6.0;
/// An entry that expects this many hits within the idle limit is never evicted.
const SAFE_HITS: f64 = 30.0;

#[derive(Clone, Copy)]
pub(in crate::sim) struct Entry {
    pub stored: Instant,
    pub expires: Instant,
    pub used: Instant,
    pub born: Instant,
    pub outdated: bool,
}

/// How the local layer keeps an entry.
pub(super) struct Retention {
    policy: TtlPolicy,
    shortest: Span,
    longest: Span,
    /// Of a lookup in the shared cache.
    fill_time: Span,
    deletes: Option<Invalidation>,
    horizon: Span,
    seed: Seed,
}

impl Retention {
    pub fn new(layer: &Layer, fill_time: Span, seed: Seed) -> Option<Self> {
        let (shortest, longest) = layer.ttl.ranges(layer.ttl.base).next()?;
        let lag = layer
            .invalidation
            .map(|it| at_tail(it.delay, FORGOTTEN_TAIL));
        Some(Self {
            policy: layer.ttl.clone(),
            shortest,
            longest,
            fill_time,
            deletes: layer.invalidation,
            horizon: longest + fill_time + lag.unwrap_or_default(),
            seed,
        })
    }

    /// Nothing that happened longer ago decides what is held.
    pub fn horizon(&self) -> Span {
        self.horizon
    }

    pub fn has_deletes(&self) -> bool {
        self.deletes.is_some()
    }

    pub fn entry(&self, stored: Instant, born: Instant, outdated: bool, rng: &mut Rng) -> Entry {
        let (ttl, jitter) = (self.policy.base, self.policy.jitter);
        let ttl = self
            .policy
            .jittered(Lifetime { ttl, jitter }, rng.fraction());
        let (expires, used) = (stored + ttl, stored);
        Entry {
            stored,
            expires,
            used,
            born,
            outdated,
        }
    }

    /// How long the deletes of one change take to reach an instance: the same whenever it is asked.
    pub fn delete_lags(&self, change: u64, instance: u32) -> impl Iterator<Item = Span> {
        let mut rng = self
            .seed
            .of_bits(change)
            .of_bits(instance.into())
            .rng(Concern::Locals);
        let channel = self.deletes.filter(|it| !rng.chance(it.loss));
        let count = channel.map_or(0, |it| 1 + u8::from(rng.chance(it.duplicate)));
        (0..count).filter_map(move |_| Some(rng.duration(channel?.delay)))
    }
}

pub(super) struct CatchUp<'a> {
    pub retention: &'a Retention,
    pub history: &'a History,
    pub lookup: Lookup<'a>,
    pub instance: u32,
    /// Of the group's slept requests.
    pub share: f64,
    pub idle_limit: Span,
}

impl CatchUp<'_> {
    /// What is held now.
    pub fn since(&self, known: Known, rng: &mut Rng) -> Option<Entry> {
        let now = self.lookup.now;
        let unused = now
            - self
                .idle_limit
                .min(self.retention.longest + self.retention.fill_time);
        let entry = match self.last_request(known.at.max(unused), now, rng) {
            Some(last) => self.play_until(last, known, rng),
            None => known.entry?,
        };
        (now < self.ends(&entry).min(entry.used + self.idle_limit)).then_some(entry)
    }

    /// When an entry expires or is deleted, by the changes so far.
    pub fn ends(&self, entry: &Entry) -> Instant {
        let changes = self.history.changes(self.lookup.rank);
        let deletes = changes.flat_map(|(number, at)| {
            (self.retention.delete_lags(number, self.instance)).map(move |lag| at + lag)
        });
        deletes
            .filter(|&it| it > entry.stored)
            .fold(entry.expires, Instant::min)
    }

    /// The mean seconds between requests.
    pub fn gap_at(&self, time: Instant) -> f64 {
        (self.share * self.lookup.rate.arrivals.at(time.max(Instant::START))).recip()
    }

    /// The entry that the request at `last` leaves.
    fn play_until(&self, last: Instant, known: Known, rng: &mut Rng) -> Entry {
        let gap = self.gap_at(last);
        let can_idle =
            self.idle_limit < self.retention.longest && self.idle_limit.seconds() < SAFE_HITS * gap;
        let Known { mut at, mut entry } = self.skip_far_past(last, known, gap, rng);
        loop {
            if let Some(mut held) = entry {
                let ends = self.ends(&held);
                let until = ends.min(last).max(at);
                while at < until.min(held.used + self.idle_limit) {
                    if !can_idle {
                        (held.used, at) = (until, until);
                        break;
                    }
                    let to = until.min(held.used + self.idle_limit);
                    held.used = self.last_request(at, to, rng).unwrap_or(held.used);
                    at = to;
                }
                if last < ends.min(held.used + self.idle_limit) {
                    return Entry { used: last, ..held };
                }
            }
            at = self.next_request(at, last, rng).unwrap_or(last);
            let found = self.stretches().find(|it| it.from <= at);
            let (born, outdated) = found.map_or((at, false), |it| (it.born.min(at), it.outdated));
            let mut stored = self.retention.entry(at, born, outdated, rng);
            stored.expires = stored.expires + self.retention.fill_time;
            if at == last {
                return stored;
            }
            entry = Some(stored);
        }
    }

    /// Moves on to a moment, not long before `last`, at which the entry has just gone. The cycles up to
    /// then are drawn as one sum, from the last eviction on.
    fn skip_far_past(&self, last: Instant, known: Known, gap: f64, rng: &mut Rng) -> Known {
        let (shortest, longest) = (
            self.retention.shortest.seconds(),
            self.retention.longest.seconds(),
        );
        let life = gap * (self.idle_limit.seconds() / gap).exp_m1();
        let near = last - Span::from_seconds((TTLS_PLAYED * longest).min(LIVES_PLAYED * life));
        let origin = known.entry.map_or(known.at, |it| it.expires.max(known.at));
        if origin >= near {
            return known;
        }
        let held = shortest.midpoint(longest) + self.retention.fill_time.seconds();
        let (cycle, elapsed) = (
            held + gap,
            (near - origin).seconds().min(life * rng.exponential()),
        );
        let before_near = match origin {
            _ if gap > longest => 0.0,
            LONG_AGO => (cycle * rng.fraction()).min(elapsed),
            _ => {
                let cycles = (elapsed / cycle).floor();
                let jitters = (cycles / 12.0).sqrt() * (longest - shortest) * rng.normal();
                match elapsed - cycles * held - gap * rng.gamma(cycles) - jitters {
                    left if (-longest..2.0 * cycle).contains(&left) => left,
                    left => left.rem_euclid(cycle),
                }
            }
        };
        let (at, entry) = (last.min(near - Span::from_seconds(before_near)), None);
        Known { at, entry }
    }

    /// Before this, the key counts as asleep, and its rate as constant.
    fn remembered_from(&self) -> Instant {
        (self.lookup.now - self.retention.horizon).max(Instant::START)
    }

    /// The latest first.
    fn stretches(&self) -> impl Iterator<Item = Stretch> {
        let (
            Lookup {
                stream, rank, now, ..
            },
            earliest,
        ) = (self.lookup, self.remembered_from());
        let open = stream.is_asleep().then_some(Stretch {
            from: stream.since,
            to: now,
            born: stream.born,
            outdated: stream.outdated,
        });
        let remembered = (open.into_iter().chain(self.history.stretches(rank)))
            .take_while(move |it| it.to > earliest);
        let forgotten = Stretch {
            from: LONG_AGO,
            to: earliest,
            born: Instant::NEVER,
            outdated: false,
        };
        let remembered = remembered.map(move |it| Stretch {
            from: it.from.max(earliest),
            ..it
        });
        remembered.chain([forgotten])
    }

    /// The parts of `from..to` that were slept through, the latest first, each with the group's requests.
    fn parts(&self, from: Instant, to: Instant) -> impl Iterator<Item = (Instant, Instant, f64)> {
        let stretches = self.stretches().take_while(move |it| it.to > from);
        let parts = stretches.map(move |it| (it.from.max(from), it.to.min(to)));
        (parts.filter(|(from, to)| from < to)).map(|(from, to)| (from, to, self.mass(from, to)))
    }

    fn mass(&self, from: Instant, to: Instant) -> f64 {
        let (earliest, rate) = (self.remembered_from(), self.lookup.rate);
        match to <= earliest {
            true => (to - from).seconds() * rate.arrivals.at(earliest),
            false => rate.mass(from, to),
        }
    }

    /// The moment in `from..to` that has so many of the group's requests after it.
    fn before_end(&self, from: Instant, to: Instant, mut mass: f64) -> Option<Instant> {
        self.parts(from, to).find_map(|(from, to, whole)| {
            mass -= whole;
            (mass < 0.0).then(|| match to <= self.remembered_from() {
                true => from + (to - from).scaled(-mass / whole),
                false => self.lookup.rate.after(from, -mass).clamp(from, to),
            })
        })
    }

    fn last_request(&self, from: Instant, to: Instant, rng: &mut Rng) -> Option<Instant> {
        let mass = rng.exponential() / self.share;
        // Most keys are cold, and this spares reading their history.
        let is_beyond = from >= self.remembered_from() && mass >= self.lookup.rate.mass(from, to);
        (!is_beyond).then(|| self.before_end(from, to, mass))?
    }

    fn next_request(&self, from: Instant, to: Instant, rng: &mut Rng) -> Option<Instant> {
        let whole: f64 = self.parts(from, to).map(|(.., mass)| mass).sum();
        let rest = whole - rng.exponential() / self.share;
        (rest > 0.0).then(|| self.before_end(from, to, rest))?
    }
}
