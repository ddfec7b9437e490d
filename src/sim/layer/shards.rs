//! The servers of the shared cache: which are down, and the lookups that wait for one.

use rustc_hash::FxHashMap;

use crate::fact::{EventId, Jam, Key};
use crate::sim::agenda::FetchId;
use crate::sim::resource::{Admission, Resource};
use crate::time::{Instant, Span};

/// A line is a jam once it is this long, and would take this long. Any line at a hung shard is one.
const JAM: (u32, Span) = (10, Span::from_millis(20));

pub(in crate::sim) struct Shards {
    shards: Vec<Shard>,
    /// How many are down.
    down: u32,
    /// What a lookup takes of its shard's one thread.
    service: Option<Span>,
    /// The lookups that wait or are being served, and when each was asked for.
    wanted: FxHashMap<FetchId, Instant>,
}

#[derive(Clone, Default)]
struct Shard {
    outage: Option<Downtime>,
    thread: Resource<Lookup>,
    serving: Option<Lookup>,
    /// The jam that was last reported.
    jam: u32,
}

#[derive(Clone, Copy)]
pub(in crate::sim) struct Downtime {
    pub until: Instant,
    pub hangs: bool,
    pub event: EventId,
}

#[derive(Clone, Copy)]
pub(in crate::sim) struct Lookup {
    pub fetch: FetchId,
    pub asked: Instant,
    /// A page may draw a key more than once.
    pub reads: u32,
}

impl Shards {
    pub fn new(count: u32) -> Self {
        Self {
            shards: vec![Shard::default(); count as usize],
            down: 0,
            service: None,
            wanted: FxHashMap::default(),
        }
    }

    pub fn set_throughput(&mut self, throughput: Option<f64>) {
        self.service = throughput.map(|it| Span::from_seconds(it.recip()));
    }

    pub fn len(&self) -> u32 {
        self.shards.len() as u32
    }

    #[inline]
    pub fn of(&self, key: Key) -> u32 {
        key.id % self.len()
    }

    #[inline]
    pub fn outage(&self, key: Key) -> Option<Downtime> {
        (self.down > 0).then(|| self.shards[self.of(key) as usize].outage)?
    }

    #[inline]
    pub fn is_down(&self, key: Key) -> bool {
        self.outage(key).is_some()
    }

    /// Whether a lookup of the key begins at once.
    #[inline]
    pub fn is_free(&self, key: Key) -> bool {
        self.service.is_none() && !self.is_down(key)
    }

    /// Of outages that overlap, the latest sets the mode and the longest the end.
    pub fn take_down(&mut self, index: u32, downtime: Downtime) {
        let outage = &mut self.shards[index as usize].outage;
        self.down += u32::from(outage.is_none());
        let until = outage.map_or(downtime.until, |it| it.until.max(downtime.until));
        *outage = Some(Downtime { until, ..downtime });
    }

    /// Tells whether the shard's outage has just ended.
    pub fn bring_back(&mut self, index: u32, now: Instant) -> bool {
        let ended = self.shards[index as usize]
            .outage
            .take_if(|it| it.until <= now);
        self.down -= u32::from(ended.is_some());
        ended.is_some()
    }

    /// Puts a lookup in line. [`Self::serve_next`] must follow.
    pub fn ask(&mut self, index: u32, lookup: Lookup) -> Admission {
        let shard = &mut self.shards[index as usize];
        if shard.outage.is_some_and(|it| !it.hangs) {
            return Admission::Refused;
        }
        self.wanted.insert(lookup.fetch, lookup.asked);
        // With no thread on offer it always joins the line, so that serving has one way in.
        shard.thread.acquire(lookup, 0, None)
    }

    /// Begins the next lookup if the shard can, and tells how long that takes. One that refuses
    /// gets through its line at once.
    pub fn serve_next(&mut self, index: u32) -> Option<Span> {
        let shard = &mut self.shards[index as usize];
        let threads = u32::from(shard.outage.is_none_or(|it| !it.hangs));
        let is_wanted = |it: Lookup| self.wanted.get(&it.fetch) == Some(&it.asked);
        let lookup = shard.thread.admit(threads, is_wanted)?;
        shard.serving = Some(lookup);
        let service = self.service.filter(|_| shard.outage.is_none());
        Some(service.unwrap_or_default().scaled(lookup.reads.into()))
    }

    /// Frees the thread, and returns its lookup unless that has been given up.
    pub fn served(&mut self, index: u32) -> Option<Lookup> {
        let shard = &mut self.shards[index as usize];
        let lookup = shard.serving.take()?;
        shard.thread.release();
        (self.asked(lookup.fetch) == Some(lookup.asked))
            .then(|| self.wanted.remove(&lookup.fetch))?;
        Some(lookup)
    }

    /// The lookups that are jammed at a shard, if that has changed since this was last asked.
    pub fn jam(&mut self, index: u32) -> Option<Jam> {
        let shard = &mut self.shards[index as usize];
        let (line, outage) = (shard.thread.users(), shard.outage.filter(|it| it.hangs));
        let is_long = line >= JAM.0
            && self
                .service
                .is_some_and(|it| it.scaled(line.into()) >= JAM.1);
        let lookups = if is_long || outage.is_some() { line } else { 0 };
        let before = std::mem::replace(&mut shard.jam, lookups);
        (before != lookups).then(|| Jam {
            shard: index,
            before,
            lookups,
            event: outage.map(|it| it.event),
        })
    }

    /// When the fetch asked for the lookup that it is waiting for.
    pub fn asked(&self, fetch: FetchId) -> Option<Instant> {
        self.wanted.get(&fetch).copied()
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Gives up the lookup that a fetch is waiting for, if there is one.
    pub fn withdraw(&mut self, index: u32, fetch: FetchId) {
        if let Some(asked) = self.wanted.remove(&fetch) {
            let shard = &mut self.shards[index as usize];
            if shard
                .serving
                .is_none_or(|it| (it.fetch, it.asked) != (fetch, asked))
            {
                shard.thread.withdraw();
            }
        }
    }
}
