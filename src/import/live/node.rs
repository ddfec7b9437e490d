//! A connection to one Redis server, and the few commands that a snapshot needs.

use std::time::Duration;

use redis::{Cmd, Connection, ErrorKind, FromRedisValue, RedisError, RedisResult, Value};

use super::Address;
use crate::time::Span;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// A server could not be reached, or refused. Holds no password.
#[derive(Debug, thiserror::Error)]
#[error("cannot read Redis at {address}: {cause}")]
pub(crate) struct LiveError {
    address: String,
    cause: String,
}

pub(super) struct RedisNode {
    address: String,
    connection: Connection,
    /// `None` once the scan has gone all the way round.
    cursor: Option<u64>,
}

pub(super) enum Ttl {
    Left(Span),
    Gone,
    /// To another node of the cluster.
    Moved,
}

impl RedisNode {
    pub fn connect(address: &Address) -> Result<Self, LiveError> {
        let connect = || {
            let client = address.client()?;
            let connection = client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
            connection.set_read_timeout(Some(REPLY_TIMEOUT))?;
            connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
            Ok(connection)
        };
        let address = address.to_string();
        match connect() {
            Ok(connection) => Ok(Self {
                address,
                connection,
                cursor: Some(0),
            }),
            Err(error) => Err(LiveError {
                address,
                cause: explain(&error),
            }),
        }
    }

    pub fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        command.query(&mut self.connection)
    }

    pub fn is_scanned(&self) -> bool {
        self.cursor.is_none()
    }

    /// The matching keys among roughly the next `count`.
    pub fn scan(&mut self, pattern: Option<&str>, count: u32) -> Result<Vec<Vec<u8>>, LiveError> {
        let mut command = redis::cmd("SCAN");
        command
            .arg(self.cursor)
            .arg("COUNT")
            .arg(count)
            .arg(pattern.map(|pattern| ("MATCH", pattern)));
        let (cursor, keys) = self.ask(&command).map_err(|error| self.failure(&error))?;
        self.cursor = Some(cursor).filter(|&cursor| cursor != 0);
        Ok(keys)
    }

    /// One round trip for all the keys.
    pub fn ttls(&mut self, keys: &[Vec<u8>]) -> Result<Vec<Ttl>, LiveError> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut pipeline = redis::pipe();
        for key in keys {
            pipeline.cmd("PTTL").arg(key);
        }
        // Not `Pipeline::query`, which would wait out the time-out once for each reply.
        let packed = pipeline.get_packed_pipeline();
        let sent = self.connection.send_packed_command(&packed);
        let reply = |_| Ttl::of(self.connection.recv_response()?);
        let replies = sent.and_then(|()| keys.iter().map(reply).collect());
        replies.map_err(|error| self.failure(&error))
    }

    pub fn failure(&self, error: &RedisError) -> LiveError {
        self.refusal(explain(error))
    }

    pub fn refusal(&self, cause: String) -> LiveError {
        LiveError {
            address: self.address.clone(),
            cause,
        }
    }
}

impl Ttl {
    fn of(reply: Value) -> RedisResult<Self> {
        if matches!(&reply, Value::ServerError(error) if matches!(error.code(), "MOVED" | "ASK")) {
            return Ok(Self::Moved);
        }
        Ok(match i64::from_redis_value(reply.extract_error()?)? {
            -1 => Self::Left(Span::FOREVER),
            ..-1 => Self::Gone,
            millis => Self::Left(Span::from_millis(millis)),
        })
    }
}

fn explain(error: &RedisError) -> String {
    let text = error.to_string();
    match (error.kind(), error.code()) {
        // Not in the server's own words, which may repeat the password.
        (ErrorKind::AuthenticationFailed, _) => {
            "it did not accept the user name and password".to_owned()
        }
        (_, Some("NOAUTH")) => {
            "it needs a password; put it in the URL or in REDISCLI_AUTH".to_owned()
        }
        (_, Some("NOPERM")) => {
            format!("{text}; the user needs +scan and +pttl on the keys that --match selects")
        }
        (ErrorKind::Parse, _) => {
            "its answer is not that of a Redis; for TLS, begin the URL with rediss://".to_owned()
        }
        _ if error.is_timeout() => "it did not answer in time".to_owned(),
        _ if text.contains("UnknownIssuer") => {
            format!("{text}; to trust a private authority, give --cacert")
        }
        _ if text.contains("CertificateRequired") => {
            "it needs a client certificate; give --cert and --key".to_owned()
        }
        _ if error.is_connection_refusal() => text,
        _ if error.is_connection_dropped() => {
            format!(
                "it closed the connection ({text}); a server with TLS needs rediss://, and perhaps --cert"
            )
        }
        _ => text,
    }
}
