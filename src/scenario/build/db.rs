//! `[db]`, `[app]`, and the forms of a latency.

use crate::scenario::error::Result;
use crate::scenario::tree::Node;
use crate::scenario::{App, Backoff, BackoffJitter, Db, Latency, OnTimeout, Scope};
use crate::time::Span;

pub(super) fn db(db: &Node) -> Result<Db> {
    let scopes = [("fleet", Scope::Fleet), ("instance", Scope::Instance)];
    Ok(Db {
        pool: db.require("pool")?,
        pool_per: db.choose("pool_per", &scopes)?,
        cores: db.get("cores"),
        queue: db.get("queue"),
        wait_timeout: db.get("wait_timeout"),
        errors: db.require("errors")?,
    })
}

pub(super) fn app(app: &Node) -> Result<App> {
    let fates = [
        ("fill", OnTimeout::Fill),
        ("discard", OnTimeout::Discard),
        ("cancel", OnTimeout::Cancel),
    ];
    Ok(App {
        instances: app.require("instances")?,
        timeout: app.get("timeout"),
        on_timeout: app.choose("on_timeout", &fates)?,
        retries: app.require("retries")?,
        backoff: app.child("backoff").map(backoff).transpose()?,
        retry_budget: app.get("retry_budget"),
    })
}

fn backoff(backoff: &Node) -> Result<Backoff> {
    let jitters = [
        ("full", BackoffJitter::Full),
        ("equal", BackoffJitter::Equal),
        ("none", BackoffJitter::None),
    ];
    Ok(Backoff {
        base: backoff.require("base")?,
        cap: backoff.get("cap").unwrap_or(Span::FOREVER),
        jitter: backoff.choose("jitter", &jitters)?,
    })
}

pub(super) fn latency(latency: &Node) -> Result<Latency> {
    if let Some(constant) = latency.to() {
        return Ok(Latency::Constant(constant));
    }
    match latency.declaration().map(|form| form.name) {
        Some("log-normal") => {
            let (p50, p99) = ordered(latency, "p50", "p99")?;
            Ok(Latency::log_normal(p50, p99))
        }
        Some("uniform") => {
            let (min, max) = ordered(latency, "min", "max")?;
            Ok(Latency::Uniform { min, max })
        }
        Some("exponential") => {
            let mean = latency.require("exponential")?;
            Ok(Latency::Exponential { mean })
        }
        _ => Err(latency.place.refuse("cannot have this form here")),
    }
}

fn ordered(table: &Node, low_key: &str, high_key: &str) -> Result<(Span, Span)> {
    let (low, high) = (table.require(low_key)?, table.require(high_key)?);
    if high < low {
        let problem = format!("is {high}, which is below `{low_key}`, {low}");
        return Err(table.place_of(high_key).refuse(problem));
    }
    Ok((low, high))
}
