//! The servers that hold the keys: one, or every primary of a cluster.

use std::collections::{BTreeSet, HashMap};

use redis::{FromRedisValue, RedisResult, Value};

use super::node::Node;
use super::{Address, LiveError};

const SLOTS: u64 = 16_384;

/// A range of slots and its primary.
struct Shard {
    slots: u64,
    /// `None` where the node does not know its own address.
    host: Option<String>,
    port: u16,
}

pub(super) fn primaries(address: &Address) -> Result<Vec<Node>, LiveError> {
    let mut seed = Node::connect(address)?;
    let Some(shards) = shards(&mut seed)? else {
        return Ok(vec![seed]);
    };
    let served: u64 = shards.iter().map(|shard| shard.slots).sum();
    if served < SLOTS {
        return Err(seed.refusal(format!(
            "its cluster serves only {served} of the {SLOTS} slots"
        )));
    }
    let endpoints: BTreeSet<_> = shards
        .into_iter()
        .map(|shard| (shard.host, shard.port))
        .collect();
    endpoints
        .into_iter()
        .map(|(host, port)| Node::connect(&address.sibling(host, port)))
        .collect()
}

/// `None` for a server that stands alone.
fn shards(seed: &mut Node) -> Result<Option<Vec<Shard>>, LiveError> {
    let reply = seed.ask::<Vec<Vec<Value>>>(redis::cmd("CLUSTER").arg("SLOTS"));
    match reply.and_then(|ranges| ranges.into_iter().map(Shard::parse).collect()) {
        Ok(shards) => Ok(Some(shards)),
        Err(error) if !matches!(error.code(), Some("ERR" | "NOPERM")) => Err(seed.failure(&error)),
        Err(_) if is_in_cluster(seed) => Err(seed
            .refusal("it is part of a cluster, so the user also needs +cluster|slots".to_owned())),
        Err(_) => Ok(None),
    }
}

/// Asks by `HELLO`, which no ACL can forbid.
fn is_in_cluster(node: &mut Node) -> bool {
    let facts = node.ask::<HashMap<String, Value>>(redis::cmd("HELLO").arg(2));
    facts.is_ok_and(
        |facts| matches!(facts.get("mode"), Some(Value::BulkString(mode)) if mode == b"cluster"),
    )
}

impl Shard {
    /// From `[FIRST, LAST, [HOST, PORT, …], replicas…]`.
    fn parse(range: Vec<Value>) -> RedisResult<Self> {
        let leading = |mut values: Vec<Value>, count| {
            values.truncate(count);
            Value::Array(values)
        };
        let (first, last, primary): (u16, u16, _) =
            FromRedisValue::from_redis_value(leading(range, 3))?;
        let (host, port): (Option<String>, _) =
            FromRedisValue::from_redis_value(leading(primary, 2))?;
        Ok(Self {
            slots: (first..=last).len() as u64,
            host: host.filter(|host| !matches!(host.as_str(), "" | "?")),
            port,
        })
    }
}
