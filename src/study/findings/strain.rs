//! A spell in which loads ran short of room, as the run recorded it.

use crate::fact::{Cause, Failure, Level, Reason, Repeat};
use crate::metrics::{Activity, Pace, Run, Spell, SteadyLoad};
use crate::scenario::{Demand, Group, Phase, Scenario};
use crate::study::short::{is_overload, limit};
use crate::text::{clock, count, counted};
use crate::time::Instant;

/// Loads at once are about Poisson, and a long run reaches this many standard deviations.
pub(super) const DEVIATIONS: f64 = 5.0;

pub(super) struct Strain<'a> {
    pub scenario: &'a Scenario,
    pub run: &'a Run,
    pub spell: &'a Spell,
    pub onset: Instant,
    /// The settings at its onset or its peak, whichever had an event's.
    pub phase: &'a Phase,
    pub busiest: Instant,
    /// Whether the pool or the cores ran out, rather than the workers or the server's connections.
    pub is_of_database: bool,
    /// Where there are several, the pool in which loads waited most.
    pub pool: Option<usize>,
    /// The loads that could run at full speed.
    pub limit: f64,
    /// The load with no wave and no load repeated.
    pub steady: SteadyLoad,
    pub demand: f64,
    /// The distinct keys in that demand.
    pub keys: f64,
}

impl<'a> Strain<'a> {
    pub fn of(scenario: &'a Scenario, run: &'a Run, spell: &'a Spell) -> Option<Self> {
        let (onset, demand) = (spell.stretch.from, f64::from(spell.peak.demand()));
        let holds_workers = spell.backlog.0 > 0
            && spell.jam.0.lookups == 0
            && demand >= f64::from(spell.workers) / 4.0;
        if !spell.is_strain && !holds_workers {
            return None;
        }
        let busiest = [spell.peak_at, onset]
            .into_iter()
            .max_by_key(|&at| scenario.phase_at(at).sets.len())?;
        let phase = scenario.phase_at(busiest);
        let is_of_server = spell.peak.queue == 0
            && Activity::total(&spell.activity)
                .failures
                .sum(|it| it == Failure::ServerFull)
                > 0.0;
        let waits = spell.activity.iter().map(|it| {
            (
                it.failures.sum(|it| it == Failure::NoConnection) as u64,
                it.wait_time,
            )
        });
        let most = waits
            .enumerate()
            .max_by_key(|&(_, it)| it)
            .filter(|&(_, it)| it != Default::default());
        let pool = most
            .filter(|_| phase.pools.len() > 1)
            .map(|(group, _)| phase.pool_of(group));
        let size = pool.map_or(f64::INFINITY, |it| {
            f64::from(phase.pools[it].size) * f64::from(phase.pool_copies())
        });
        let workers = if spell.is_strain {
            f64::INFINITY
        } else {
            spell.workers.into()
        };
        let mut strain = Self {
            scenario,
            run,
            spell,
            onset,
            phase,
            busiest,
            is_of_database: spell.is_strain && !is_of_server,
            pool,
            limit: limit(scenario, busiest).min(size).min(workers),
            steady: run.evidence.forecast.least,
            demand,
            keys: spell.keys_at_peak as f64,
        };
        let is_traced = |it: &Group| matches!(it.traffic.demand, Demand::Replay(_));
        if !strain.is_as(run.ended) || pool.is_some() || phase.groups.iter().any(is_traced) {
            strain.steady = strain.measure_steady();
        }
        Some(strain)
    }

    /// Those that share the pool.
    pub fn groups(&self) -> impl Iterator<Item = usize> {
        (0..self.phase.groups.len())
            .filter(|&it| self.pool.is_none_or(|pool| self.phase.pool_of(it) == pool))
    }

    /// The second in which most of a group's entries expired, if it stands out from chance.
    pub fn burst(&self, group: usize) -> Option<(f64, Instant, Level)> {
        let (run, is_only) = (self.run, self.phase.groups.len() == 1);
        self.phase.groups[group]
            .path()
            .rev()
            // The expiries of local layers that were slept through went uncounted.
            .take_while(|&(level, _)| {
                level > Level::Local || run.groups[group].pace != Pace::ThroughLocals
            })
            .enumerate()
            .find_map(|(height, (level, _))| {
                let steady =
                    run.evidence.forecast.least.queries_per_s * f64::from(is_only && height == 0);
                let usual = run.groups[group].activity.expiries[level as usize] as f64
                    / run.ended.seconds();
                let (most, at) = self.spell.activity[group].burst[level as usize];
                (most as f64 >= with_headroom(1.2 * usual.max(steady), 1)).then_some((
                    most as f64,
                    at,
                    level,
                ))
            })
    }

    /// For a time unlike the run's end: the spell's own load if it would not have passed by itself,
    /// and otherwise the whole run's, at the query times of the spell.
    fn measure_steady(&self) -> SteadyLoad {
        let (run, length) = (self.run, self.spell.stretch.length());
        let is_chronic = |cause: Cause| {
            matches!(
                cause.reason,
                Reason::Uncached | Reason::Missing | Reason::Evicted | Reason::Unreachable
            )
        };
        let is_lasting =
            self.culprit(is_chronic).is_some() || length >= run.evidence.forecast.life.scaled(2.0);
        let [mut usual, mut own] = [SteadyLoad::default(); 2];
        for index in self.groups() {
            let query_time = self.phase.groups[index].query_time.mean_seconds();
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
        let spent = self
            .groups()
            .map(|it| &self.spell.activity[it])
            .map(|it| (it.query_time + it.wait_time).seconds());
        let was_full = spent.sum::<f64>() >= self.limit * length.seconds()
            || self.spell.harm().0 > 0
            || self.demand > 4.0 * self.limit;
        if !was_full {
            return own;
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

    fn rate_at(&self, at: Instant) -> f64 {
        super::pressure::rate_at(self.scenario, at)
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
        let [then, now] =
            [self.phase, self.scenario.phase_at(at)].map(|it| it.sets.iter().map(|it| it.id));
        then.eq(now) && (self.rate_at(at) - rate).abs() <= 0.05 * rate
    }

    pub fn pools(&self) -> u32 {
        self.phase.pool_copies()
    }

    pub fn steady_need(&self) -> f64 {
        with_headroom(self.steady.connections, self.pools())
    }

    /// The most loads at once that chance makes of the steady load. Past the limit they queue, and each
    /// further one is less likely only by the share of the limit that is in use.
    pub fn chance_peak(&self) -> f64 {
        let (need, used) = (self.steady_need(), self.steady.connections / self.limit);
        match need > self.limit {
            true => need.max(self.limit + 1e-4_f64.ln() / used.min(0.999).ln()),
            false => need,
        }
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
        let repeats = self.spell.activity[group]
            .loads
            .sum(|(_, repeat)| repeat != Repeat::First);
        let is_chief = repeats >= self.spell.activity[group].loads.sum(|_| true) / 10.0
            && self.culprits().iter().any(|&(_, it)| it == group);
        (is_cached && is_chief && (fills_pool || self.keys == 1.0 && duplicates > 0.0))
            .then_some((group, loads))
    }

    /// Whether the peak took more than one key's herd.
    pub fn has_many_keys(&self) -> bool {
        self.keys >= self.herd().map_or(2.0, |_| self.spare().max(2.0))
    }

    /// "200 connections", or "8 cores" where they are fewer.
    pub fn capacity(&self) -> String {
        match self.spell.is_strain {
            true if self.is_bound_by_cores() => counted(self.limit, "core"),
            true => counted(self.limit, "connection"),
            false => counted(self.limit, "worker"),
        }
    }

    pub fn is_bound_by_cores(&self) -> bool {
        self.phase
            .db
            .cores
            .is_some_and(|it| f64::from(it) <= self.limit)
            && self.limit < self.phase.usable_connections() as f64
    }

    /// "At 5m00s, 1,246 loads of 702 keys wanted 200 connections."
    pub fn peak(&self) -> String {
        let (at, loads) = (clock(self.spell.peak_at), count(self.demand));
        let (keys, capacity) = (counted(self.keys, "key"), self.capacity());
        let verb = if self.spell.is_strain {
            "wanted"
        } else {
            "were under way in"
        };
        match self.pool {
            Some(_) => format!(
                "At {at}, {loads} loads of {keys} were under way in all pools, and the fullest has {capacity}."
            ),
            None => format!("At {at}, {loads} loads of {keys} {verb} {capacity}."),
        }
    }
}

/// The connections that a mean load of `mean` needs for its chance peaks, in `pools` pools.
pub(super) fn with_headroom(mean: f64, pools: u32) -> f64 {
    let pools = f64::from(pools);
    mean + DEVIATIONS * (mean * pools).sqrt() + pools
}
