//! A pool of open connections, handed out first come, first served.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::database::{Connection, Work};
use super::{Outcome, within};
use crate::log::Log;
use crate::plan::Db;

pub struct Pool {
    plan: Db,
    work: Work,
    idle: Mutex<Vec<Connection>>,
    turns: Semaphore,
    /// Loads that hold a connection or wait for one.
    demand: Mutex<usize>,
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
            idle: Mutex::new(idle),
            turns: Semaphore::new(plan.pool),
            demand: Mutex::new(0),
        })
    }

    pub fn busy_share(&self) -> f64 {
        (*self.demand.lock()).min(self.plan.pool) as f64 / self.plan.pool as f64
    }

    /// Runs a query that would take `time` on an idle server.
    pub async fn query(&self, time: Duration, log: &Mutex<Log>) -> Result<Outcome> {
        if !self.join(log) {
            return Ok(Outcome::Failed);
        }
        let outcome = self.wait_and_query(time, log).await;
        self.leave(log);
        outcome
    }

    async fn wait_and_query(&self, time: Duration, log: &Mutex<Log>) -> Result<Outcome> {
        let Some(turn) = within(self.plan.wait_timeout, self.turns.acquire()).await else {
            return Ok(Outcome::Failed);
        };
        let _turn = turn?;
        let connection = self.idle.lock().pop();
        let connection = connection.context("a connection was lost")?;
        log.lock().queries += 1;
        let started = Instant::now();
        connection.query(self.work, time).await?;
        log.lock().query_ended(time, started.elapsed());
        self.idle.lock().push(connection);
        Ok(Outcome::Answered)
    }

    /// Whether the queue had room.
    fn join(&self, log: &Mutex<Log>) -> bool {
        let mut demand = self.demand.lock();
        let has_room = (self.plan.queue).is_none_or(|queue| *demand < self.plan.pool + queue);
        if has_room {
            *demand += 1;
            self.record(*demand, log);
        }
        has_room
    }

    fn leave(&self, log: &Mutex<Log>) {
        let mut demand = self.demand.lock();
        *demand -= 1;
        self.record(*demand, log);
    }

    fn record(&self, demand: usize, log: &Mutex<Log>) {
        let busy = demand.min(self.plan.pool);
        log.lock().pool_changed(Instant::now(), busy, demand - busy);
    }
}
