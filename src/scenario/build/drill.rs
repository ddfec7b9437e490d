//! `[drill]`.

use crate::scenario::declared::drill_names;
use crate::scenario::error::Result;
use crate::scenario::tree::Node;
use crate::scenario::{Drill, Fault};

pub(super) fn drills(root: &Node) -> Result<Vec<Drill>> {
    let all = root.section("drill");
    let drills = drill_names().map(|name| {
        let is_off = all.written(name).is_some_and(Node::is_cleared);
        let fault = fault(name, &all.section(name), root)?;
        Ok(Drill {
            name,
            fault: (!is_off).then_some(fault),
        })
    });
    drills.collect()
}

fn fault(name: &str, sizes: &Node, root: &Node) -> Result<Fault> {
    let lasts = || sizes.require("for");
    // A drill with no fault in it would pass.
    let above = |key, least: f64| match sizes.require(key)? {
        size if size > least => Ok(size),
        _ => Err(sizes
            .place_of(key)
            .refuse(format!("must be above {least}"))
            .help(format!(
                r#"to leave the drill out, write drill.{name} = "none""#
            ))),
    };
    let share = || above("share", 0.0);
    Ok(match name {
        Drill::AS_IS => Fault::None { lasts: lasts()? },
        "flush" => Fault::Flush { share: share()? },
        "shard-down" | "cache-hangs" => Fault::Outage {
            lasts: lasts()?,
            shards: shards(sizes, root)?,
            hangs: name == "cache-hangs",
        },
        "hot-key" => Fault::HotKey {
            share: sizes.child("share").map(|_| share()).transpose()?,
        },
        "deploy" => Fault::Deploy {
            share: share()?,
            down: sizes.require("down")?,
            every: sizes.require("every")?,
        },
        "slow-db" => Fault::SlowDb {
            lasts: lasts()?,
            factor: above("factor", 1.0)?,
        },
        "db-errors" => Fault::DbErrors {
            lasts: lasts()?,
            share: share()?,
        },
        "surge" => Fault::Surge {
            lasts: lasts()?,
            factor: above("factor", 1.0)?,
        },
        _ => unreachable!("every declared drill has an arm"),
    })
}

fn shards(sizes: &Node, root: &Node) -> Result<u32> {
    let (shards, all): (u32, u32) = (
        sizes.require("shards")?,
        root.section("cache").require("shards")?,
    );
    if shards > all {
        let error =
            (sizes.place_of("shards")).refuse(format!("is {shards}, and the cache has {all}"));
        return Err(error.help("set `cache.shards`"));
    }
    Ok(shards)
}
