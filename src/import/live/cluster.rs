//! The servers that hold the keys: one, or every primary of a cluster.

use std::collections::{BTreeSet, HashMap};

use redis::{FromRedisValue, RedisResult, Value};

use super::node::RedisNode;
use super::{Address, LiveError};

const SLOTS: u64 = 16_384;

/// A primary's host, unless it does not know its own, and its port.
type Endpoint = (Option<String>, u16);

pub(super) fn primaries(address: &Address) -> Result<Vec<RedisNode>, LiveError> {
    let mut seed = RedisNode::connect(address)?;
    let reply = seed.ask::<Vec<Vec<Value>>>(redis::cmd("CLUSTER").arg("SLOTS"));
    let ranges = reply.and_then(|ranges| ranges.into_iter().map(slot_range).collect());
    let (slots, endpoints): (Vec<u64>, BTreeSet<Endpoint>) = match ranges {
        Ok(ranges) => ranges,
        Err(error) if !matches!(error.code(), Some("ERR" | "NOPERM")) => {
            return Err(seed.failure(&error));
        }
        Err(_) if is_in_cluster(&mut seed) => {
            let cause = "it is part of a cluster, so the user also needs +cluster|slots";
            return Err(seed.refusal(cause.to_owned()));
        }
        // The server stands alone.
        Err(_) => return Ok(vec![seed]),
    };
    let served: u64 = slots.iter().sum();
    if served < SLOTS {
        let cause = format!("its cluster serves only {served} of the {SLOTS} slots");
        return Err(seed.refusal(cause));
    }
    let connect = |(host, port)| RedisNode::connect(&address.sibling(host, port));
    endpoints.into_iter().map(connect).collect()
}

/// Asks by `HELLO`, which no ACL can forbid.
fn is_in_cluster(node: &mut RedisNode) -> bool {
    let facts = node.ask::<HashMap<String, Value>>(redis::cmd("HELLO").arg(2));
    facts.is_ok_and(
        |facts| matches!(facts.get("mode"), Some(Value::BulkString(mode)) if mode == b"cluster"),
    )
}

/// The number of slots and their primary, from `[FIRST, LAST, [HOST, PORT, …], replicas…]`.
fn slot_range(range: Vec<Value>) -> RedisResult<(u64, Endpoint)> {
    let leading = |values: Vec<_>, count| Value::Array(values.into_iter().take(count).collect());
    let (first, last, primary): (u16, u16, _) =
        FromRedisValue::from_redis_value(leading(range, 3))?;
    let (host, port) = Endpoint::from_redis_value(leading(primary, 2))?;
    let host = host.filter(|host| !matches!(host.as_str(), "" | "?"));
    Ok(((first..=last).len() as u64, (host, port)))
}
