//! How long a request that only hits keeps its worker.
//!
//! The few whose work is slowest are always taken in turn. So a slept request meets its deadline, and
//! has ended within a known time of its arrival.

use crate::fact::Level;
use crate::metrics::Pace;
use crate::scenario::{FanOut, Group, Latency, Layer, Phase, Scenario};
use crate::sim::random::{Draw, Rng, at_tail, tail_beyond};
use crate::time::Span;

const SLOWEST: f64 = 1e-4;
/// Slept pages are counted as if all their lookups came at once, which is off by up to their share of
/// an entry's life.
const LONGEST_PAGE: f64 = 0.01;
/// Each latency that is reported stands for a further hit once there are this many slower ones.
const STRATA: u64 = 32;
const FEW: u64 = 2_048;

/// The layers that answer a group's slept requests.
pub(in crate::sim) fn layers_slept_through(
    group: &Group,
    pace: Pace,
) -> impl Iterator<Item = (Level, &Layer)> {
    group.path().take(match pace {
        Pace::EveryRequest(_) => 0,
        Pace::FastForward => 1,
        Pace::ThroughLocals => 2,
    })
}

/// The last of those, on whose entries the streams sleep, and how long it takes to get a hit from there.
pub(super) fn slept_on(group: &Group, pace: Pace) -> Option<(Level, Span)> {
    layers_slept_through(group, pace).fold(None, |above, (level, layer)| {
        Some((
            level,
            layer.latency + above.map_or(Span::ZERO, |(_, it)| it),
        ))
    })
}

#[derive(Clone, Copy)]
pub(super) struct HitPath {
    group: usize,
    pace: Pace,
    front: Level,
    pub fan_out: FanOut,
    work: Latency,
    /// The share that is never slept through, and the most work of the others.
    pub slow_share: f64,
    longest_work: Span,
}

impl HitPath {
    /// `None` where a hit is answered before the application, or nothing there can hold it up.
    pub fn of(scenario: &Scenario, group: usize, pace: Pace) -> Option<Self> {
        let (settings, app) = (&scenario.groups()[group], &scenario.app);
        let (front, lookup_time) =
            slept_on(settings, pace).filter(|(level, _)| *level != Level::Edge)?;
        let fan_out = settings.traffic.fan_out;
        let room =
            app.timeout.unwrap_or(Span::FOREVER) - lookup_time.scaled(fan_out.rounds().into());
        let slow_share = match app.work {
            Latency::Constant(_) => tail_beyond(app.work, room),
            work => tail_beyond(work, room).max(SLOWEST),
        };
        let plain = Self {
            group,
            pace,
            front,
            fan_out,
            work: app.work,
            slow_share,
            longest_work: at_tail(app.work, slow_share).min(room),
        };
        let can_be_held_up = scenario.bounds_workers()
            || scenario.takes_instances_down()
            || app.work != Latency::ZERO
            || fan_out.keys > 1
            || (scenario.phases())
                .any(|(_, it)| plain.lookup_time(it) != lookup_time || plain.queues_at_shards(it));
        can_be_held_up.then_some(plain)
    }

    pub fn lookup_time(&self, phase: &Phase) -> Span {
        slept_on(&phase.groups[self.group], self.pace).map_or(Span::ZERO, |(_, it)| it)
    }

    pub fn queues_at_shards(&self, phase: &Phase) -> bool {
        self.front == Level::Cache && phase.throughput.is_some()
    }

    /// Whether a serial page takes too much of an entry's life to be counted as if it took none.
    pub fn outlasts_entries(&self, scenario: &Scenario, phase: &Phase) -> bool {
        let group = &phase.groups[self.group];
        let Some(layer) = group
            .layer(self.front)
            .filter(|_| self.fan_out.rounds() > 1)
        else {
            return false;
        };
        let written = scenario.written_ttls(self.front);
        let deletes = group
            .traffic
            .changes_every
            .filter(|_| layer.invalidation.is_some());
        let lives = layer
            .ttl
            .lifetimes(layer.ttl.base)
            .map(|it| it.ttl)
            .chain(written)
            .chain(deletes)
            .chain(layer.age_limit);
        lives.min().is_some_and(|life| {
            self.lookups(layer.latency) - layer.latency > life.scaled(LONGEST_PAGE)
        })
    }

    /// Whether a hit can wait at its shard or be too slow to sleep through, under these settings.
    pub fn hits_matter(&self, scenario: &Scenario, phase: &Phase) -> bool {
        let layer = phase.groups[self.group].layer(self.front);
        self.queues_at_shards(phase)
            || self.outlasts_entries(scenario, phase)
            || layer.is_some_and(|it| it.latency > it.timeout)
            || scenario
                .app
                .timeout
                .is_some_and(|it| self.longest(phase) > it)
    }

    /// From one of its lookups to the next.
    pub fn gap(&self, lookup_time: Span) -> Span {
        lookup_time.scaled(f64::from(self.fan_out.rounds() > 1))
    }

    pub fn lookups(&self, lookup_time: Span) -> Span {
        Span::from_nanos(
            lookup_time
                .nanos()
                .saturating_mul(self.fan_out.rounds().into()),
        )
    }

    pub fn longest(&self, phase: &Phase) -> Span {
        self.longest_work + self.lookups(self.lookup_time(phase))
    }

    pub fn mean_work(&self) -> Span {
        Span::from_seconds(self.work.mean_seconds()).min(self.longest_work)
    }

    /// The mean time from its arrival to the start of a lookup.
    pub fn delay(&self, lookup_time: Span) -> Span {
        self.mean_work() + (self.lookups(lookup_time) - lookup_time).scaled(0.5)
    }

    pub fn has_fixed_work(&self) -> bool {
        matches!(self.work, Latency::Constant(_))
    }

    /// `position` runs from the slowest of those that are slept through, at 0, to the quickest.
    fn slept_work_at(&self, position: f64) -> Span {
        at_tail(
            self.work,
            self.slow_share + (1.0 - self.slow_share) * position,
        )
        .min(self.longest_work)
    }

    pub fn draw_slept_work(&self, rng: &mut Rng) -> Span {
        self.slept_work_at(rng.fraction())
    }

    /// The work of any request, or else of one of the slowest.
    pub fn draw_work(&self, of_any: bool, rng: &mut Rng) -> Span {
        match of_any {
            true => rng.duration(self.work),
            false => at_tail(self.work, self.slow_share * rng.fraction()),
        }
    }

    /// Draws the work of so many slept requests, from the slowest down. The first are drawn one by one,
    /// and later draws stand for more and more of them.
    pub fn spread(&self, count: u64, rng: &mut Rng, mut report: impl FnMut(Span, u64)) {
        let (mut drawn, mut position) = (0, 0.0);
        while drawn < count {
            let (left, ahead) = (count - drawn, 1.0 - position);
            let size = if count <= FEW {
                1
            } else {
                (drawn / STRATA + 1).min(left)
            };
            let (step, within) = match size {
                1 => (ahead * -(-rng.exponential() / left as f64).exp_m1(), 1.0),
                _ => (ahead * size as f64 / left as f64, rng.fraction()),
            };
            report(self.slept_work_at(position + step * within), size);
            (drawn, position) = (drawn + size, position + step);
        }
    }
}
