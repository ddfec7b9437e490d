//! The worst spell in which more loads wanted the database than it could serve.

use super::steady::{least_load_at, rate_at, with_headroom, without_headroom};
use crate::metrics::{Metric, Run};
use crate::scenario::estimate::SteadyLoad;
use crate::scenario::{Demand, Group, Phase, Scenario, Scope};
use crate::study::onset::{is_overload, limit, onset_of_strain};
use crate::text::{clock, count, counted};
use crate::time::Instant;

pub(super) struct Strain<'a> {
    pub scenario: &'a Scenario,
    pub onset: Instant,
    /// The onset or the peak, whichever had the higher steady load for its pool.
    pub busiest: Instant,
    /// The settings then.
    pub phase: &'a Phase,
    /// The loads that could run at full speed.
    pub limit: f64,
    pub steady: SteadyLoad,
    pub peak_at: Instant,
    pub demand: f64,
    /// The distinct keys in that demand.
    pub keys: f64,
}

/// The loads that one miss of a group's hottest key sets off.
pub(super) struct Herd<'a> {
    pub group: &'a Group,
    pub rate: f64,
    pub loads: f64,
}

impl<'a> Strain<'a> {
    pub fn of(scenario: &'a Scenario, run: &Run) -> Option<Self> {
        let (onset, evidence) = (onset_of_strain(scenario, run)?, &run.evidence);
        let [(busiest, steady), _] = {
            let mut loads = [onset, evidence.peak_at].map(|at| (at, steady_at(scenario, run, at)));
            let usage =
                |(at, load): &(Instant, SteadyLoad)| load.connections / limit(scenario, *at);
            loads.sort_by(|one, other| usage(other).total_cmp(&usage(one)));
            loads
        };
        Some(Self {
            scenario,
            onset,
            busiest,
            phase: scenario.phase_at(busiest),
            limit: limit(scenario, busiest),
            steady,
            peak_at: evidence.peak_at,
            demand: run.metric(Metric::PeakDemand)?,
            keys: evidence.keys_at_peak as f64,
        })
    }

    pub fn is_steady_overload(&self) -> bool {
        is_overload(self.steady.connections, self.limit)
    }

    /// Whether the traffic and the settings at `at` are those of the strain.
    pub fn is_as(&self, at: Instant) -> bool {
        let scenario = self.scenario;
        std::ptr::eq(self.phase, scenario.phase_at(at))
            && rate_at(scenario, self.busiest) == rate_at(scenario, at)
    }

    /// Whether chance peaks of the steady load can fill the pool.
    pub fn is_tight(&self) -> bool {
        self.steady_need() > self.limit
    }

    pub fn steady_need(&self) -> f64 {
        let pools = self.phase.db.pools(&self.scenario.app);
        with_headroom(self.steady.connections, pools)
    }

    /// The connections that the steady load leaves.
    pub fn spare(&self) -> f64 {
        (self.limit - self.steady.connections).max(1.0)
    }

    /// The longest mean query time of any group, in seconds.
    pub fn query_time(&self) -> f64 {
        let times = self
            .phase
            .groups
            .iter()
            .map(|it| it.query_time.mean_seconds());
        times.fold(0.0, f64::max)
    }

    /// The connection-seconds that it takes to load every key of one group, or of all, once.
    pub fn work(&self, only: Option<usize>) -> f64 {
        let groups = self.phase.groups.iter().enumerate();
        let groups = groups.filter(|(index, _)| only.is_none_or(|only| only == *index));
        groups
            .map(|(_, it)| f64::from(it.traffic.keys) * it.query_time.mean_seconds())
            .sum()
    }

    /// The seconds that `work` must be spread over, for it and its chance peaks to fit.
    pub fn time_for(&self, work: f64) -> f64 {
        let mean = without_headroom(self.limit, self.phase.db.pools(&self.scenario.app));
        work / (mean - self.steady.connections).max(self.spare() / 5.0)
    }

    /// Whether enough of the peak was duplicates for coalescing to matter.
    pub fn is_fed_by_duplicates(&self) -> bool {
        self.demand - self.keys >= self.demand / 3.0
    }

    /// The herd that was enough to fill the pool, if the peak was made of one.
    pub fn herd(&self) -> Option<Herd<'a>> {
        let herds = self.phase.groups.iter().filter_map(|it| self.herd_of(it));
        let herd = herds.max_by(|one, other| one.loads.total_cmp(&other.loads))?;
        let duplicates = self.demand - self.keys;
        let fills_pool = herd.loads + 3.0 * herd.loads.sqrt() >= self.spare() && herd.loads >= 2.0;
        // A trace's bursts are not in its mean rates.
        let has_few_keys = self.keys == 1.0 || self.demand / self.keys >= self.spare();
        let is_herd = fills_pool && duplicates >= self.spare() / 2.0
            || has_few_keys && self.keys <= self.spare() && duplicates > 0.0;
        is_herd.then_some(herd)
    }

    /// `None` if the group has no layer, or its loads are joined already.
    fn herd_of(&self, group: &'a Group) -> Option<Herd<'a>> {
        let (_, last) = group.path().next_back()?;
        let loaders = group.path().filter_map(|(level, layer)| {
            Some(match layer.coalesce?.scope {
                Scope::Instance => self.scenario.lock_owners(level),
                Scope::Fleet => 1,
            })
        });
        let loaders = loaders.min().map_or(f64::INFINITY, f64::from);
        let (traffic, popularity) = (&group.traffic, group.traffic.popularity());
        let candidates = match traffic.demand {
            Demand::Replay(_) => traffic.keys,
            _ => 1,
        };
        let share = (0..candidates)
            .map(|key| popularity.share(key))
            .fold(0.0, f64::max);
        let rate = share * traffic.rate_at(self.peak_at) * (1.0 - last.bypass);
        let arrivals = 1.0 + rate * group.query_time.mean_seconds();
        let loads = match (loaders, &traffic.demand) {
            (f64::INFINITY, Demand::Clients { count, .. }) => arrivals.min(f64::from(*count)),
            (f64::INFINITY, _) => arrivals,
            // Each instance that gets a request starts one load.
            _ => loaders * -(-arrivals / loaders).exp_m1(),
        };
        (loaders > 1.0).then_some(Herd { group, rate, loads })
    }

    /// Whether the peak took more than one key's herd.
    pub fn has_many_keys(&self) -> bool {
        self.keys >= self.herd().map_or(2.0, |_| self.spare().max(2.0))
    }

    /// Whether `share` of the requests, all missing, would take the spare connections.
    pub fn room_is_short_for(&self, share: f64) -> bool {
        let pools = f64::from(self.phase.db.pools(&self.scenario.app));
        share * rate_at(self.scenario, self.onset) * self.query_time() > self.spare() / pools
    }

    fn is_bound_by_cores(&self) -> bool {
        self.limit < self.phase.db.connections(&self.scenario.app) as f64
    }

    /// "200 connections", or "8 cores" where they are fewer.
    pub fn capacity(&self) -> String {
        let unit = if self.is_bound_by_cores() {
            "core"
        } else {
            "connection"
        };
        counted(self.limit, unit)
    }

    /// "At 5m00s, 1,246 loads of 702 keys wanted 200 connections."
    pub fn peak(&self) -> String {
        let (at, loads) = (clock(self.peak_at), count(self.demand));
        let (keys, capacity) = (counted(self.keys, "key"), self.capacity());
        format!("At {at}, {loads} loads of {keys} wanted {capacity}.")
    }
}

/// The estimate takes a trace's keys to recur at random. Many never do, so there the run's own
/// misses count too.
fn steady_at(scenario: &Scenario, run: &Run, at: Instant) -> SteadyLoad {
    let estimate = least_load_at(scenario, at, |_| {});
    let seconds = run.seconds_after(scenario.warmup);
    let mut measured = SteadyLoad::default();
    for (group, figures) in scenario.phase_at(at).groups.iter().zip(&run.groups) {
        let figure = |metric| figures.metrics[metric].unwrap_or(0.0);
        if matches!(group.traffic.demand, Demand::Replay(_)) && run.evidence.abandoned_loads == 0 {
            let repeated = figure(Metric::DbDuplicates) / figure(Metric::DbQueries).max(1.0);
            let spared = figure(Metric::Hits) + figure(Metric::Coalesced);
            let misses_per_s = (figure(Metric::Requests) - spared).max(0.0) / seconds;
            let queries_per_s = misses_per_s * (1.0 - repeated);
            measured.queries_per_s += queries_per_s;
            measured.connections += queries_per_s * group.query_time.mean_seconds();
        }
    }
    if measured.connections > estimate.connections {
        measured
    } else {
        estimate
    }
}
