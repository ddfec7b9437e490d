//! Which of the `set` events in force during a spell made things heavier. One that merely coincides
//! with it is not blamed.

use crate::fact::{Level, Reason};
use crate::scenario::{Phase, Scenario, SetInForce};
use crate::time::{Instant, Span};

/// An event is blamed if it made some part of the load this many times heavier.
const LEAST_PRESSURE: f64 = 1.3;
/// Later changes of settings than these are too far into a spell to have made it.
const MOST_CHANGES: usize = 16;

/// The ends of the paths that set it, the deed, and what a group's load grows with.
pub(super) type Aspect = (
    &'static [&'static str],
    &'static str,
    fn(&Phase, usize, Instant) -> f64,
);

const TRAFFIC: Aspect = (&[".rate"], "raised the traffic", |it, group, at| {
    it.groups[group].traffic.rate_at(at)
});
pub(super) const QUERIES: Aspect = (&["db.latency"], "slowed the queries", |it, group, _| {
    it.groups[group].query_time.mean_seconds()
});
const LOOKUPS: Aspect = (&["cache.latency"], "slowed the lookups", |it, group, _| {
    it.groups[group]
        .layer(Level::Cache)
        .map_or(0.0, |it| it.latency.seconds())
        + 1e-6
});
const BYPASS: Aspect = (
    &[".bypass"],
    "sent requests past a layer",
    |it, group, _| {
        it.groups[group]
            .path()
            .map(|(_, it)| it.bypass + 0.01)
            .product()
    },
);

pub(super) const ON_WORKERS: [Aspect; 5] = [
    TRAFFIC,
    LOOKUPS,
    QUERIES,
    BYPASS,
    (
        &["app.workers", "app.instances"],
        "took workers away",
        |it, _, _| {
            1.0 / (f64::from(it.fleet.instances) * f64::from(it.fleet.workers.unwrap_or(u32::MAX)))
        },
    ),
];
pub(super) const ON_SHARDS: [Aspect; 1] = [TRAFFIC];

/// For loads of this `reason`.
pub(super) fn on_database(reason: Reason) -> Vec<Aspect> {
    let mut aspects = vec![
        QUERIES,
        TRAFFIC,
        (
            &["db.pool", "app.instances"],
            "shrank the pool",
            |it, _, _| 1.0 / it.connections() as f64,
        ),
        (&["db.cores"], "took cores away", |it, _, _| {
            1.0 / f64::from(it.db.cores.unwrap_or(u32::MAX))
        }),
        (
            &["db.errors"],
            "made queries fail, so that keys were not refilled",
            |it, _, _| 1.0 / (1.0 - it.db.errors).max(1e-3),
        ),
        BYPASS,
    ];
    if matches!(reason, Reason::Expired | Reason::Refresh) {
        aspects.push((&[".ttl"], "shortened the TTL", |it, group, _| {
            let rates = it.groups[group]
                .path()
                .map(|(_, it)| it.ttl.base.seconds().max(1e-9).recip());
            rates.fold(f64::INFINITY, f64::min)
        }));
    }
    aspects
}

/// The event that pressed hardest on one of the `groups` between a spell's `onset` and its `peak`, and its deed.
pub(super) fn heaviest<'a>(
    scenario: &'a Scenario,
    groups: &[usize],
    onset: Instant,
    peak: Instant,
    aspects: &[Aspect],
) -> Option<(&'a SetInForce, &'static str)> {
    let changes = scenario.phases().map(|(at, _)| at);
    let between = changes
        .filter(|at| (onset..peak).contains(at))
        .take(MOST_CHANGES);
    let mut most = (LEAST_PRESSURE, None);
    for at in [onset, peak, (onset - Span::SECOND).max(Instant::START)]
        .into_iter()
        .chain(between)
    {
        let after = scenario.phase_at(at);
        for set in &after.sets {
            let before = match set.schedule.at {
                Instant::START => &scenario.initial,
                began => scenario.phase_at(began - Span::from_nanos(1)),
            };
            let is_set = |paths: &[&str]| {
                set.paths
                    .iter()
                    .any(|it| paths.iter().any(|path| it.ends_with(path)))
            };
            for &(_, deed, load) in aspects.iter().filter(|it| is_set(it.0)) {
                let groups = groups
                    .iter()
                    .filter(|&&group| set.group.is_none_or(|it| it == group));
                let pressure = groups
                    .map(|&it| load(after, it, at) / load(before, it, at))
                    .fold(0.0, f64::max);
                if pressure >= most.0 {
                    most = (pressure, Some((set, deed)));
                }
            }
        }
    }
    most.1
}

/// Requests per second over all groups.
pub(super) fn rate_at(scenario: &Scenario, at: Instant) -> f64 {
    let groups = scenario.phase_at(at).groups.iter();
    groups.map(|group| group.traffic.rate_at(at)).sum()
}

/// Those a little before a spell and in it, if they at least doubled.
pub(super) fn rise_in_traffic(
    scenario: &Scenario,
    onset: Instant,
    peak: Instant,
) -> Option<(f64, f64)> {
    let earlier = [1, 10, 60]
        .map(|ago| rate_at(scenario, (onset - Span::from_secs(ago)).max(Instant::START)));
    let before = earlier.into_iter().fold(f64::INFINITY, f64::min);
    // A queue peaks only once the traffic has fallen again.
    let during = [onset, onset + (peak - onset).scaled(0.5), peak].map(|at| rate_at(scenario, at));
    let after = during.into_iter().fold(0.0, f64::max);
    (after >= 2.0 * before).then_some((before, after))
}
