//! `[app]`.

use super::db::latency_or_zero;
use crate::scenario::error::Result;
use crate::scenario::tree::Node;
use crate::scenario::{App, Backoff, BackoffJitter, Breaker, Fleet, OnTimeout};
use crate::time::Span;

pub(super) fn fleet(app: &Node) -> Result<Fleet> {
    Ok(Fleet {
        instances: app.require("instances")?,
        workers: app.get("workers"),
        crashes: app.require("crashes")?,
    })
}

pub(super) fn app(app: &Node) -> Result<App> {
    let fates = [
        ("fill", OnTimeout::Fill),
        ("discard", OnTimeout::Discard),
        ("cancel", OnTimeout::Cancel),
    ];
    Ok(App {
        work: latency_or_zero(app, "work")?,
        queue: app.get("queue"),
        breaker: app.child("breaker").map(breaker).transpose()?,
        timeout: app.get("timeout"),
        on_timeout: app.choose("on_timeout", &fates)?,
        retries: app.require("retries")?,
        backoff: app.child("backoff").map(backoff).transpose()?,
        retry_budget: app.get("retry_budget"),
    })
}

fn breaker(breaker: &Node) -> Result<Breaker> {
    Ok(Breaker {
        failures: breaker.require("failures")?,
        open: breaker.require("open")?,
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
