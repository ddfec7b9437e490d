//! The long-run load that the settings and the traffic of one moment would give.

use crate::scenario::estimate::{SteadyLoad, steady_load};
use crate::scenario::{Coalesce, Demand, Layer, Lock, Rate, Scenario, Scope};
use crate::time::Instant;

/// Loads at once are about Poisson, and a long run reaches this many standard deviations.
const DEVIATIONS: f64 = 5.0;

/// Requests per second over all groups.
pub(super) fn rate_at(scenario: &Scenario, at: Instant) -> f64 {
    let groups = scenario.phase_at(at).groups.iter();
    groups.map(|group| group.traffic.rate_at(at)).sum()
}

/// The load if `change` were made to the last layer of each group.
pub(super) fn load_at(scenario: &Scenario, at: Instant, change: impl Fn(&mut Layer)) -> SteadyLoad {
    let mut total = SteadyLoad::default();
    for group in &scenario.phase_at(at).groups {
        let mut group = group.clone();
        if let Demand::Poisson(rate) = &mut group.traffic.demand {
            *rate = Rate::constant(rate.at(at));
        }
        if let Some(last) = group.layers.iter_mut().flatten().next_back() {
            change(last);
        }
        let load = steady_load(scenario, &group);
        total.queries_per_s += load.queries_per_s;
        total.connections += load.connections;
    }
    total
}

/// The load with no key loaded twice at once, which neither jitter nor coalescing can lower.
pub(super) fn least_load_at(
    scenario: &Scenario,
    at: Instant,
    change: impl Fn(&mut Layer),
) -> SteadyLoad {
    load_at(scenario, at, |layer| {
        layer.coalesce = Some(Coalesce {
            scope: Scope::Fleet,
            lock: Lock::default(),
        });
        change(layer);
    })
}

/// The connections that a mean load of `mean` needs for its chance peaks, in `pools` pools.
pub(super) fn with_headroom(mean: f64, pools: u32) -> f64 {
    let pools = f64::from(pools);
    mean + DEVIATIONS * (mean * pools).sqrt() + pools
}

/// The mean load whose chance peaks fit `connections`: the inverse of [`with_headroom`].
pub(super) fn without_headroom(connections: f64, pools: u32) -> f64 {
    let pools = f64::from(pools);
    let half = DEVIATIONS * pools.sqrt() / 2.0;
    ((half * half + connections - pools).sqrt() - half)
        .max(0.0)
        .powi(2)
}
