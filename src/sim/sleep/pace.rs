//! Decides, for each group, whether its hits can be slept through and whether that pays.

use super::hit_path::HitPath;
use crate::metrics::Pace;
use crate::scenario::{Action, Demand, Eviction, Layer, Level, Popularity, Scenario};
use crate::sim::layer::demand_on;
use crate::sim::traffic::RateCurve;
use crate::time::Span;

/// Below this share of hits, keeping track of the streams costs more than it saves.
const LEAST_HIT_SHARE: f64 = 0.1;
/// A layer of several copies has a stream for each key in each. This many cost little memory.
const FEW_STREAMS: f64 = 2e6;
/// More are worth their memory only if each stands for this many requests a second.
const RATE_PER_STREAM: f64 = 20.0 / 3_600.0;
const MOST_STREAMS: f64 = 1e8;

pub(in crate::sim) fn choose_pace(
    scenario: &Scenario,
    group: usize,
    popularity: Popularity<'_>,
) -> Pace {
    obstacle(scenario, group, popularity).map_or(Pace::FastForward, Pace::EveryRequest)
}

fn obstacle(scenario: &Scenario, index: usize, popularity: Popularity<'_>) -> Option<&'static str> {
    let group = &scenario.groups()[index];
    match group.traffic.demand {
        Demand::Poisson(_) => {}
        Demand::Clients { .. } => return Some("clients wait for their answers"),
        Demand::Replay(_) => return Some("it replays a trace"),
    }
    let Some((level, front)) = group.path().next() else {
        return Some("it has no cache");
    };
    let storage = scenario.storage(level)?;
    let (_, bound) = demand_on(scenario, level);
    // Nothing here may depend on `duration`, or a longer run would begin differently.
    let rate = RateCurve::of(scenario, index, |_| group.traffic.fan_out.reads()).peak();
    let streams = f64::from(group.traffic.keys) * f64::from(storage.copies);
    let all_streams = f64::from(demand_on(scenario, level).0) * f64::from(storage.copies);
    let affordable = all_streams <= FEW_STREAMS
        || (all_streams <= MOST_STREAMS && rate >= streams * RATE_PER_STREAM);
    let rate_per_copy = rate / f64::from(storage.copies);

    if front.sliding {
        Some("each hit restarts a sliding TTL")
    } else if bound.is_some() && matches!(storage.eviction, Eviction::Lru | Eviction::Lfu) {
        Some("each hit changes what is evicted")
    } else if storage.expire_cost > Span::ZERO {
        Some("lookups wait for the expiry cycle")
    } else if let Some(obstacle) = obstacle_in_app(scenario, index, level, front) {
        Some(obstacle)
    } else if storage.copies > 1 && !affordable {
        Some("its first layer has too many copies of too many keys")
    } else if hit_share(scenario, index, level, popularity, rate_per_copy) < LEAST_HIT_SHARE {
        Some("nearly every request misses its first layer")
    } else {
        None
    }
}

fn obstacle_in_app(
    scenario: &Scenario,
    index: usize,
    level: Level,
    front: &Layer,
) -> Option<&'static str> {
    const TOO_SLOW: &str = "even a hit times out";
    let phases = || scenario.distinct_phases();
    if level == Level::Local
        && phases().any(|it| it.fleet.instances != scenario.initial.fleet.instances)
    {
        return Some("instances come and go, each with its own first layer");
    }
    let Some(plain) = HitPath::of(scenario, index) else {
        return (front.latency
            > front
                .timeout
                .min(scenario.app.timeout.unwrap_or(Span::FOREVER)))
        .then_some(TOO_SLOW);
    };
    let groups = || phases().map(|it| &it.groups[index]);
    let mut rules = groups()
        .flat_map(|it| it.path())
        .flat_map(|(_, layer)| &layer.ttl.rules);
    if phases().all(|it| plain.queues_at_shards(it)) {
        Some("lookups queue at the shards")
    } else if phases().all(|it| plain.outlasts_entries(scenario, it)) {
        Some("a page's lookups take over a hundredth of an entry's life")
    } else if plain.slow_share > 0.5 || phases().all(|it| plain.hits_matter(scenario, it)) {
        Some(TOO_SLOW)
    } else if plain.fan_out.keys > 1 && rules.any(|rule| rule.reads_above.is_some()) {
        Some("a rule counts the reads of each key of a page")
    } else {
        None
    }
}

/// A generous estimate: each key hits λT / (1 + λT) of the time, with the longest TTL there is.
fn hit_share(
    scenario: &Scenario,
    group: usize,
    level: Level,
    popularity: Popularity<'_>,
    rate: f64,
) -> f64 {
    let policies = scenario
        .phases()
        .filter_map(|(_, phase)| Some(&phase.groups[group].layer(level)?.ttl));
    let drawn = policies.filter_map(|it| Some(it.longest(it.base)? + it.align.unwrap_or_default()));
    let written = scenario
        .events
        .iter()
        .filter_map(|event| match event.action {
            Action::Write { ttl, .. } if event.level == level => ttl,
            _ => None,
        });
    let ttl = drawn.chain(written).max().unwrap_or_default().seconds();
    let keys = scenario.groups()[group].traffic.keys;
    // Keys of nearly the same rank are taken together.
    let firsts = std::iter::successors(Some(0), |&first| {
        Some(first + first / 16 + 1).filter(|&next| next < keys)
    });
    let hits = firsts.map(|first| {
        let (count, share) = ((first / 16 + 1).min(keys - first), popularity.share(first));
        let reads_per_ttl = rate * share * ttl;
        f64::from(count) * share * reads_per_ttl / (1.0 + reads_per_ttl)
    });
    hits.sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::ScenarioFile;

    #[test]
    fn millions_of_copies_sleep_only_if_each_stands_for_twenty_requests_an_hour() {
        for (keys, instances, rate, sleeps) in [
            (1e3, 3_000, 1.7e4, true),
            (1e3, 3_000, 1.6e4, false),
            (1e5, 3_000, 1e8, false),
            // A single copy's streams cost no more than its entries.
            (3e6, 1, 1e3, true),
        ] {
            let text = format!(
                "duration = '1000s'
             traffic = {{ keys = {keys}, rate = {rate} }}
             app.instances = {instances}
             local = {{ ttl = 'never', capacity = 1000, eviction = 'random' }}
             db = {{ pool = 10, latency = '1s' }}"
            );
            let file = ScenarioFile::parse("test", &text).unwrap();
            let scenario = file.resolve("base", &[]).unwrap();
            let pace = choose_pace(&scenario, 0, scenario.groups()[0].traffic.popularity());
            assert_eq!(pace == Pace::FastForward, sleeps, "{text}");
        }
    }
}
