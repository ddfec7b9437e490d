//! A cache-aside application, written as one would write it for production.

mod cache;
mod database;
mod http;
mod load;
mod page;
mod pool;
mod workers;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Error, Result};
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{sleep, timeout};

use crate::log::Log;
use crate::plan::{Backoff, Plan};
use crate::servers::Servers;
use crate::traffic::Arrival;
use cache::{Cache, Found};
pub use http::Front;
use load::{Claim, Waiter};
use pool::Pool;

pub struct App {
    pub log: Mutex<Log>,
    plan: Plan,
    cache: Cache,
    pool: Pool,
    /// The keys being loaded under in-process coalescing, and who waits for each.
    flights: Mutex<HashMap<usize, Vec<Waiter>>>,
    rng: Mutex<StdRng>,
    /// Errors from the servers, which end the run: they are no part of any scenario.
    faults: UnboundedSender<Error>,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Hit { stale: bool },
    Answered,
    Failed,
}

impl App {
    pub async fn connect(
        plan: &Plan,
        servers: &Servers,
        seeds: &mut StdRng,
        faults: UnboundedSender<Error>,
    ) -> Result<Self> {
        Ok(Self {
            log: Mutex::default(),
            plan: plan.clone(),
            cache: Cache::connect(&servers.redis.url, plan.cache.stale_while_revalidate).await?,
            pool: Pool::open(&servers.postgres_url, plan.db).await?,
            flights: Mutex::default(),
            rng: Mutex::new(StdRng::from_rng(seeds)),
            faults,
        })
    }

    pub async fn write_start_batch(&self, start: SystemTime) -> Result<()> {
        if !self.plan.cache.starts_full {
            return Ok(());
        }
        let batch = (1..=self.plan.traffic.keys).map(|key| (key, start + self.choose_ttl()));
        self.cache.set(batch).await
    }

    /// With a `front`, the request's attempts go through it, and otherwise straight to the cache.
    pub fn accept(self: &Arc<Self>, arrival: Arrival, front: Option<Arc<Front>>) {
        let request = self.log.lock().arrived(arrival.due, Instant::now());
        let app = self.clone();
        self.spawn(async move {
            app.serve(&arrival.keys, front.as_deref()).await?;
            app.log.lock().ended(request, Instant::now());
            Ok(())
        });
    }

    async fn serve(self: &Arc<Self>, keys: &[usize], front: Option<&Front>) -> Result<()> {
        let mut outcome = self.attempt(keys, front).await?;
        if let Outcome::Hit { stale } = outcome {
            let mut log = self.log.lock();
            log.hits += 1;
            log.stale_hits += usize::from(stale);
        }
        for retry in 0..self.plan.app.retries {
            if outcome != Outcome::Failed {
                break;
            }
            if let Some(backoff) = self.plan.app.backoff {
                sleep(self.choose_pause(backoff, retry)).await;
            }
            self.log.lock().retries += 1;
            outcome = self.attempt(keys, front).await?;
        }
        self.log.lock().failed += usize::from(outcome == Outcome::Failed);
        Ok(())
    }

    async fn attempt(self: &Arc<Self>, keys: &[usize], front: Option<&Front>) -> Result<Outcome> {
        if let Some(front) = front {
            return front.get(keys).await;
        }
        let outcome = within(self.plan.app.timeout, self.read(keys[0])).await;
        outcome.unwrap_or(Ok(Outcome::Failed))
    }

    async fn read(self: &Arc<Self>, key: usize) -> Result<Outcome> {
        let mut has_polled = false;
        loop {
            let stale = match self.cache.get(key).await? {
                Found::Fresh => false,
                Found::Stale => {
                    self.revalidate(key);
                    true
                }
                Found::Nothing => {
                    let claim = self.claim(key).await?;
                    let is_anothers = !matches!(claim, Claim::Ours(_));
                    self.log.lock().coalesced += usize::from(is_anothers && !has_polled);
                    match claim {
                        Claim::Ours(lock) => return Ok(self.load(key, lock).await?),
                        Claim::InFlight(outcome) => return Ok(outcome.await?),
                        Claim::Locked { poll } => sleep(poll).await,
                    }
                    has_polled = true;
                    continue;
                }
            };
            return Ok(if has_polled {
                Outcome::Answered
            } else {
                Outcome::Hit { stale }
            });
        }
    }

    fn choose_pause(&self, Backoff { base, cap }: Backoff, retry: usize) -> Duration {
        let longest = base.saturating_mul(2u32.saturating_pow(retry as u32));
        let longest = longest.min(cap.unwrap_or(Duration::MAX));
        self.rng.lock().random_range(Duration::ZERO..=longest)
    }

    fn spawn(&self, task: impl Future<Output = Result<()>> + 'static) {
        let faults = self.faults.clone();
        tokio::task::spawn_local(async move { task.await.map_err(|error| faults.send(error)) });
    }
}

/// The result of `work`, unless `limit` passes first.
async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    match limit {
        Some(limit) => timeout(limit, work).await.ok(),
        None => Some(work.await),
    }
}
