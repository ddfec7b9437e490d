//! The worst spell in which more loads wanted the database than it could serve, as the run recorded it.

use crate::fact::{Cause, Reason, Repeat};
use crate::metrics::{Activity, Run, Spell, SteadyLoad};
use crate::scenario::{Demand, Group, Phase, Scenario};
use crate::study::short::{is_overload, limit};
use crate::text::{clock, count, counted};
use crate::time::Instant;

/// Loads at once are about Poisson, and a long run reaches this many standard deviations.
pub(super) const DEVIATIONS: f64 = 5.0;

pub(super) struct Strain<'a> {
    pub scenario: &'a Scenario,
    pub spell: &'a Spell,
    pub onset: Instant,
    /// The settings at its onset or its peak, whichever had an event's.
    pub phase: &'a Phase,
    pub busiest: Instant,
    /// The loads that could run at full speed.
    pub limit: f64,
    /// The load with no wave and no load repeated.
    pub steady: SteadyLoad,
    pub demand: f64,
    /// The distinct keys in that demand.
    pub keys: f64,
    /// What most of its first loads had in common.
    pub cause: Option<Cause>,
    /// The second with most expiries, if it stands out from chance.
    pub burst: Option<(f64, Instant)>,
}

impl<'a> Strain<'a> {
    pub fn of(scenario: &'a Scenario, run: &'a Run) -> Option<Self> {
        let spell = run.worst_strain()?;
        let (onset, activity) = (spell.stretch.from, Activity::total(&spell.activity));
        let busiest = [spell.peak_at, onset]
            .into_iter()
            .max_by_key(|&at| scenario.phase_at(at).sets.len())?;
        let firsts = activity
            .loads
            .0
            .iter()
            .filter(|((_, repeat), _)| *repeat == Repeat::First);
        let mut strain = Self {
            scenario,
            spell,
            onset,
            phase: scenario.phase_at(busiest),
            busiest,
            limit: limit(scenario, busiest),
            steady: run.evidence.forecast.least,
            demand: spell.peak.demand().into(),
            keys: spell.keys_at_peak as f64,
            cause: firsts
                .max_by_key(|(_, loads)| loads)
                .map(|((cause, _), _)| *cause),
            burst: None,
        };
        strain.burst = strain.find_burst(run, &activity);
        let is_traced = |it: &Group| matches!(it.traffic.demand, Demand::Replay(_));
        if !strain.is_as(run.ended) || strain.phase.groups.iter().any(is_traced) {
            strain.steady = strain.measure_steady(run);
        }
        Some(strain)
    }

    fn find_burst(&self, run: &Run, activity: &Activity) -> Option<(f64, Instant)> {
        let whole = Activity::total(run.groups.iter().map(|it| &it.activity));
        let is_last = |level| {
            self.phase
                .groups
                .iter()
                .any(|it| it.last_level().map(|it| it as usize) == Some(level))
        };
        (0..3).rev().find_map(|level| {
            let steady = run.evidence.forecast.least.queries_per_s * f64::from(is_last(level));
            let usual = (whole.expiries[level] as f64 / run.ended.seconds()).max(steady);
            let (most, at) = activity.burst[level];
            (most as f64 >= with_headroom(1.2 * usual, 1)).then_some((most as f64, at))
        })
    }

    /// For a time unlike the run's end: the spell's own load if it would not have passed by itself,
    /// and otherwise the whole run's, at the query times of the spell.
    fn measure_steady(&self, run: &Run) -> SteadyLoad {
        let length = self.spell.stretch.length();
        let is_chronic = |cause: Cause| {
            matches!(
                cause.reason,
                Reason::Uncached | Reason::Missing | Reason::Evicted
            )
        };
        let is_lasting =
            self.cause.is_some_and(is_chronic) || length >= run.evidence.forecast.life.scaled(2.0);
        let [mut usual, mut own] = [SteadyLoad::default(); 2];
        for (index, group) in self.phase.groups.iter().enumerate() {
            let query_time = group.query_time.mean_seconds();
            let work = |it: &Activity| {
                let is_needed = |(cause, repeat): (Cause, _)| {
                    repeat == Repeat::First
                        || repeat == Repeat::Duplicate && cause.reason == Reason::Uncached
                };
                query_time * it.loads.sum(is_needed)
            };
            usual.add(
                work(&run.groups[index].activity) / run.ended.seconds(),
                query_time,
            );
            own.add(
                work(&self.spell.activity[index]) / length.seconds().max(1.0),
                query_time,
            );
        }
        if !is_lasting || own.connections <= usual.connections {
            return usual;
        }
        // A queue that grows until the peak shows how much more was asked for than served.
        let rising = (self.spell.peak_at - self.onset).seconds().max(1.0);
        let excess = (self.keys - self.limit).max(0.0) / rising;
        let factor = (1.0 + excess / own.queries_per_s)
            * (self.limit / own.connections).clamp(
                1.0,
                if length.seconds() < 1.0 {
                    1.0
                } else {
                    f64::MAX
                },
            );
        SteadyLoad {
            queries_per_s: own.queries_per_s * factor,
            connections: own.connections * factor,
        }
    }

    /// Requests per second over all groups.
    pub fn rate_at(&self, at: Instant) -> f64 {
        let groups = self.scenario.phase_at(at).groups.iter();
        groups.map(|group| group.traffic.rate_at(at)).sum()
    }

    pub fn reads_at(&self, at: Instant) -> f64 {
        let groups = self.scenario.phase_at(at).groups.iter();
        groups.map(|group| group.traffic.reads_at(at)).sum()
    }

    pub fn is_steady_overload(&self) -> bool {
        is_overload(self.steady.connections, self.limit)
    }

    /// Whether the traffic and the settings at `at` are those of the strain.
    pub fn is_as(&self, at: Instant) -> bool {
        let rate = self
            .rate_at(self.busiest)
            .max(self.rate_at(self.spell.peak_at));
        std::ptr::eq(self.phase, self.scenario.phase_at(at))
            && (self.rate_at(at) - rate).abs() <= 0.05 * rate
    }

    /// Whether chance peaks of the steady load can fill the pool.
    pub fn is_tight(&self) -> bool {
        self.steady_need() > self.limit
    }

    pub fn pools(&self) -> u32 {
        self.phase.pool_copies()
    }

    pub fn steady_need(&self) -> f64 {
        with_headroom(self.steady.connections, self.pools())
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

    /// Whether enough of the peak was duplicates for coalescing to matter.
    pub fn is_fed_by_duplicates(&self) -> bool {
        self.demand - self.keys >= self.demand / 3.0
    }

    /// The group whose one key took the spare connections, and with how many loads.
    pub fn herd(&self) -> Option<(usize, f64)> {
        let herds = self
            .spell
            .activity
            .iter()
            .map(|it| it.crowd.herd)
            .enumerate();
        let (group, loads) = herds.max_by_key(|&(_, loads)| loads)?;
        let (loads, duplicates) = (f64::from(loads), self.demand - self.keys);
        let fills_pool = loads >= (0.7 * self.spare()).max(4.0) && duplicates >= self.spare() / 2.0;
        let is_cached = self.phase.groups[group].last_level().is_some();
        (is_cached && (fills_pool || self.keys == 1.0 && duplicates > 0.0))
            .then_some((group, loads))
    }

    /// Whether the peak took more than one key's herd.
    pub fn has_many_keys(&self) -> bool {
        self.keys >= self.herd().map_or(2.0, |_| self.spare().max(2.0))
    }

    /// "200 connections", or "8 cores" where they are fewer.
    pub fn capacity(&self) -> String {
        let is_bound_by_cores = self.limit < self.phase.usable_connections() as f64;
        counted(
            self.limit,
            if is_bound_by_cores {
                "core"
            } else {
                "connection"
            },
        )
    }

    /// "At 5m00s, 1,246 loads of 702 keys wanted 200 connections."
    pub fn peak(&self) -> String {
        let (at, loads) = (clock(self.spell.peak_at), count(self.demand));
        let (keys, capacity) = (counted(self.keys, "key"), self.capacity());
        format!("At {at}, {loads} loads of {keys} wanted {capacity}.")
    }
}

/// The connections that a mean load of `mean` needs for its chance peaks, in `pools` pools.
pub(super) fn with_headroom(mean: f64, pools: u32) -> f64 {
    let pools = f64::from(pools);
    mean + DEVIATIONS * (mean * pools).sqrt() + pools
}
