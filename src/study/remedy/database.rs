//! The remedies of the database and its pools.

use super::{Ladder, round, setting};
use crate::scenario::{Override, Phase, Pool, Scenario};

const GROWTH: [f64; 7] = [1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0];

fn path(scenario: &Scenario, pool: &Pool, key: &str) -> String {
    let key = format!("db.{key}");
    pool.owner
        .map_or(key.clone(), |it| scenario.groups()[it].path_to(&key))
}

/// The pools, or only the one at `position`.
fn pools(phase: &Phase, position: Option<usize>) -> &[Pool] {
    position.map_or(&phase.pools, |it| &phase.pools[it..=it])
}

/// The server's limit rises with the pools.
fn grown(scenario: &Scenario, position: Option<usize>, times: f64) -> Vec<Override> {
    let larger = pools(&scenario.initial, position)
        .iter()
        .filter(|_| times > 1.0);
    let size = |pool: &Pool| round::count_up(times * f64::from(pool.size));
    let mut settings =
        Vec::from_iter(larger.flat_map(|pool| setting(&path(scenario, pool, "pool"), size(pool))));
    let grown = scenario.with(&settings).filter(|_| !settings.is_empty());
    settings.extend(grown.iter().flat_map(room_at_server));
    settings
}

/// `wanted` is how many times too small it seems to be.
pub(in crate::study) fn larger_pool(
    scenario: &Scenario,
    position: Option<usize>,
    wanted: f64,
) -> Option<Ladder> {
    let step = |times| grown(scenario, position, times);
    Ladder::sized("pool", "It takes a larger pool.", &GROWTH, wanted, step)
}

fn room_at_server(scenario: &Scenario) -> Vec<Override> {
    let most = scenario
        .phases()
        .map(|(_, it)| it.connections())
        .max()
        .unwrap_or(0);
    match scenario
        .initial
        .db
        .max_connections
        .is_some_and(|it| u64::from(it) < most)
    {
        true => setting("db.max_connections", most),
        false => Vec::new(),
    }
}

pub(in crate::study) fn higher_server_limit(scenario: &Scenario) -> Option<Ladder> {
    Ladder::new(
        "max_connections",
        "The server must allow what the pools can open.",
        [room_at_server(scenario)],
    )
}

/// Only where the cores are fewer than the connections.
pub(in crate::study) fn more_cores(scenario: &Scenario, wanted: f64) -> Option<Ladder> {
    let connections = scenario.initial.connections() as f64;
    let cores = scenario
        .initial
        .db
        .cores
        .map(f64::from)
        .filter(|&it| it < connections * wanted.max(1.0))?;
    let step = |times: f64| {
        let cores = round::count_up(times * cores);
        [
            grown(scenario, None, cores as f64 / connections),
            setting("db.cores", cores),
        ]
        .concat()
    };
    Ladder::sized(
        "cores",
        "It takes a larger database.",
        &GROWTH,
        wanted,
        step,
    )
}

/// Pools that hold no more than `connections` between them, however far the fleet grows.
fn shrunk(scenario: &Scenario, connections: f64) -> Vec<Override> {
    let most = scenario
        .phases()
        .map(|(_, it)| it.connections())
        .max()
        .unwrap_or(1);
    let smaller = scenario.initial.pools.iter().flat_map(|pool| {
        let size = ((f64::from(pool.size) * connections / most as f64) as u32).max(1);
        setting(&path(scenario, pool, "pool"), size)
            .into_iter()
            .filter(move |_| size < pool.size)
    });
    smaller.collect()
}

pub(in crate::study) fn smaller_pool(scenario: &Scenario) -> Option<Ladder> {
    let db = &scenario.initial.db;
    let by_cores = db
        .cores
        .into_iter()
        .flat_map(|cores| [4.0, 2.0, 1.0].map(|it| it * f64::from(cores)));
    let limit = db.max_connections.map(f64::from);
    let sizes = limit
        .into_iter()
        .chain(by_cores.filter(|&it| limit.is_none_or(|limit| it < limit)));
    let says = "With a smaller pool, loads wait their turn instead of swamping the server.";
    Ladder::new("smaller_pool", says, sizes.map(|it| shrunk(scenario, it)))
}

/// The seconds that a load may wait and still be of use.
fn patience(scenario: &Scenario) -> f64 {
    scenario.app.timeout.map_or(1.0, |it| it.seconds())
}

/// Load is shed at the pool, so that must be no larger than the cores can carry.
fn shedding(scenario: &Scenario, limit: impl Fn(&Pool) -> Vec<Override>) -> Vec<Override> {
    let limits = Vec::from_iter(scenario.initial.pools.iter().flat_map(limit));
    let cores = scenario.initial.db.cores.filter(|_| !limits.is_empty());
    [
        cores.map_or_else(Vec::new, |it| shrunk(scenario, 2.0 * f64::from(it))),
        limits,
    ]
    .concat()
}

pub(in crate::study) fn shorter_queue(scenario: &Scenario) -> Option<Ladder> {
    let phase = &scenario.initial;
    let query_time = phase
        .groups
        .iter()
        .map(|it| it.query_time.mean_seconds())
        .fold(1e-3, f64::max);
    let step = |share: f64| {
        shedding(scenario, |pool| {
            let at_once =
                f64::from(pool.size) * scenario.capacity(phase) / phase.connections() as f64;
            let queue = round::count_up(share * patience(scenario) * at_once / query_time);
            let shorter = setting(&path(scenario, pool, "queue"), queue).into_iter();
            shorter
                .filter(|_| pool.queue.is_none_or(|now| queue < now))
                .collect()
        })
    };
    let says = "A short queue turns some loads away at once, so that the others are still in time.";
    Ladder::new("queue", says, [0.5, 0.15].map(step))
}

pub(in crate::study) fn shorter_wait(scenario: &Scenario) -> Option<Ladder> {
    let step = |share: f64| {
        let wait = round::span_up(share * patience(scenario));
        shedding(scenario, |pool| {
            let shorter = setting(&path(scenario, pool, "wait_timeout"), wait).into_iter();
            shorter
                .filter(|_| pool.wait_timeout.is_none_or(|now| wait < now))
                .collect()
        })
    };
    let says =
        "A limit on the wait for a connection drops the loads that would be too late anyway.";
    Ladder::new("wait_timeout", says, [0.5, 0.15].map(step))
}
