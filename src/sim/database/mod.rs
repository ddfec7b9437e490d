//! The database: a query waits for a connection, runs, and ends in a value or an error.

mod cores;
mod pools;

use std::collections::hash_map::Entry;

use cores::Cores;
use pools::{Connection, Pools};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::agenda::{FetchId, QueryId};
use super::random::{Concern, Draw, Rng, Seed};
use super::resource::Admission;
use super::source::{Source, Value};
use crate::fact::{Crowd, Fact, Key, Load, Observer, PoolLevel};
use crate::scenario::{Phase, Scenario};
use crate::time::{Instant, Span};

/// One trip to the database.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub fetch: FetchId,
    pub instance: u32,
    pub pool: u32,
    pub load: Load,
    state: QueryState,
    /// The deadline of its attempt has passed while it was under way.
    pub is_late: bool,
    has_riders: bool,
}

/// With the connection, and since when it has had that.
#[derive(Clone, Copy)]
enum QueryState {
    Queued,
    Connecting(Connection, Instant),
    /// With what it read as it began to run.
    Running(Connection, Instant, Value),
}

impl Query {
    #[inline]
    pub fn value(&self) -> Option<Value> {
        match self.state {
            QueryState::Running(.., value) => Some(value),
            _ => None,
        }
    }
}

/// A further key of a batch's query.
#[derive(Clone, Copy)]
pub(super) struct Rider {
    pub fetch: FetchId,
    pub key: Key,
    pub value: Option<Value>,
}

pub(super) struct Database<'a> {
    phase: &'a Phase,
    queries: SlotMap<QueryId, Query>,
    riders: FxHashMap<QueryId, Vec<Rider>>,
    pools: Pools<'a>,
    total: PoolLevel,
    connecting: u32,
    /// `None` where queries never slow each other.
    cores: Option<Cores>,
    /// By key: its queries under way, and the wrapping microsecond in which the first was asked for.
    loading: FxHashMap<u32, (Crowd, u32)>,
    rng: Rng,
}

impl<'a> Database<'a> {
    pub fn new(scenario: &'a Scenario, seed: Seed) -> Self {
        let bounded = scenario.phases().any(|(_, phase)| phase.db.cores.is_some());
        Self {
            phase: &scenario.initial,
            queries: SlotMap::default(),
            riders: FxHashMap::default(),
            pools: Pools::new(scenario),
            total: PoolLevel::default(),
            connecting: 0,
            cores: bounded.then(Cores::default),
            loading: FxHashMap::default(),
            rng: seed.rng(Concern::Queries),
        }
    }

    pub fn enter(&mut self, phase: &'a Phase, now: Instant, observer: &mut impl Observer) {
        self.phase = phase;
        self.pools.enter(phase);
        observer.observe(
            now,
            Fact::DatabaseSized(phase.usable_connections(), phase.db.cores),
        );
    }

    pub fn pools(&self) -> u32 {
        self.pools.len()
    }

    pub fn restart(&mut self, instance: u32) {
        self.pools.restart(instance);
    }

    pub fn busy_share(&self) -> f64 {
        f64::from(self.total.connections) / self.phase.connections() as f64
    }

    #[inline]
    pub fn wait_timeout(&self, group: usize) -> Option<Span> {
        self.pools.settings(group).wait_timeout
    }

    pub fn is_queued(&self, id: QueryId) -> bool {
        (self.queries.get(id)).is_some_and(|it| matches!(it.state, QueryState::Queued))
    }

    pub fn is_loading(&self, key: Key) -> bool {
        self.loading.contains_key(&key.id)
    }

    /// Returns the query, unless it was late already.
    pub fn mark_late(&mut self, id: QueryId) -> Option<&Query> {
        let query = self.queries.get_mut(id).filter(|it| !it.is_late)?;
        query.is_late = true;
        Some(query)
    }

    /// Asks an instance's pool for a connection. A query that is granted one must be connected.
    #[inline]
    pub fn ask(
        &mut self,
        fetch: FetchId,
        instance: u32,
        load: Load,
        observer: &mut impl Observer,
    ) -> (QueryId, Admission) {
        let (now, group) = (load.asked, load.key.group());
        let pool = self.pools.find(group, instance);
        let others = self.loading.entry(load.key.id);
        let is_duplicate = matches!(others, Entry::Occupied(_));
        let load = Load {
            is_duplicate,
            ..load
        };
        let id = self.queries.insert(Query {
            fetch,
            instance,
            pool,
            load,
            state: QueryState::Queued,
            is_late: false,
            has_riders: false,
        });
        let admission = self.pools.acquire(pool, group, id);
        if admission == Admission::Refused {
            self.queries.remove(id);
            observer.observe(now, Fact::LoadRefused(load));
            return (id, admission);
        }
        self.total.queue += 1;
        let (crowd, first_asked) = others.or_insert((Crowd::default(), micros(now)));
        let query_time = self.phase.groups[group].query_time;
        let is_prompt = !is_duplicate
            || f64::from(micros(now).wrapping_sub(*first_asked)) / 1e6 < query_time.mean_seconds();
        crowd.loads += 1;
        crowd.herd = (crowd.herd + u32::from(is_prompt)).min(crowd.loads);
        observer.observe(now, Fact::LoadAsked(load, *crowd));
        (id, admission)
    }

    /// Adds a key to the query that has just been asked for.
    pub fn add_rider(
        &mut self,
        id: QueryId,
        fetch: FetchId,
        key: Key,
        observer: &mut impl Observer,
    ) {
        let query = &mut self.queries[id];
        let (now, value) = (query.load.asked, None);
        query.has_riders = true;
        self.riders
            .entry(id)
            .or_default()
            .push(Rider { fetch, key, value });
        let (crowd, _) = self
            .loading
            .entry(key.id)
            .or_insert((Crowd::default(), micros(now)));
        crowd.loads += 1;
        observer.observe(now, Fact::Batched(key, true));
    }

    /// The next query in a pool's queue, if there is a connection for it. It must be connected.
    #[inline]
    pub fn admit(&mut self, pool: u32) -> Option<QueryId> {
        self.pools.admit(pool, |id| self.queries.contains_key(id))
    }

    /// Gives a query its connection, and tells how long that takes to open. If the server refuses
    /// one, the query is over.
    #[inline(always)]
    pub fn connect(
        &mut self,
        id: QueryId,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Result<Span, Query> {
        let query = &mut self.queries[id];
        self.total.queue -= 1;
        let Some(connection) = self.pools.connect(query.pool) else {
            return Err(self.refuse(id, now, observer));
        };
        query.state = QueryState::Connecting(connection, now);
        self.total.connections += 1;
        self.connecting += 1;
        observer.observe(now, Fact::QueryStarted(query.load));
        Ok(match connection.is_new {
            true => self.rng.duration(self.phase.db.connect),
            false => Span::ZERO,
        })
    }

    #[cold]
    fn refuse(&mut self, id: QueryId, now: Instant, observer: &mut impl Observer) -> Query {
        let query = self.queries.remove(id).expect("it was its turn");
        observer.observe(now, Fact::Rejected(query.load.key.group()));
        self.forget(id, &query, None, now, observer);
        query
    }

    /// Starts a query whose connection is open. Returns its key, and how long it will take unless
    /// that depends on the others.
    #[inline(always)]
    pub fn run(
        &mut self,
        id: QueryId,
        source: &Source<'_>,
        now: Instant,
    ) -> Option<(Key, Option<Span>)> {
        let query = self.queries.get_mut(id)?;
        let (QueryState::Connecting(connection, since), key) = (query.state, query.load.key) else {
            return None;
        };
        let lag = self.rng.duration(self.phase.db.replica_lag);
        query.state = QueryState::Running(connection, since, source.read_behind(key, lag, now));
        if query.has_riders {
            for rider in self.riders.entry(id).or_default() {
                rider.value = Some(source.read_behind(rider.key, lag, now));
            }
        }
        self.connecting -= 1;
        let work = (self.rng).duration(self.phase.groups[key.group()].query_time);
        let Some(cores) = &mut self.cores else {
            return Some((key, Some(work)));
        };
        cores.start(id, work, now);
        Some((key, None))
    }

    /// Takes a query out of the queue, or frees its connection.
    #[inline]
    pub fn end(
        &mut self,
        id: QueryId,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Option<Query> {
        let query = self.queries.remove(id)?;
        let started = match query.state {
            QueryState::Queued => {
                self.pools.withdraw(query.pool);
                self.total.queue -= 1;
                None
            }
            QueryState::Connecting(connection, since)
            | QueryState::Running(connection, since, _) => {
                self.pools.release(query.pool, query.instance, connection);
                self.total.connections -= 1;
                self.connecting -= u32::from(query.value().is_none());
                Some(since)
            }
        };
        self.forget(id, &query, started, now, observer);
        Some(query)
    }

    #[inline(always)]
    fn forget(
        &mut self,
        id: QueryId,
        query: &Query,
        started: Option<Instant>,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let mut unload = |key: Key| {
            if let Entry::Occupied(mut entry) = self.loading.entry(key.id) {
                entry.get_mut().0.loads -= 1;
                if entry.get().0.loads == 0 {
                    entry.remove();
                }
            }
        };
        unload(query.load.key);
        if query.has_riders {
            for rider in &self.riders[&id] {
                unload(rider.key);
                observer.observe(now, Fact::Batched(rider.key, false));
            }
        }
        observer.observe(now, Fact::LoadEnded(query.load, started));
    }

    /// Those of a query that is over.
    #[inline]
    pub fn take_riders(&mut self, id: QueryId, query: &Query) -> Option<Vec<Rider>> {
        query.has_riders.then(|| self.riders.remove(&id))?
    }

    #[inline]
    pub fn draw_error(&mut self) -> bool {
        self.rng.chance(self.phase.db.errors)
    }

    /// The query that the cores have finished, if any.
    pub fn finished(&mut self, now: Instant) -> Option<QueryId> {
        self.cores.as_mut()?.finished(now)
    }

    /// Follows any changes to the queries. Returns a time if the cores must be looked at then.
    #[inline(always)]
    pub fn settle(&mut self, now: Instant, observer: &mut impl Observer) -> Option<Instant> {
        observer.observe(now, Fact::PoolChanged(self.total, self.loading.len()));
        let running = self.total.connections - self.connecting;
        (self.cores.as_mut()?).share(running, &self.phase.db, now, |id| {
            self.queries.contains_key(id)
        })
    }
}

#[inline]
fn micros(time: Instant) -> u32 {
    (time.nanos() / 1_000) as u32
}
