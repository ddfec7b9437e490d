//! The application's use of Redis. Redis expires the entries; each holds the moment it goes stale.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Error, Result};
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, FromRedisValue, RedisError, RedisResult, cmd};

pub struct Cache {
    client: Client,
    /// `None` once it has broken, until a command opens another.
    connection: Mutex<Option<MultiplexedConnection>>,
    stale_window: Duration,
}

pub enum Found {
    Fresh,
    Stale,
    Nothing,
}

/// Shows that a lock is ours, and has not lapsed and gone to another.
pub struct Token(u64);

impl Cache {
    pub async fn connect(url: &str, stale_window: Duration) -> Result<Self> {
        let cache = Self {
            client: Client::open(url)?,
            connection: Mutex::default(),
            stale_window,
        };
        cache.connection().await?;
        Ok(cache)
    }

    pub async fn get(&self, key: usize) -> Result<Found> {
        Ok(self.judge(self.ask(cmd("GET").arg(key)).await?))
    }

    pub async fn get_all(&self, keys: &[usize]) -> Result<Vec<Found>> {
        if let &[key] = keys {
            return Ok(vec![self.get(key).await?]);
        }
        let entries: Vec<_> = self.ask(cmd("MGET").arg(keys)).await?;
        Ok(entries.into_iter().map(|entry| self.judge(entry)).collect())
    }

    fn judge(&self, entry: Option<u64>) -> Found {
        match entry {
            None => Found::Nothing,
            Some(_) if self.stale_window.is_zero() => Found::Fresh,
            Some(stale_at) if unix_ms(SystemTime::now()) <= stale_at => Found::Fresh,
            Some(_) => Found::Stale,
        }
    }

    /// Stores each key, fresh until the time beside it.
    pub async fn set(&self, entries: impl IntoIterator<Item = (usize, SystemTime)>) -> Result<()> {
        let mut pipeline = redis::pipe();
        for (key, stale_at) in entries {
            let gone_at = unix_ms(stale_at + self.stale_window);
            let set = pipeline.cmd("SET").arg(key).arg(unix_ms(stale_at));
            set.arg("PXAT").arg(gone_at);
        }
        self.check(pipeline.exec_async(&mut self.connection().await?).await)
    }

    pub async fn try_lock(&self, key: usize, ttl: Duration) -> Result<Option<Token>> {
        let token: u64 = rand::random();
        let mut set = cmd("SET");
        set.arg(lock_of(key)).arg(token).arg("NX");
        set.arg("PXAT").arg(unix_ms(SystemTime::now() + ttl));
        Ok(self.ask::<bool>(&set).await?.then_some(Token(token)))
    }

    pub async fn unlock(&self, key: usize, token: Token) -> Result<()> {
        let script = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";
        let mut eval = cmd("EVAL");
        eval.arg(script).arg(1).arg(lock_of(key)).arg(token.0);
        self.ask(&eval).await
    }

    async fn ask<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.check(command.query_async(&mut self.connection().await?).await)
    }

    async fn connection(&self) -> Result<MultiplexedConnection> {
        if let Some(open) = self.connection.lock().clone() {
            return Ok(open);
        }
        let patient = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let opened = (self.client)
            .get_multiplexed_async_connection_with_config(&patient)
            .await?;
        Ok(self.connection.lock().insert(opened).clone())
    }

    fn check<T>(&self, reply: RedisResult<T>) -> Result<T> {
        Ok(reply.inspect_err(|_| *self.connection.lock() = None)?)
    }
}

pub fn is_disconnection(error: &Error) -> bool {
    error.downcast_ref().is_some_and(RedisError::is_io_error)
}

fn lock_of(key: usize) -> String {
    format!("lock:{key}")
}

fn unix_ms(time: SystemTime) -> u64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_millis() as u64
}
