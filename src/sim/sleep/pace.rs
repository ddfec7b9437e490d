//! Decides, for each group, whether its hits can be slept through and whether that pays.

use super::demand::{like_keys, peak_reads};
use super::hit_path::{HitPath, slept_on};
use super::locals::{can_be_slept_through, local_misses, witness_share};
use crate::metrics::Pace;
use crate::scenario::{Action, Demand, Eviction, Layer, Level, Popularity, Scenario, Storage};
use crate::sim::layer::{Server, demand_on};
use crate::time::Span;

/// Below this share of hits, keeping track of the streams costs more than it saves.
const LEAST_HIT_SHARE: f64 = 0.1;
/// A layer of several copies has a stream for each key in each. This many cost little memory.
const FEW_STREAMS: f64 = 2e6;
/// More are worth their memory only if each stands for this many requests a second.
const RATE_PER_STREAM: f64 = 20.0 / 3_600.0;
const MOST_STREAMS: f64 = 1e8;
/// The order of an LRU's entries takes memory for each copy.
const MOST_LRUS: u32 = 32;
/// Fewer local misses in a second are cheap enough to play exactly.
const MANY_MISSES: f64 = 1_000.0;
/// An approximation must save this many times the work that is left.
const LEAST_GAIN: f64 = 3.0;

/// By group. Nothing here may depend on `duration`, or a longer run would begin differently.
pub(in crate::sim) fn choose_paces<'a>(
    scenario: &'a Scenario,
    every_request: bool,
    popularity: impl Fn(usize) -> Popularity<'a>,
) -> Vec<Pace> {
    if every_request {
        return vec![Pace::EveryRequest("--every-request was given"); scenario.groups().len()];
    }
    let exact = |index| {
        obstacle(scenario, index, popularity(index)).map_or(Pace::FastForward, Pace::EveryRequest)
    };
    let mut paces = Vec::from_iter((0..scenario.groups().len()).map(exact));
    let have_locals = Vec::from_iter(
        (0..paces.len()).filter(|&it| scenario.groups()[it].layer(Level::Local).is_some()),
    );
    // Groups that compete for room must all be drawn, or all be played.
    let together = match demand_on(scenario, Level::Local).1 {
        Some(_) => have_locals.len().max(1),
        None => 1,
    };
    for groups in have_locals.chunks(together) {
        if pays_to_sleep_through_locals(scenario, groups, &popularity) {
            groups
                .iter()
                .for_each(|&it| paces[it] = Pace::ThroughLocals);
        }
    }
    paces
}

fn pays_to_sleep_through_locals<'a>(
    scenario: &'a Scenario,
    groups: &[usize],
    popularity: impl Fn(usize) -> Popularity<'a>,
) -> bool {
    let (mut saved, mut left) = (0.0, 0.0);
    for &index in groups {
        if !matches!(scenario.groups()[index].traffic.demand, Demand::Poisson(_))
            || !can_be_slept_through(scenario, index, &popularity)
            || obstacle_in_layer(scenario, index, Level::Cache).is_some()
            || obstacle_in_app(scenario, index, Pace::ThroughLocals).is_some()
        {
            return false;
        }
        let rate = peak_reads(scenario, index);
        let (local, shared) = local_misses(scenario, index, popularity(index), rate);
        saved += local;
        left += shared + local * witness_share(scenario, Pace::ThroughLocals);
    }
    saved >= MANY_MISSES.max(LEAST_GAIN * left)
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
    let (storage, rate) = (scenario.storage(level)?, peak_reads(scenario, index));
    let streams = f64::from(group.traffic.keys) * f64::from(storage.copies);
    let all_streams = f64::from(demand_on(scenario, level).0) * f64::from(storage.copies);
    let affordable = all_streams <= FEW_STREAMS
        || (all_streams <= MOST_STREAMS && rate >= streams * RATE_PER_STREAM);
    let rate_per_copy = rate / f64::from(storage.copies);

    if let Some(obstacle) = obstacle_in_layer(scenario, index, level) {
        Some(obstacle)
    } else if storage.expire_cost > Span::ZERO && waits_matter(scenario, index, front, storage) {
        Some("a wait for the expiry cycle can hold up more than its own lookup")
    } else if let Some(obstacle) = obstacle_in_app(scenario, index, Pace::FastForward) {
        Some(obstacle)
    } else if storage.copies > 1 && !affordable {
        Some("its first layer has too many copies of too many keys")
    } else if hit_share(scenario, index, level, popularity, rate_per_copy) < LEAST_HIT_SHARE {
        Some("nearly every request misses its first layer")
    } else {
        None
    }
}

/// Where more of an entry's hits matter than the last, or the last is needed at any moment.
fn obstacle_in_layer(scenario: &Scenario, index: usize, level: Level) -> Option<&'static str> {
    let (storage, front) = (
        scenario.storage(level)?,
        scenario.groups()[index].layer(level)?,
    );
    let eviction = demand_on(scenario, level).1.map(|_| storage.eviction);
    let has_pages = scenario.groups()[index].traffic.fan_out.keys > 1;
    let jumps = (scenario.events.iter())
        .any(|it| it.level == level && matches!(it.action, Action::ClockJump(_)));
    let acts_on_expiries = front.xfetch.is_some()
        || front.refresh_timer.is_some()
        || jumps
        || eviction == Some(Eviction::VolatileTtl);
    match eviction {
        Some(Eviction::Lfu) => Some("each hit changes what an LFU evicts"),
        Some(Eviction::Lru) if has_pages => Some("each key of a page changes what is evicted"),
        Some(Eviction::Lru) if storage.copies > MOST_LRUS => {
            Some("each hit changes what one of many copies evicts")
        }
        _ if front.sliding && has_pages => Some("each key of a page restarts a sliding TTL"),
        _ if front.sliding && acts_on_expiries => {
            Some("each hit restarts a sliding TTL, which another setting acts on")
        }
        _ => None,
    }
}

/// Whether a hit that waits for the expiry cycle can time out, or hold up a worker or its page.
fn waits_matter(scenario: &Scenario, index: usize, front: &Layer, storage: &Storage) -> bool {
    let patience = front
        .timeout
        .min(scenario.app.timeout.unwrap_or(Span::FOREVER));
    let lookups = || {
        (0..scenario.groups().len())
            .map(|it| peak_reads(scenario, it))
            .sum::<f64>()
    };
    let can_time_out = || {
        HitPath::of(scenario, index, Pace::FastForward).is_some()
            || front.latency + Server::longest_wait(storage.expire_cost) > patience
            || lookups() * storage.expire_cost.seconds() > 0.5 * f64::from(storage.shards)
    };
    scenario.bounds_workers()
        || scenario.groups()[index].traffic.fan_out.keys > 1
        || patience < Span::FOREVER && can_time_out()
}

fn obstacle_in_app(scenario: &Scenario, index: usize, pace: Pace) -> Option<&'static str> {
    const TOO_SLOW: &str = "even a hit times out";
    let phases = || scenario.distinct_phases();
    let (level, lookup_time) = slept_on(&scenario.groups()[index], pace)?;
    let front = scenario.groups()[index].layer(level)?;
    if level == Level::Local
        && phases().any(|it| it.fleet.instances != scenario.initial.fleet.instances)
    {
        return Some("instances come and go, each with its own first layer");
    }
    let Some(plain) = HitPath::of(scenario, index, pace) else {
        let is_late = scenario.app.timeout.is_some_and(|it| lookup_time > it);
        return (is_late || front.latency > front.timeout).then_some(TOO_SLOW);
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

/// A generous estimate: each key hits λT / (1 + λT) of the time, with the longest TTL there is, and the
/// hottest get the room.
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
    let written = scenario.written_ttls(level);
    let ttl = drawn.chain(written).max().unwrap_or_default().seconds();
    let keys = scenario.groups()[group].traffic.keys;
    let room = demand_on(scenario, level).1.unwrap_or(keys);
    let hits = like_keys(keys.min(room)).map(|(first, count)| {
        let share = popularity.share(first);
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
             traffic = {{ keys = {keys}, rate = {rate}, popularity.zipf = 1.2 }}
             app.instances = {instances}
             local = {{ ttl = 'never', capacity = 1000, eviction = 'random' }}
             db = {{ pool = 10, latency = '1s' }}"
            );
            let file = ScenarioFile::parse("test", &text).unwrap();
            let scenario = file.resolve("base", &[]).unwrap();
            let pace = choose_paces(&scenario, false, |_| {
                scenario.groups()[0].traffic.popularity()
            })[0];
            assert_eq!(pace == Pace::FastForward, sleeps, "{text}");
        }
    }
}
