//! The settings of the top level, traffic, the database, the application and events.

use super::Role::{Form, Heading, Options};
use super::Shape::{self, *};
use super::drill::DRILL;
use super::files::{RATE_FILE, TRACE};
use super::layer::{CACHE, EDGE, LOCAL};
use super::{COUNT, Context, DURATION, PERIOD, RATE, SHARE, Section, TTL, setting};
use crate::scenario::limits::*;
use crate::time::Span;

const AT_LEAST_ONE: Shape = Count(1, u32::MAX as u64);

#[rustfmt::skip]
pub(in crate::scenario) static ROOT: Section = Section::new("scenario", Heading, &[&[
    setting("title", Text, "Heads charts and reports; by default the file's name").shared(),
    setting("duration", Duration(Span::from_nanos(1), MAX_DURATION), "How much time a run covers").shared(),
    setting("warmup", DURATION, "Time at the start that the summary leaves out").or("0s").shared(),
    setting("interval", PERIOD, "Step of the timeline; by default a round one that gives about 1,000 rows").shared(),
    setting("window", Duration(MIN_WINDOW, MAX_SPAN), "The stretch of time that the `worst_` metrics are taken over").or("10s").shared(),
    setting("runs", Count(1, MAX_RUNS), "Runs of each variant").or_number(5).shared(),
    setting("seed", COUNT, "Each run's random numbers derive from this and the run's number").or_number(1).shared(),
    setting("allow_short", Flag, "Accept a run that ends before the worst that it has in store").or_false().shared(),
    setting("scale", Number(MAX_RATE), "Multiplies the traffic of every group").or_number(1).shared(),
    setting("keys_grow", Flag, "Whether `scale` multiplies the keys as well").or_false().shared(),
    setting("traffic", Table(&TRAFFIC), "Who asks for which keys").settable(),
    setting("edge", Table(&EDGE), "A CDN, with one copy per site").settable(),
    setting("local", Table(&LOCAL), "An in-process cache, with one copy per instance").settable(),
    setting("cache", Table(&CACHE), "The shared cache").settable(),
    setting("db", Table(&DB), "The database and its connection pool").settable(),
    setting("app", Table(&APP), "The application's instances, workers, deadlines and retries").shared().settable(),
    setting("group", Named(&Overlay(Context::Group), MAX_GROUPS), "Classes of keys, each with its own traffic").shared(),
    setting("event", Named(&Table(&EVENT), MAX_EVENTS), "Things done to the system at set times").shared(),
    setting("check", Checks, "Bounds on metrics that every run must keep"),
    setting("drill", Table(&DRILL), "The sizes of the faults that `stampede drill` plays").shared(),
    setting("variant", Named(&Overlay(Context::Variant), MAX_VARIANTS), "Versions of the scenario to compare").shared(),
]]);

#[rustfmt::skip]
static TRAFFIC: Section = Section::new("traffic", Heading, &[&[
    setting("keys", Count(1, MAX_ENTRIES), "Number of distinct keys"),
    setting("rate", Either(&[RATE, List(&Tuple(&[DURATION, RATE])), Table(&RATE_FILE)]), "Requests per second over all keys").settable(),
    setting("popularity", Either(&[Words(&["uniform"]), Table(&ZIPF)]), "How requests spread over the keys; uniform by default"),
    setting("fan_out", Either(&[KEYS_OF_A_PAGE, Table(&FAN_OUT)]), "Keys that each request reads").or_number(1),
    setting("clients", Count(1, MAX_CLIENTS), "Instead of a rate: clients that each wait for an answer before asking again"),
    setting("think", LATENCY, "How long a client pauses before each request"),
    setting("trace", Table(&TRACE), "Instead of keys and a rate: a request log to replay"),
    setting("changes_every", Either(&[PERIOD, Words(&["never"])]), "Mean time between changes of each key's source value").or("never"),
    setting("missing", SHARE, "Share of the keys that have no row yet").or("0%"),
    setting("stale_budget", DURATION, "Greatest age of a served value that is acceptable"),
]]);

const KEYS_OF_A_PAGE: Shape = Count(1, MAX_FAN_OUT);

#[rustfmt::skip]
static FAN_OUT: Section = Section::new("fan_out", Options, &[&[
    setting("keys", KEYS_OF_A_PAGE, "Keys that each request reads"),
    setting("mode", Words(&["serial", "parallel", "batch"]), "One after another, all at once, or all at once with one query for the misses").or("serial"),
]]).abridged_to("keys");

#[rustfmt::skip]
static ZIPF: Section = Section::new("popularity", Form, &[&[
    setting("zipf", Number(100.0), "The key of rank k has weight k to the power of minus this"),
]]);

pub(super) const LATENCY: Shape = Either(&[
    DURATION,
    Table(&LOG_NORMAL),
    Table(&EXPONENTIAL),
    Table(&UNIFORM),
]);

#[rustfmt::skip]
static LOG_NORMAL: Section = Section::new("log-normal", Form, &[&[
    setting("p50", PERIOD, "Median of a log-normal distribution"),
    setting("p99", PERIOD, "99th percentile of a log-normal distribution"),
]]);

#[rustfmt::skip]
static EXPONENTIAL: Section = Section::new("exponential", Form, &[&[
    setting("exponential", DURATION, "Mean of an exponential distribution"),
]]);

#[rustfmt::skip]
static UNIFORM: Section = Section::new("uniform", Form, &[&[
    setting("min", DURATION, "Least value of a uniform distribution"),
    setting("max", DURATION, "Greatest value of a uniform distribution"),
]]);

#[rustfmt::skip]
static DB: Section = Section::new("db", Heading, &[&[
    setting("pool", AT_LEAST_ONE, "Connections in the pool; in a group, in a pool of its own").settable(),
    setting("pool_per", Words(&["fleet", "instance"]), "Whether there is one pool, or one in each instance").or("fleet").shared(),
    setting("latency", LATENCY, "How long a query takes").settable(),
    setting("cores", AT_LEAST_ONE, "Queries that run at full speed; more than that share the cores").shared().settable(),
    setting("queue", COUNT, "Loads that may wait for a connection; one more fails at once"),
    setting("wait_timeout", DURATION, "A load fails after waiting this long for a connection"),
    setting("errors", SHARE, "Share of the queries that fail").or("0%").shared().settable(),
    setting("contention", SHARE, "Work lost to each running query beyond the cores").or("0%").shared(),
    setting("replica_lag", LATENCY, "A query sees the source as it was this long before").or("0s").shared().settable(),
    setting("connect", LATENCY, "How long it takes to open a connection").or("0s").shared(),
    setting("max_connections", AT_LEAST_ONE, "The server's limit on open connections, over all pools").shared(),
]]);

#[rustfmt::skip]
static APP: Section = Section::new("app", Heading, &[&[
    setting("instances", Count(1, MAX_COPIES), "Instances of the application").or_number(1).settable(),
    setting("workers", AT_LEAST_ONE, "Requests that one instance serves at once").settable(),
    setting("work", LATENCY, "How long an attempt spends in its worker before its first lookup").or("0s"),
    setting("queue", COUNT, "Attempts that may wait for an instance's workers; one more fails at once"),
    setting("crashes", SHARE, "Share of the loads whose worker dies as the query ends").or("0%").settable(),
    setting("breaker", Table(&BREAKER), "A circuit breaker on the database, in each instance"),
    setting("timeout", PERIOD, "Deadline of one attempt"),
    setting("on_timeout", Words(&["fill", "discard", "cancel"]), "What becomes of the load that a timed-out attempt began").or("fill"),
    setting("retries", Count(0, MAX_RETRIES), "Further attempts after a failure or a time-out").or_number(0),
    setting("backoff", Table(&BACKOFF), "The pause before each retry"),
    setting("retry_budget", Share(MAX_RETRIES as f64), "Retries allowed, as a share of the last 10 s of requests"),
]]);

#[rustfmt::skip]
static BREAKER: Section = Section::new("breaker", Options, &[&[
    setting("failures", AT_LEAST_ONE, "Failed loads in a row that open the breaker"),
    setting("open", PERIOD, "How long loads then fail at once, before one is let through"),
]]);

#[rustfmt::skip]
static BACKOFF: Section = Section::new("backoff", Options, &[&[
    setting("base", DURATION, "Longest pause before the first retry; it doubles with each"),
    setting("cap", DURATION, "Longest pause before any retry"),
    setting("jitter", Words(&["full", "equal", "none"]), "How much of the pause is random: all, half or none").or("full"),
]]);

#[rustfmt::skip]
static EVENT: Section = Section::new("event", Options, &[&[
    setting("at", DURATION, "When the event first acts"),
    setting("every", PERIOD, "Time between repeats"),
    setting("times", Count(1, u64::MAX), "How often it acts in all; by default until the end"),
    setting("group", Text, "The group that it acts on; by default all"),
    setting("layer", Words(&["edge", "local", "cache"]), "The layer that it acts on; the shared cache by default"),
    setting("write", SHARE, "Store this share of the keys, with no query"),
    setting("flush", SHARE, "Drop this share of the keys"),
    setting("change", SHARE, "Change the source value of this share of the keys"),
    setting("restart", SHARE, "Restart this share of the instances"),
    setting("outage", Count(1, MAX_SHARDS), "This many shards of the shared cache are down"),
    setting("clock_jump", Duration(Span::from_nanos(-MAX_SPAN.nanos()), MAX_SPAN), "The layer's clock jumps forward, or back if negative"),
    setting("set", Overlay(Context::Set), "Settings to change"),
    setting("for", PERIOD, "How long the settings stay changed or the shards down; by default for good"),
    setting("down", DURATION, "How long each instance that restarts takes no new requests"),
    setting("planned", Flag, "The flush or restart is ours to spread over time, and no fault"),
    setting("mode", Words(&["refuse", "hang"]), "Whether lookups at a shard that is down fail at once, the default, or wait"),
    setting("data", Words(&["lost", "kept"]), "Whether a shard returns empty, the default, or with its entries"),
    setting("ttl", TTL, "The exact TTL of the keys that are written"),
    setting("over", DURATION, "Spread the action evenly over this time"),
    setting("pick", Words(&["same", "next", "hottest"]), "Which keys, instances or shards; the same random ones by default"),
]]);
