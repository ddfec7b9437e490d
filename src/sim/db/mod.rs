//! The database: a load waits for a connection, runs its query, and ends in a value or a failure.

mod cores;
mod pool;

use std::collections::hash_map::Entry;

use cores::Cores;
use pool::{Admission, Pools};
use rustc_hash::FxHashMap;

use super::agenda::Timer;
use super::engine::Simulation;
use super::random::{Concern, Draw, Rng, Seed};
use super::request::{Answer, Failure, Fetch, FetchId, Stage};
use crate::scenario::Scenario;

pub(super) struct Database {
    pools: Pools,
    /// `None` where queries never slow each other.
    cores: Option<Cores>,
    /// How many loads of each key are waiting or running.
    loading: FxHashMap<u32, u32>,
    rng: Rng,
}

impl Database {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        let bounded = scenario.phases().any(|(_, phase)| phase.db.cores.is_some());
        Self {
            pools: Pools::new(scenario.initial.db.pools(&scenario.app)),
            cores: bounded.then(Cores::default),
            loading: FxHashMap::default(),
            rng: seed.rng(Concern::Queries),
        }
    }
}

impl Simulation<'_> {
    /// The busy share of the fleet's connections.
    pub fn pool_load(&self) -> f64 {
        f64::from(self.db.pools.total.connections)
            / self.phase.db.connections(&self.scenario.app) as f64
    }

    pub fn query(&mut self, id: FetchId) {
        let (settings, fetch) = (&self.phase.db, &mut self.fetches[id]);
        fetch.note_wait();
        let admission = self
            .db
            .pools
            .ask(self.db.pools.of(fetch.route.instance), id, settings);
        if let Admission::Refused = admission {
            return self.finish(id, Err(Failure));
        }
        let loads = self.db.loading.entry(fetch.key.id).or_default();
        fetch.stage = Stage::Queued {
            duplicate: *loads > 0,
        };
        *loads += 1;
        if let Admission::Connected = admission {
            self.start_query(id);
        } else if let Some(patience) = settings.wait_timeout {
            self.agenda.after(patience, Timer::PoolWaitTimesOut(id));
        }
        self.note_pool_change();
    }

    #[inline]
    fn start_query(&mut self, id: FetchId) {
        let (now, key) = (self.now(), self.fetches[id].key);
        let running = Stage::Running(self.read_source(key));
        let was = std::mem::replace(&mut self.fetches[id].stage, running);
        self.recorder.query_started(
            key.group(),
            now,
            matches!(was, Stage::Queued { duplicate: true }),
        );
        let work = self.db.rng.duration(self.group_of(key).query_time);
        match &mut self.db.cores {
            Some(cores) => cores.start(id, work, now),
            None => self.agenda.after(work, Timer::QueryEnds(id)),
        }
    }

    pub fn end_query(&mut self, id: FetchId) {
        let Some(&Fetch {
            stage: Stage::Running(value),
            ..
        }) = self.fetches.get(id)
        else {
            return;
        };
        self.leave_database(id);
        let failed = self.db.rng.chance(self.phase.db.errors);
        self.finish(
            id,
            if failed {
                Err(Failure)
            } else {
                Ok(Answer::loaded(value))
            },
        );
    }

    pub fn check_cores(&mut self) {
        match self
            .db
            .cores
            .as_mut()
            .and_then(|cores| cores.ring(self.agenda.now()))
        {
            Some(id) => self.end_query(id),
            None => self.share_cores(),
        }
    }

    pub fn time_out_pool_wait(&mut self, id: FetchId) {
        if self.fetches.get(id).is_some_and(Fetch::is_queued) {
            self.leave_database(id);
            self.finish(id, Err(Failure));
        }
    }

    /// Takes a load out of the queue, or gives its connection to the next in line.
    #[inline]
    pub fn leave_database(&mut self, id: FetchId) {
        let fetch = &mut self.fetches[id];
        let pool = self.db.pools.of(fetch.route.instance);
        match std::mem::replace(&mut fetch.stage, Stage::Idle) {
            Stage::Queued { .. } => self.db.pools.leave_queue(pool),
            Stage::Running(_) => self.db.pools.disconnect(pool),
            Stage::Idle | Stage::Looking(..) => return,
        }
        if let Entry::Occupied(mut loads) = self.db.loading.entry(fetch.key.id) {
            *loads.get_mut() -= 1;
            if *loads.get() == 0 {
                loads.remove();
            }
        }
        self.admit_waiting(pool);
        self.note_pool_change();
    }

    /// After the settings have changed, uses any new connections and cores.
    pub fn resize_database(&mut self) {
        (0..self.db.pools.len()).for_each(|pool| self.admit_waiting(pool));
        self.note_pool_change();
    }

    #[inline]
    fn admit_waiting(&mut self, pool: usize) {
        while let Some(id) = (self.db.pools).admit(pool, &self.phase.db, |id| {
            self.fetches.get(id).is_some_and(Fetch::is_queued)
        }) {
            self.start_query(id);
        }
    }

    #[inline]
    fn note_pool_change(&mut self) {
        self.recorder.pool_changed(
            self.agenda.now(),
            self.db.pools.total,
            self.db.loading.len(),
        );
        if self.db.cores.is_some() {
            self.share_cores();
        }
    }

    fn share_cores(&mut self) {
        let (queries, now) = (self.db.pools.total.connections, self.now());
        let is_running = |id| self.fetches.get(id).is_some_and(Fetch::is_running);
        if let Some(cores) = &mut self.db.cores
            && let Some(next_end) = cores.share(queries, self.phase.db.cores, now, is_running)
        {
            self.agenda.at(next_end, Timer::CoresDue);
        }
    }
}
