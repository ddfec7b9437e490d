//! A pool of open connections, handed out first come, first served.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::sync::Semaphore;

use super::database::{Connection, Work};
use super::{Outcome, within};
use crate::log::Log;
use crate::plan::Db;

pub struct Pool {
    plan: Db,
    work: Work,
    idle: RefCell<Vec<Connection>>,
    turns: Semaphore,
    /// Loads that hold a connection or wait for one.
    demand: Cell<usize>,
}

impl Pool {
    pub async fn open(url: &str, plan: Db) -> Result<Self> {
        let mut idle = Vec::new();
        for _ in 0..plan.pool {
            idle.push(Connection::open(url).await?);
        }
        let work = match plan.cores {
            Some(_) if plan.counts_rows => idle[0].calibrate().await?,
            Some(_) => Work::Spin,
            None => Work::Sleep,
        };
        Ok(Self {
            plan,
            work,
            idle: RefCell::new(idle),
            turns: Semaphore::new(plan.pool),
            demand: Cell::new(0),
        })
    }

    pub fn busy_share(&self) -> f64 {
        self.busy() as f64 / self.plan.pool as f64
    }

    /// Runs a query that would take `time` on an idle server.
    pub async fn query(&self, time: Duration, log: &RefCell<Log>) -> Result<Outcome> {
        let is_full = |queue| self.demand.get() >= self.plan.pool + queue;
        if self.plan.queue.is_some_and(is_full) {
            return Ok(Outcome::Failed);
        }
        self.set_demand(self.demand.get() + 1, log);
        let outcome = self.wait_and_query(time, log).await;
        self.set_demand(self.demand.get() - 1, log);
        outcome
    }

    async fn wait_and_query(&self, time: Duration, log: &RefCell<Log>) -> Result<Outcome> {
        let Some(turn) = within(self.plan.wait_timeout, self.turns.acquire()).await else {
            return Ok(Outcome::Failed);
        };
        let _turn = turn?;
        let connection = self.idle.borrow_mut().pop();
        let connection = connection.context("a connection was lost")?;
        log.borrow_mut().queries += 1;
        let started = Instant::now();
        connection.query(self.work, time).await?;
        log.borrow_mut().query_ended(time, started.elapsed());
        self.idle.borrow_mut().push(connection);
        Ok(Outcome::Answered)
    }

    fn busy(&self) -> usize {
        self.demand.get().min(self.plan.pool)
    }

    fn set_demand(&self, demand: usize, log: &RefCell<Log>) {
        self.demand.set(demand);
        let (busy, waiting) = (self.busy(), demand - self.busy());
        log.borrow_mut().pool_changed(Instant::now(), busy, waiting);
    }
}
