//! The sizes of the faults that `stampede drill` plays.

use super::Role::Options;
use super::Shape::{self, *};
use super::{SHARE, Section, setting};
use crate::scenario::limits::MAX_SHARDS;
use crate::time::Span;

const LONGEST: Span = Span::from_secs(86_400);
const LENGTH: Shape = Duration(Span::SECOND, LONGEST);
const FACTOR: Shape = Number(1_000.0);
const SHARDS: Shape = Count(1, MAX_SHARDS);

#[rustfmt::skip]
pub(super) static DRILL: Section = Section::new("drill", Options, &[&[
    setting("as-is", Table(&AS_IS), "No fault"),
    setting("flush", Table(&FLUSH), "The shared cache is emptied"),
    setting("shard-down", Table(&SHARD_DOWN), "The busiest shard refuses lookups, and returns empty"),
    setting("cache-hangs", Table(&CACHE_HANGS), "The busiest shard hangs, and returns with its entries"),
    setting("hot-key", Table(&HOT_KEY), "The hottest key is deleted"),
    setting("deploy", Table(&DEPLOY), "The instances restart, some at a time"),
    setting("slow-db", Table(&SLOW_DB), "Queries take longer"),
    setting("db-errors", Table(&DB_ERRORS), "Queries fail"),
    setting("surge", Table(&SURGE), "The traffic rises"),
]]);

#[rustfmt::skip]
static AS_IS: Section = Section::new("as-is", Options, &[&[
    setting("for", LENGTH, "How long the system is watched").or("30s"),
]]);

#[rustfmt::skip]
static FLUSH: Section = Section::new("flush", Options, &[&[
    setting("share", SHARE, "Share of the keys that are dropped").or("100%"),
]]);

#[rustfmt::skip]
static SHARD_DOWN: Section = Section::new("shard-down", Options, &[&[
    setting("for", LENGTH, "How long the shards are down").or("60s"),
    setting("shards", SHARDS, "Shards that are down, the busiest first").or_number(1),
]]);

#[rustfmt::skip]
static CACHE_HANGS: Section = Section::new("cache-hangs", Options, &[&[
    setting("for", LENGTH, "How long the shards hang").or("30s"),
    setting("shards", SHARDS, "Shards that hang, the busiest first").or_number(1),
]]);

#[rustfmt::skip]
static HOT_KEY: Section = Section::new("hot-key", Options, &[&[
    setting("share", SHARE, "Share of its group's keys that are deleted, the hottest first; by default one key"),
]]);

#[rustfmt::skip]
static DEPLOY: Section = Section::new("deploy", Options, &[&[
    setting("share", SHARE, "Share of the instances that restart at once").or("25%"),
    setting("down", Duration(Span::ZERO, LONGEST), "How long each takes no new requests").or("5s"),
    setting("every", LENGTH, "Time from one batch of instances to the next").or("10s"),
]]);

#[rustfmt::skip]
static SLOW_DB: Section = Section::new("slow-db", Options, &[&[
    setting("for", LENGTH, "How long queries are slow").or("60s"),
    setting("factor", FACTOR, "How many times as long they take").or_number(5),
]]);

#[rustfmt::skip]
static DB_ERRORS: Section = Section::new("db-errors", Options, &[&[
    setting("for", LENGTH, "How long queries fail").or("30s"),
    setting("share", SHARE, "Share of the queries that fail").or("100%"),
]]);

#[rustfmt::skip]
static SURGE: Section = Section::new("surge", Options, &[&[
    setting("for", LENGTH, "How long the surge lasts").or("60s"),
    setting("factor", FACTOR, "How many times the traffic there is").or_number(3),
]]);
