//! The load that a group puts on the database in the long run, from renewal arithmetic rather than
//! simulation. It assumes that no load waits for a connection, so it is what the pool must at least
//! provide. Keys of nearly equal popularity are taken together, which makes it cheap at any size.

use std::collections::BTreeMap;

use super::{Conditions, Demand, Group, Layer, Level, Scenario, Scope, Traffic};
use crate::time::{Instant, Span};

/// Keys are taken together while their ranks, or their counts in a trace, are within this factor.
const BAND: f64 = 1.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SteadyLoad {
    pub queries_per_s: f64,
    /// Mean connections in use.
    pub connections: f64,
}

/// Keys that are asked for about equally often.
#[derive(Clone, Copy)]
struct Band {
    keys: f64,
    /// Requests per second for one of them.
    rate: f64,
    /// The lookups per second of one that have passed the layers so far.
    flow: f64,
    has_row: bool,
}

/// The load of `group`, at its mean request rate over the run.
pub(crate) fn steady_load(scenario: &Scenario, group: &Group) -> SteadyLoad {
    let query_time = group.query_time.mean_seconds();
    let mut bands = bands(&group.traffic, mean_rate(&group.traffic, scenario.duration));
    let last = group.path().next_back().map(|(level, _)| level);
    for (level, layer) in group.path() {
        // Loads of the upper layers are mostly answered at once by the next.
        let load_time = if Some(level) == last { query_time } else { 0.0 };
        let filter = Filter::new(scenario, group, level, layer, load_time);
        let horizon = filter.eviction_horizon(&bands);
        for band in &mut bands {
            band.flow = filter.passes(*band, horizon);
        }
    }
    let mut queries_per_s: f64 = bands.iter().map(|band| band.keys * band.flow).sum();
    if let Demand::Clients { count, .. } = group.traffic.demand {
        // Clients do not ask while they wait.
        queries_per_s /= 1.0 + queries_per_s * query_time / f64::from(count);
    }
    SteadyLoad {
        queries_per_s,
        connections: queries_per_s * query_time,
    }
}

/// The load of all groups together.
pub(crate) fn total_steady_load(scenario: &Scenario) -> SteadyLoad {
    let loads = scenario
        .groups()
        .iter()
        .map(|group| steady_load(scenario, group));
    loads.fold(SteadyLoad::default(), |total, load| SteadyLoad {
        queries_per_s: total.queries_per_s + load.queries_per_s,
        connections: total.connections + load.connections,
    })
}

fn mean_rate(traffic: &Traffic, duration: Span) -> f64 {
    const SAMPLES: u32 = 1_000;
    let sample = |index| duration.scaled((f64::from(index) + 0.5) / f64::from(SAMPLES));
    let rates = (0..SAMPLES).map(|index| traffic.rate_at(Instant::START + sample(index)));
    rates.sum::<f64>() / f64::from(SAMPLES)
}

fn bands(traffic: &Traffic, total_rate: f64) -> Vec<Band> {
    let split = |(keys, share): (f64, f64)| {
        let rate = total_rate * share / keys;
        [(true, 1.0 - traffic.missing), (false, traffic.missing)].map(|(has_row, part)| Band {
            keys: keys * part,
            rate,
            flow: rate,
            has_row,
        })
    };
    let bands = banded_shares(traffic).into_iter().flat_map(split);
    bands
        .filter(|band| band.keys > 0.0 && band.rate > 0.0)
        .collect()
}

/// For each band, its keys and their share of the requests.
fn banded_shares(traffic: &Traffic) -> Vec<(f64, f64)> {
    let popularity = traffic.popularity();
    if let Demand::Replay(_) = traffic.demand {
        let mut bands = BTreeMap::<i32, (f64, f64)>::new();
        for share in (0..traffic.keys).map(|key| popularity.share(key)) {
            let band = bands.entry(share.log(BAND) as i32).or_default();
            *band = (band.0 + 1.0, band.1 + share);
        }
        return bands.into_values().collect();
    }
    let (mut bands, mut first) = (Vec::new(), 0);
    while first < traffic.keys {
        let end = ((f64::from(first) * BAND) as u32).clamp(first + 1, traffic.keys);
        let middle = [(first + end - 1) / 2, (first + end) / 2].map(|key| popularity.share(key));
        let keys = f64::from(end - first);
        bands.push((keys, keys * middle[0].midpoint(middle[1])));
        first = end;
    }
    bands
}

/// One layer, as a filter of the lookups that reach it.
struct Filter<'a> {
    layer: &'a Layer,
    copies: f64,
    /// How many loads of a key each copy may have under way.
    loaders: f64,
    /// This group's part of each copy's capacity.
    capacity: f64,
    /// Delivered deletes per second and key.
    deletes: f64,
    load_time: f64,
    run_time: f64,
}

impl<'a> Filter<'a> {
    fn new(
        scenario: &Scenario,
        group: &Group,
        level: Level,
        layer: &'a Layer,
        load_time: f64,
    ) -> Self {
        let storage = scenario.storage(level);
        let all_keys = f64::from(scenario.keys_in(level));
        let capacity = storage
            .and_then(|storage| storage.capacity)
            .map_or(f64::INFINITY, f64::from);
        let deletes = layer.invalidation.zip(group.traffic.changes_every);
        Self {
            layer,
            copies: storage.map_or(1.0, |storage| storage.copies.into()),
            loaders: match layer.coalesce.map(|coalesce| coalesce.scope) {
                None => f64::INFINITY,
                Some(Scope::Instance) if level == Level::Cache => scenario.app.instances.into(),
                Some(_) => 1.0,
            },
            capacity: capacity * f64::from(group.traffic.keys) / all_keys,
            deletes: deletes.map_or(0.0, |(how, every)| (1.0 - how.loss) / every.seconds()),
            load_time,
            run_time: scenario.duration.seconds(),
        }
    }

    /// Lookups per second of one key in one copy.
    fn lookups(&self, band: Band) -> f64 {
        band.flow * (1.0 - self.layer.bypass) / self.copies
    }

    /// The mean TTL of a key halfway through the run, in seconds; 0 if it is not stored.
    fn ttl(&self, band: Band) -> f64 {
        let policy = &self.layer.ttl;
        let conditions = Conditions {
            load: 0.0,
            rate: band.rate,
            reads: (band.rate * self.run_time / 2.0).ceil() as u64,
        };
        let ttl = match policy.choose(policy.base, conditions) {
            _ if !band.has_row => self.layer.negative_ttl,
            lifetime => lifetime.map(|lifetime| policy.jittered(lifetime, 0.5)),
        };
        let ttl = ttl.map(|ttl| policy.align.map_or(ttl, |step| ttl.rounded_up_to(step)));
        let ttl = ttl.unwrap_or(Span::ZERO);
        ttl.min(self.layer.age_limit.unwrap_or(ttl)).seconds()
    }

    /// How long an unread entry escapes eviction, by Che's approximation for LRU.
    fn eviction_horizon(&self, bands: &[Band]) -> f64 {
        let keys: f64 = bands.iter().map(|band| band.keys).sum();
        if keys <= self.capacity {
            return f64::INFINITY;
        }
        let held = |horizon: f64| -> f64 {
            let chance = |band: &Band| -(-self.lookups(*band) * horizon).exp_m1();
            bands.iter().map(|band| band.keys * chance(band)).sum()
        };
        let (mut low, mut high) = (1e-9_f64, 1e12_f64);
        for _ in 0..24 {
            let middle = (low * high).sqrt();
            *(if held(middle) < self.capacity {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        high
    }

    /// The lookups per second of one key that this layer passes on.
    fn passes(&self, band: Band, eviction_horizon: f64) -> f64 {
        let (layer, lookups) = (self.layer, self.lookups(band));
        if lookups == 0.0 {
            return band.flow * layer.bypass;
        }
        let ttl = self.ttl(band);
        let timer = layer
            .refresh_timer
            .filter(|timer| timer.before.seconds() < ttl);
        let (fresh, wait) = match timer.map(|timer| (timer.before.seconds(), timer.extend)) {
            Some((before, None)) => (ttl - before, 0.0),
            Some((before, Some(extend))) => (ttl - before + extend.seconds(), lookups.recip()),
            None if layer.sliding => ((lookups * ttl).exp_m1() / lookups, lookups.recip()),
            None => (ttl, lookups.recip()),
        };
        let fresh = match self.deletes {
            0.0 => fresh,
            deletes => -(-deletes * fresh).exp_m1() / deletes,
        };
        // A cycle is a fresh spell, the wait for a lookup, and a load that others may repeat.
        let meanwhile = lookups * self.load_time;
        let repeats = match self.loaders {
            f64::INFINITY => meanwhile,
            loaders => (loaders - 1.0) * -(-meanwhile / loaders).exp_m1(),
        };
        let expired = (1.0 + repeats) / (fresh + wait + self.load_time);
        let evicted = lookups * (-lookups * eviction_horizon).exp();
        band.flow * layer.bypass + self.copies * expired.max(evicted)
    }
}
