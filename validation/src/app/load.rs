//! From a miss to the fill: who loads the key, and what is stored.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use tokio::sync::oneshot::{self, Receiver, Sender};

use super::cache::Token;
use super::{App, Outcome};
use crate::plan::{Coalesce, Rule};

pub type Waiter = Sender<Outcome>;

/// Who is to load a key.
pub enum Claim {
    Ours(Option<Token>),
    InFlight(Receiver<Outcome>),
    Locked { poll: Duration },
}

impl App {
    /// Like most applications, this does not look the key up again once it has the claim.
    pub(super) async fn claim(&self, key: usize) -> Result<Claim> {
        Ok(match self.plan.cache.coalesce {
            Coalesce::No => Claim::Ours(None),
            Coalesce::InProcess => match self.flights.lock().entry(key) {
                Entry::Vacant(flight) => {
                    flight.insert(Vec::new());
                    Claim::Ours(None)
                }
                Entry::Occupied(mut flight) => {
                    let (waiter, outcome) = oneshot::channel();
                    flight.get_mut().push(waiter);
                    Claim::InFlight(outcome)
                }
            },
            Coalesce::RedisLock { poll, ttl } => match self.cache.try_lock(key, ttl).await? {
                Some(token) => Claim::Ours(Some(token)),
                None => Claim::Locked { poll },
            },
        })
    }

    /// Starts a load, which runs on if the caller stops waiting for it.
    pub(super) fn load(self: &Arc<Self>, key: usize, lock: Option<Token>) -> Receiver<Outcome> {
        let (caller, outcome) = oneshot::channel();
        let app = self.clone();
        self.spawn(async move { app.query_and_fill(key, lock, caller).await });
        outcome
    }

    pub(super) fn revalidate(self: &Arc<Self>, key: usize) {
        let app = self.clone();
        self.spawn(async move {
            if let Claim::Ours(lock) = app.claim(key).await? {
                app.load(key, lock).await?;
            }
            Ok(())
        });
    }

    async fn query_and_fill(&self, key: usize, lock: Option<Token>, caller: Waiter) -> Result<()> {
        let outcome = self.query().await?;
        let is_discarded = self.plan.app.discards_late_loads && caller.is_closed();
        if outcome == Outcome::Answered && !is_discarded {
            self.fill(&[key]).await?;
        }
        if let Some(token) = lock {
            self.cache.unlock(key, token).await?;
        }
        let waiters = self.flights.lock().remove(&key).unwrap_or_default();
        for waiter in waiters.into_iter().chain([caller]) {
            // One that has timed out is no longer listening.
            let _ = waiter.send(outcome);
        }
        Ok(())
    }

    pub(super) async fn query(&self) -> Result<Outcome> {
        let time = self.plan.db.latency.draw(&mut *self.rng.lock());
        self.pool.query(time, &self.log).await
    }

    pub(super) async fn fill(&self, keys: &[usize]) -> Result<()> {
        let now = SystemTime::now();
        let entries = keys.iter().map(|&key| (key, now + self.choose_ttl()));
        self.cache.set(entries).await
    }

    pub(super) fn choose_ttl(&self) -> Duration {
        let (cache, load) = (&self.plan.cache, self.pool.busy_share());
        let holds = |rule: &&Rule| rule.load_below.is_none_or(|limit| load < limit);
        let rule = cache.rules.iter().find(holds);
        let ttl = rule.and_then(|rule| rule.ttl).unwrap_or(cache.ttl);
        let jitter = rule.and_then(|rule| rule.jitter).unwrap_or(cache.jitter);
        jitter.apply(ttl, &mut *self.rng.lock())
    }
}
