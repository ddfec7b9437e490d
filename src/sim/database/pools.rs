//! The pools, and the connections that they keep open.

use crate::scenario::{self, Latency, Phase, Scenario, Scope};
use crate::sim::agenda::QueryId;
use crate::sim::resource::{Admission, Resource};

pub(super) struct Pools<'a> {
    phase: &'a Phase,
    /// The copies of one pool lie together.
    pools: Vec<Pool>,
    copies: u32,
    /// By group: the first copy of its pool, and its settings.
    of_groups: Vec<(u32, &'a scenario::Pool)>,
    /// `None` where it makes no difference which are open.
    open: Option<u32>,
}

#[derive(Clone, Default)]
struct Pool {
    users: Resource<QueryId>,
    idle: u32,
    /// Counts the restarts of its instance. A connection from before one closes after its query.
    life: u16,
}

/// A connection that a load holds.
#[derive(Clone, Copy)]
pub(super) struct Connection {
    life: u16,
    pub is_new: bool,
}

impl<'a> Pools<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let phase = &scenario.initial;
        let copies = match phase.db.pool_per {
            Scope::Fleet => 1,
            Scope::Instance => scenario.most_instances(),
        };
        Self {
            phase,
            pools: vec![Pool::default(); phase.pools.len() * copies as usize],
            copies,
            of_groups: Vec::new(),
            open: (phase.db.connect != Latency::ZERO || phase.db.max_connections.is_some())
                .then_some(0),
        }
    }

    pub fn enter(&mut self, phase: &'a Phase) {
        self.phase = phase;
        let of_group = |group| {
            let position = phase.pool_of(group);
            (position as u32 * self.copies, &phase.pools[position])
        };
        self.of_groups = (0..phase.groups.len()).map(of_group).collect();
        for index in 0..self.len() {
            let (size, pool) = (self.size(index), &mut self.pools[index as usize]);
            let kept = pool.idle.min(size.saturating_sub(pool.users.busy()));
            let closed = std::mem::replace(&mut pool.idle, kept) - kept;
            self.open = self.open.map(|open| open - closed);
        }
    }

    pub fn len(&self) -> u32 {
        self.pools.len() as u32
    }

    #[inline]
    fn size(&self, index: u32) -> u32 {
        match &self.phase.pools[..] {
            [only] => only.size,
            pools => pools[(index / self.copies) as usize].size,
        }
    }

    #[inline]
    pub fn settings(&self, group: usize) -> &'a scenario::Pool {
        self.of_groups[group].1
    }

    /// The pool that a group uses in an instance.
    #[inline]
    pub fn find(&self, group: usize, instance: u32) -> u32 {
        self.of_groups[group].0 + instance.min(self.copies - 1)
    }

    #[inline]
    pub fn acquire(&mut self, index: u32, group: usize, id: QueryId) -> Admission {
        let settings = self.settings(group);
        self.pools[index as usize]
            .users
            .acquire(id, settings.size, settings.queue)
    }

    #[inline(always)]
    pub fn admit(&mut self, index: u32, is_waiting: impl Fn(QueryId) -> bool) -> Option<QueryId> {
        let size = self.size(index);
        self.pools[index as usize].users.admit(size, is_waiting)
    }

    pub fn withdraw(&mut self, index: u32) {
        self.pools[index as usize].users.withdraw();
    }

    /// For a load whose turn it is. If the server refuses a new connection, its turn is over.
    #[inline(always)]
    pub fn connect(&mut self, index: u32) -> Option<Connection> {
        let Some(open) = &mut self.open else {
            return Some(Connection {
                life: 0,
                is_new: false,
            });
        };
        let pool = &mut self.pools[index as usize];
        let (life, is_new) = (pool.life, pool.idle == 0);
        if !is_new {
            pool.idle -= 1;
        } else if self
            .phase
            .db
            .max_connections
            .is_some_and(|most| *open >= most)
        {
            pool.users.release();
            return None;
        } else {
            *open += 1;
        }
        Some(Connection { life, is_new })
    }

    /// A connection that was still being opened is not given back.
    #[inline(always)]
    pub fn release(&mut self, index: u32, instance: u32, connection: Option<Connection>) {
        self.pools[index as usize].users.release();
        if let Some(open) = self.open {
            let is_gone = self.copies > 1 && instance >= self.phase.fleet.instances;
            let (size, pool) = (self.size(index), &mut self.pools[index as usize]);
            let is_kept = connection.is_some_and(|it| it.life == pool.life)
                && pool.users.busy() + pool.idle < size
                && !is_gone;
            pool.idle += u32::from(is_kept);
            self.open = Some(open - u32::from(!is_kept));
        }
    }

    /// Closes the connections of an instance. A pool for a fleet of several belongs to none.
    pub fn restart(&mut self, instance: u32) {
        if self.copies == 1 && (self.phase.fleet.instances > 1 || instance > 0) {
            return;
        }
        for pool in (self.pools.iter_mut().skip(instance as usize)).step_by(self.copies as usize) {
            pool.life = pool.life.wrapping_add(1);
            let closed = std::mem::take(&mut pool.idle);
            self.open = self.open.map(|open| open - closed);
        }
    }
}
