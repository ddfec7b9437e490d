//! `[db]`, and the forms of a latency.

use crate::scenario::error::Result;
use crate::scenario::tree::Node;
use crate::scenario::written::GroupTree;
use crate::scenario::{Db, Latency, Pool, Scope};
use crate::time::Span;

pub(super) fn db(db: &Node) -> Result<Db> {
    let scopes = [("fleet", Scope::Fleet), ("instance", Scope::Instance)];
    Ok(Db {
        pool_per: db.choose("pool_per", &scopes)?,
        cores: db.get("cores"),
        contention: db.require("contention")?,
        errors: db.require("errors")?,
        replica_lag: latency_or_zero(db, "replica_lag")?,
        connect: latency_or_zero(db, "connect")?,
        max_connections: db.get("max_connections"),
    })
}

/// The common pool unless every group has its own, and then those.
pub(super) fn pools(root: &Node, groups: &[GroupTree]) -> Result<Vec<Pool>> {
    let pool = |db: &Node, owner| -> Result<Pool> {
        Ok(Pool {
            owner,
            size: db.require("pool")?,
            queue: db.get("queue"),
            wait_timeout: db.get("wait_timeout"),
        })
    };
    let mut pools = Vec::new();
    for (index, ((_, own), group)) in root.named("group").zip(groups).enumerate() {
        let stated = |key| own.child("db")?.written(key);
        if stated("pool").is_some_and(|it| !it.is_cleared()) {
            pools.push(pool(&group.tree.section("db"), Some(index))?);
        } else if let Some(stray) = stated("queue").or(stated("wait_timeout")) {
            let error = stray
                .place
                .refuse("belongs to the pool, which this group shares with the others");
            return Err(
                error.help("give the group a `db.pool` of its own, or set it at the top level")
            );
        }
    }
    if pools.len() < groups.len() {
        pools.insert(0, pool(&root.section("db"), None)?);
    }
    Ok(pools)
}

pub(super) fn latency_or_zero(section: &Node, key: &str) -> Result<Latency> {
    section.child(key).map_or(Ok(Latency::ZERO), latency)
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
