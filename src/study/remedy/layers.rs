//! The remedies that add a layer, or change how one is reached or filled.

use super::{Ladder, lifetime, round, setting};
use crate::scenario::{Event, Group, Level, Override, Scenario, Start};
use crate::study::layers::{last_layers, layers};
use crate::time::Span;

/// A local layer of more entries than this is not small.
const SMALL: u32 = 10_000;

fn settings(group: &Group, section: &str, values: &[(&str, String)]) -> Vec<Override> {
    let paths = values
        .iter()
        .map(|(key, value)| (group.path_to(&format!("{section}.{key}")), value));
    paths
        .flat_map(|(path, value)| setting(&path, value))
        .collect()
}

/// For those of the `groups` that have none.
pub(in crate::study) fn local_layer(scenario: &Scenario, groups: &[usize]) -> Option<Ladder> {
    let groups = || {
        groups
            .iter()
            .map(|&it| &scenario.groups()[it])
            .filter(|it| it.layer(Level::Local).is_none())
    };
    let is_large = scenario.storage(Level::Local).is_none()
        && groups().map(|it| it.traffic.keys).sum::<u32>() > SMALL;
    let step = |seconds| {
        let ttl = Span::from_secs(seconds);
        let gainers = groups().filter(|it| ttl <= lifetime::room_in_budget(it));
        let values = [
            ("ttl", ttl.to_string()),
            ("coalesce", "instance".to_owned()),
        ];
        let mut step = Vec::from_iter(gainers.flat_map(|it| settings(it, "local", &values)));
        // At the top level it would give every group the layer.
        if is_large && !step.is_empty() && scenario.groups().len() == 1 {
            step.extend(setting("local.capacity", SMALL));
        }
        step
    };
    let says =
        "A small local layer answers for the busy keys, at the price of values older by its TTL.";
    Ladder::new("local", says, [1, 2, 10].map(step))
}

/// For the groups whose local layer is next to the database.
pub(in crate::study) fn shared_cache(scenario: &Scenario) -> Option<Ladder> {
    // With the same TTL it may have lost its keys by the time that the refilled entries expire together.
    let step = |times: f64| {
        let alone = last_layers(scenario).filter(|it| it.level == Level::Local);
        Vec::from_iter(alone.flat_map(|it| {
            let ttl = Some(it.layer.ttl.base).filter(|&it| it < Span::FOREVER);
            let ttl = ttl.map_or("never".to_owned(), |it| it.scaled(times).to_string());
            settings(
                it.group,
                "cache",
                &[("ttl", ttl), ("start", "steady".to_owned())],
            )
        }))
    };
    let says = "A shared cache behind the local layer outlives any instance.";
    Ladder::new("cache", says, [1.0, 10.0].map(step))
}

pub(in crate::study) fn warm_start(scenario: &Scenario) -> Option<Ladder> {
    let cold = last_layers(scenario).filter(|it| matches!(it.layer.start, Start::Cold));
    let says = "Warm the cache before it takes traffic, with its expiries spread out.";
    Ladder::new(
        "start",
        says,
        [scenario.amended(cold.map(|it| it.set("start", "steady")))],
    )
}

pub(in crate::study) fn cache_timeout(scenario: &Scenario) -> Option<Ladder> {
    let step = |millis| {
        let timeout = Span::from_millis(millis);
        let slower = layers(scenario).filter(|it| {
            it.level == Level::Cache
                && it.layer.latency.scaled(3.0) <= timeout
                && timeout < it.layer.timeout
        });
        scenario.amended(slower.map(|it| it.set("timeout", timeout)))
    };
    Ladder::new(
        "cache_timeout",
        "A time-out on lookups lets requests go on without the shard.",
        [1_000, 250, 100, 20].map(step),
    )
}

pub(in crate::study) fn longer_cache_timeout(scenario: &Scenario) -> Option<Ladder> {
    let latencies = scenario
        .distinct_phases()
        .flat_map(|it| &it.groups)
        .filter_map(|it| Some(it.layer(Level::Cache)?.latency));
    let timeout = round::span_up(2.0 * latencies.max()?.seconds());
    let shorter = layers(scenario).filter(|it| it.layer.timeout < timeout);
    let step = scenario.amended(shorter.map(|it| it.set("timeout", timeout)));
    Ladder::new(
        "longer_cache_timeout",
        "A slow answer from the cache is better than none.",
        [step],
    )
}

/// The other of the two things to do after a failed lookup.
pub(in crate::study) fn on_error(scenario: &Scenario, fails: bool) -> Option<Ladder> {
    let others =
        layers(scenario).filter(|it| it.level == Level::Cache && it.layer.fails_on_error != fails);
    let (value, says) = match fails {
        true => (
            "fail",
            "Failing those requests at once spares the database for the others.",
        ),
        false => ("load", "The database can answer in the cache's place."),
    };
    Ladder::new(
        "on_error",
        says,
        [scenario.amended(others.map(|it| it.set("on_error", value)))],
    )
}

pub(in crate::study) fn more_shards(scenario: &Scenario) -> Option<Ladder> {
    let shards = scenario.storage(Level::Cache)?.shards;
    Ladder::new(
        "shards",
        "More shards share the keys between them.",
        [2, 4, 8].map(|it| setting("cache.shards", it * shards)),
    )
}

pub(in crate::study) fn shorter_error_ttl(scenario: &Scenario) -> Option<Ladder> {
    let step = |ttl: Option<Span>| {
        let longer = layers(scenario).filter(|it| it.layer.error_ttl > ttl);
        scenario.amended(longer.map(|it| {
            it.set(
                "error_ttl",
                ttl.map_or("none".to_owned(), |it| it.to_string()),
            )
        }))
    };
    let steps = [Some(Span::from_secs(5)), Some(Span::SECOND), None].map(step);
    Ladder::new(
        "error_ttl",
        "Keep a failure only briefly, or not at all.",
        steps,
    )
}

/// Spreads an event that is ours to schedule, over about `wanted` seconds, but within the run.
pub(in crate::study) fn slower(scenario: &Scenario, event: &Event, wanted: f64) -> Option<Ladder> {
    let room = (scenario.end() - event.schedule.at)
        .scaled(0.9)
        .min(event.schedule.every.unwrap_or(Span::FOREVER));
    let step = |times: f64| {
        let over = round::span_up(times * wanted.max(2.0 * event.over.seconds()))
            .min(round::span_down(room));
        Vec::from_iter(
            Override::of_event(&event.name, "over", over)
                .filter(|_| over > event.over && !event.is_fault()),
        )
    };
    let is_only = scenario
        .events
        .iter()
        .all(|it| it.id == event.id || it.is_fault());
    let name = if is_only {
        "over".to_owned()
    } else {
        format!("over-{}", event.name)
    };
    Ladder::sized(
        &name,
        "Spread the event over time.",
        &[0.125, 0.25, 0.5, 1.0, 2.0, 4.0],
        1.0,
        step,
    )
}

/// Spreads a restart until its instances are down one after the other.
pub(in crate::study) fn one_at_a_time(scenario: &Scenario, restart: &Event) -> Option<Ladder> {
    let down = (restart.length() - restart.over).seconds();
    slower(
        scenario,
        restart,
        f64::from(scenario.most_instances()) * down,
    )
}
