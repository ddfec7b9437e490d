//! The database: a query waits for a connection, runs, and ends in a value or an error.

mod cores;

use std::collections::hash_map::Entry;

use cores::Cores;
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::agenda::{FetchId, QueryId};
use super::random::{Concern, Draw, Rng, Seed};
use super::resource::{Admission, Resource};
use super::source::Value;
use crate::fact::{Crowd, Fact, Key, Load, Observer, PoolLevel};
use crate::scenario::{Phase, Scenario};
use crate::time::{Instant, Span};

/// One trip to the database.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub fetch: FetchId,
    pub pool: u32,
    pub load: Load,
    pub state: QueryState,
}

#[derive(Clone, Copy)]
pub(super) enum QueryState {
    Queued,
    /// With what it read as it got its connection.
    Running(Value),
}

pub(super) struct Database<'a> {
    phase: &'a Phase,
    queries: SlotMap<QueryId, Query>,
    /// One for the fleet, or one for each instance.
    pools: Vec<Resource<QueryId>>,
    total: PoolLevel,
    /// `None` where queries never slow each other.
    cores: Option<Cores>,
    /// By key: its queries under way, and the wrapping microsecond in which the first was asked for.
    loading: FxHashMap<u32, (Crowd, u32)>,
    rng: Rng,
}

impl<'a> Database<'a> {
    pub fn new(scenario: &'a Scenario, seed: Seed) -> Self {
        let bounded = scenario.phases().any(|(_, phase)| phase.db.cores.is_some());
        let phase = &scenario.initial;
        Self {
            phase,
            queries: SlotMap::default(),
            pools: vec![Resource::default(); phase.db.pools(&scenario.app) as usize],
            total: PoolLevel::default(),
            cores: bounded.then(Cores::default),
            loading: FxHashMap::default(),
            rng: seed.rng(Concern::Queries),
        }
    }

    pub fn enter(&mut self, phase: &'a Phase, now: Instant, observer: &mut impl Observer) {
        self.phase = phase;
        observer.observe(now, Fact::DatabaseSized(self.size(), phase.db.cores));
    }

    pub fn pools(&self) -> u32 {
        self.pools.len() as u32
    }

    /// The fleet's connections.
    pub fn size(&self) -> u64 {
        u64::from(self.phase.db.pool) * u64::from(self.pools())
    }

    pub fn busy_share(&self) -> f64 {
        f64::from(self.total.connections) / self.size() as f64
    }

    pub fn is_queued(&self, id: QueryId) -> bool {
        (self.queries.get(id)).is_some_and(|it| matches!(it.state, QueryState::Queued))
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
        let (db, now, pool) = (&self.phase.db, load.asked, instance.min(self.pools() - 1));
        let others = self.loading.entry(load.key.id);
        let is_duplicate = matches!(others, Entry::Occupied(_));
        let load = Load {
            is_duplicate,
            ..load
        };
        let state = QueryState::Queued;
        let id = self.queries.insert(Query {
            fetch,
            pool,
            load,
            state,
        });
        let admission = self.pools[pool as usize].acquire(id, db.pool, db.queue);
        if admission == Admission::Refused {
            self.queries.remove(id);
            observer.observe(now, Fact::LoadRefused(load));
            return (id, admission);
        }
        self.total.queue += 1;
        let micros = (now.nanos() / 1_000) as u32;
        let (crowd, first_asked) = others.or_insert((Crowd::default(), micros));
        let query_time = self.phase.groups[load.key.group()].query_time;
        let is_prompt = !is_duplicate
            || f64::from(micros.wrapping_sub(*first_asked)) / 1e6 < query_time.mean_seconds();
        crowd.loads += 1;
        crowd.herd = (crowd.herd + u32::from(is_prompt)).min(crowd.loads);
        observer.observe(now, Fact::LoadAsked(load, *crowd));
        (id, admission)
    }

    /// The next query in a pool's queue, if there is a connection for it. It must be started.
    #[inline]
    pub fn admit(&mut self, pool: u32) -> Option<QueryId> {
        self.pools[pool as usize].admit(self.phase.db.pool, |id| self.queries.contains_key(id))
    }

    /// Returns its key, and how long it will take, unless that depends on the others.
    #[inline]
    pub fn start(
        &mut self,
        id: QueryId,
        read: impl FnOnce(&Load) -> Value,
        observer: &mut impl Observer,
    ) -> (Key, Option<Span>) {
        let query = &mut self.queries[id];
        let value = read(&query.load);
        query.state = QueryState::Running(value);
        self.total.queue -= 1;
        self.total.connections += 1;
        observer.observe(value.born, Fact::QueryStarted(query.load));
        let work = (self.rng).duration(self.phase.groups[query.load.key.group()].query_time);
        let Some(cores) = &mut self.cores else {
            return (query.load.key, Some(work));
        };
        cores.start(id, work, value.born);
        (query.load.key, None)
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
        let pool = &mut self.pools[query.pool as usize];
        let started = match query.state {
            QueryState::Queued => {
                pool.withdraw();
                self.total.queue -= 1;
                None
            }
            QueryState::Running(value) => {
                pool.release();
                self.total.connections -= 1;
                Some(value.born)
            }
        };
        if let Entry::Occupied(mut entry) = self.loading.entry(query.load.key.id) {
            entry.get_mut().0.loads -= 1;
            if entry.get().0.loads == 0 {
                entry.remove();
            }
        }
        observer.observe(now, Fact::LoadEnded(query.load, started));
        Some(query)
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
        let is_running = |id| self.queries.contains_key(id);
        (self.cores.as_mut()?).share(self.total.connections, self.phase.db.cores, now, is_running)
    }
}
