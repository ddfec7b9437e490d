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
struct Query {
    errand: Errand,
    load: Load,
    state: QueryState,
}

/// Whom a query is for.
#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub fetch: FetchId,
    pub instance: u32,
    pub pool: u32,
    /// The deadline of its attempt has passed while it was under way.
    pub is_late: bool,
    pub has_riders: bool,
}

/// With the connection, and since when it has had that.
#[derive(Clone, Copy)]
enum QueryState {
    Queued,
    Connecting(Connection, Instant),
    /// With what it read as it began to run.
    Running(Connection, Instant, Value),
}

/// What comes of a query's turn.
pub(super) enum Start {
    /// With its key, and how long it will take unless that depends on the others.
    Running(Key, Option<Span>),
    Connecting(Span),
    /// The server allows no further connection, and the query is over.
    Refused(Errand),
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

    /// `None` if the query is not running, or shares a core.
    pub fn runs_unhindered_since(&self, id: QueryId) -> Option<Instant> {
        let has_core = self
            .phase
            .db
            .cores
            .is_none_or(|it| self.total.connections <= it);
        match self.queries.get(id)?.state {
            QueryState::Running(_, since, _) if has_core => Some(since),
            _ => None,
        }
    }

    pub fn is_loading(&self, key: Key) -> bool {
        self.loading.contains_key(&key.id)
    }

    pub fn is_timely(&self, id: QueryId) -> bool {
        self.queries.get(id).is_some_and(|it| !it.errand.is_late)
    }

    /// Returns whom the query is for, unless it was late already.
    pub fn mark_late(&mut self, id: QueryId) -> Option<Errand> {
        let errand = &mut self.queries.get_mut(id)?.errand;
        (!std::mem::replace(&mut errand.is_late, true)).then_some(*errand)
    }

    /// Asks an instance's pool for a connection. A query that is granted one must be started.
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
            errand: Errand {
                fetch,
                instance,
                pool,
                is_late: false,
                has_riders: false,
            },
            load,
            state: QueryState::Queued,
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
        query.errand.has_riders = true;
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

    /// The next query in a pool's queue, if there is a connection for it. It must be started.
    #[inline(always)]
    pub fn admit(&mut self, pool: u32) -> Option<QueryId> {
        self.pools.admit(pool, |id| self.queries.contains_key(id))
    }

    #[inline(always)]
    pub fn start(
        &mut self,
        id: QueryId,
        source: &Source<'_>,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Start {
        let query = &mut self.queries[id];
        self.total.queue -= 1;
        let Some(connection) = self.pools.connect(query.errand.pool) else {
            return Start::Refused(self.refuse(id, now, observer));
        };
        self.total.connections += 1;
        observer.observe(now, Fact::QueryStarted(query.load));
        if connection.is_new
            && let takes = self.rng.duration(self.phase.db.connect)
            && takes > Span::ZERO
        {
            query.state = QueryState::Connecting(connection, now);
            self.connecting += 1;
            return Start::Connecting(takes);
        }
        self.run(id, (connection, now), source, now)
    }

    /// Starts a query whose connection has opened, unless it is over.
    pub fn connected(&mut self, id: QueryId, source: &Source<'_>, now: Instant) -> Option<Start> {
        let QueryState::Connecting(connection, since) = self.queries.get(id)?.state else {
            return None;
        };
        self.connecting -= 1;
        Some(self.run(id, (connection, since), source, now))
    }

    #[cold]
    fn refuse(&mut self, id: QueryId, now: Instant, observer: &mut impl Observer) -> Errand {
        let Query { errand, load, .. } = self.queries.remove(id).expect("it was its turn");
        observer.observe(now, Fact::Rejected(load.key.group()));
        self.forget(id, errand, load.key, now, observer);
        observer.observe(now, Fact::LoadEnded(load, None));
        errand
    }

    #[inline(always)]
    fn run(
        &mut self,
        id: QueryId,
        (connection, since): (Connection, Instant),
        source: &Source<'_>,
        now: Instant,
    ) -> Start {
        let query = &mut self.queries[id];
        let (key, lag) = (query.load.key, self.rng.duration(self.phase.db.replica_lag));
        query.state = QueryState::Running(connection, since, source.read_behind(key, lag, now));
        if query.errand.has_riders {
            for rider in self.riders.get_mut(&id).into_iter().flatten() {
                rider.value = Some(source.read_behind(rider.key, lag, now));
            }
        }
        let work = (self.rng).duration(self.phase.groups[key.group()].query_time);
        let Some(cores) = &mut self.cores else {
            return Start::Running(key, Some(work));
        };
        cores.start(id, work, now);
        Start::Running(key, None)
    }

    /// Takes a query out of the queue, or frees its connection. Returns what it read too, if it ran.
    #[inline(always)]
    pub fn end(
        &mut self,
        id: QueryId,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Option<(Errand, Option<Value>)> {
        let Query {
            errand,
            load,
            state,
        } = self.queries.remove(id)?;
        let (started, value) = match state {
            QueryState::Queued => {
                self.pools.withdraw(errand.pool);
                self.total.queue -= 1;
                (None, None)
            }
            QueryState::Connecting(_, since) => {
                self.pools.release(errand.pool, errand.instance, None);
                (self.total.connections, self.connecting) =
                    (self.total.connections - 1, self.connecting - 1);
                (Some(since), None)
            }
            QueryState::Running(connection, since, value) => {
                (self.pools).release(errand.pool, errand.instance, Some(connection));
                self.total.connections -= 1;
                (Some(since), Some(value))
            }
        };
        self.forget(id, errand, load.key, now, observer);
        observer.observe(now, Fact::LoadEnded(load, started));
        Some((errand, value))
    }

    #[inline(always)]
    fn forget(
        &mut self,
        id: QueryId,
        errand: Errand,
        key: Key,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        unload(&mut self.loading, key);
        if errand.has_riders {
            for rider in &self.riders[&id] {
                unload(&mut self.loading, rider.key);
                observer.observe(now, Fact::Batched(rider.key, false));
            }
        }
    }

    /// Those of a query that is over.
    pub fn take_riders(&mut self, id: QueryId) -> Vec<Rider> {
        self.riders.remove(&id).unwrap_or_default()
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

#[inline(always)]
fn unload(loading: &mut FxHashMap<u32, (Crowd, u32)>, key: Key) {
    if let Entry::Occupied(mut entry) = loading.entry(key.id) {
        entry.get_mut().0.loads -= 1;
        if entry.get().0.loads == 0 {
            entry.remove();
        }
    }
}
