//! Connections, and the loads that wait for one, first come first served.

use std::collections::VecDeque;

use crate::metrics::PoolLevel;
use crate::scenario::Db;
use crate::sim::request::FetchId;

/// One pool for the fleet, or one for each instance.
pub(super) struct Pools {
    pools: Vec<Pool>,
    pub total: PoolLevel,
}

#[derive(Clone, Default)]
struct Pool {
    level: PoolLevel,
    /// Loads that have left stay here until they reach the front.
    line: VecDeque<FetchId>,
}

pub(super) enum Admission {
    Connected,
    Queued,
    Refused,
}

impl Pools {
    pub fn new(count: u32) -> Self {
        Self {
            pools: vec![Pool::default(); count as usize],
            total: PoolLevel::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.pools.len()
    }

    /// The pool that an instance uses.
    #[inline]
    pub fn of(&self, instance: u32) -> usize {
        (instance as usize).min(self.pools.len() - 1)
    }

    #[inline]
    fn adjust(&mut self, pool: usize, connections: i32, queue: i32) {
        for level in [&mut self.pools[pool].level, &mut self.total] {
            level.connections = level.connections.strict_add_signed(connections);
            level.queue = level.queue.strict_add_signed(queue);
        }
    }

    #[inline]
    pub fn ask(&mut self, pool: usize, id: FetchId, settings: &Db) -> Admission {
        let level = self.pools[pool].level;
        if level.connections < settings.pool {
            self.adjust(pool, 1, 0);
            Admission::Connected
        } else if settings
            .queue
            .is_some_and(|limit| u64::from(level.queue) >= limit)
        {
            Admission::Refused
        } else {
            self.adjust(pool, 0, 1);
            self.pools[pool].line.push_back(id);
            Admission::Queued
        }
    }

    #[inline]
    pub fn disconnect(&mut self, pool: usize) {
        self.adjust(pool, -1, 0);
    }

    pub fn leave_queue(&mut self, pool: usize) {
        self.adjust(pool, 0, -1);
    }

    /// Gives the first waiting load a connection, if one is free.
    #[inline]
    pub fn admit(
        &mut self,
        pool: usize,
        settings: &Db,
        is_waiting: impl Fn(FetchId) -> bool,
    ) -> Option<FetchId> {
        let Pool { level, line } = &mut self.pools[pool];
        while line.pop_front_if(|&mut id| !is_waiting(id)).is_some() {}
        let id = line.pop_front_if(|_| level.connections < settings.pool)?;
        self.adjust(pool, 1, -1);
        Some(id)
    }
}
