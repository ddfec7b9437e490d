//! What a worker does for one attempt: read its keys, and load those that are missing.

use anyhow::Result;
use futures_util::future::try_join_all;

use super::cache::Found;
use super::{App, Outcome, within};
use crate::plan::{Reading, Web};

const HIT: Outcome = Outcome::Hit { stale: false };

impl App {
    pub(super) async fn read_page(&self, keys: &[usize], web: &Web) -> Result<Outcome> {
        let at_once = match web.reading {
            Reading::Serial => 1,
            Reading::Parallel | Reading::Batch => keys.len(),
        };
        let mut page = HIT;
        for keys in keys.chunks(at_once) {
            match self.read_at_once(keys, web).await? {
                Outcome::Hit { .. } => {}
                Outcome::Answered => page = Outcome::Answered,
                Outcome::Failed => return Ok(Outcome::Failed),
            }
        }
        Ok(page)
    }

    async fn read_at_once(&self, keys: &[usize], web: &Web) -> Result<Outcome> {
        let found = ask_cache(web, self.cache.get_all(keys)).await?;
        let mut missing = match &found {
            Some(found) => (keys.iter().zip(found))
                .filter_map(|(&key, found)| matches!(found, Found::Nothing).then_some(key))
                .collect(),
            None => {
                self.log.lock().cache_errors += keys.len();
                if web.fails_on_cache_error {
                    return Ok(Outcome::Failed);
                }
                keys.to_vec()
            }
        };
        if missing.is_empty() {
            return Ok(HIT);
        }
        missing.sort_unstable();
        missing.dedup();
        let per_query = match web.reading {
            Reading::Serial | Reading::Parallel => 1,
            Reading::Batch => missing.len(),
        };
        let stores = found.is_some();
        let loads = missing.chunks(per_query).map(|keys| async move {
            let outcome = self.query().await?;
            if stores && outcome == Outcome::Answered {
                // The caller has its value whether or not the fill gets through.
                ask_cache(web, self.fill(keys)).await?;
            }
            anyhow::Ok(outcome)
        });
        let has_failed = try_join_all(loads).await?.contains(&Outcome::Failed);
        Ok(if has_failed {
            Outcome::Failed
        } else {
            Outcome::Answered
        })
    }
}

/// `None` if the command fails in a way that the scenario provides for.
async fn ask_cache<T>(web: &Web, command: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    match within(web.cache_timeout, command).await.transpose() {
        Err(error) if web.kills_redis() && super::cache::is_disconnection(&error) => Ok(None),
        answer => answer,
    }
}
