//! What a strain's loads had in common, and which events were pressing on the database meanwhile.

use super::strain::Strain;
use crate::fact::{Cause, Reason};
use crate::scenario::{Phase, SetInForce};
use crate::time::{Instant, Span};

/// A cause is blamed if its loads were this share of the work.
const LEAST_SHARE: f64 = 0.25;
/// An event is blamed if it made some part of the load this many times heavier.
const LEAST_PRESSURE: f64 = 1.3;
/// Later changes of settings than these are too far into a spell to have made it.
const MOST_CHANGES: usize = 16;

impl<'a> Strain<'a> {
    /// The causes to blame, the heaviest first, each with the group that had most of it.
    pub fn culprits(&self) -> Vec<(Cause, usize)> {
        let mut causes: Vec<(Cause, f64, (f64, usize))> = Vec::new();
        for group in self.groups() {
            let (loads, query_time) = (
                &self.spell.activity[group].loads,
                self.phase.groups[group].query_time.mean_seconds(),
            );
            for &((cause, _), count) in &loads.0 {
                let of_group = (
                    loads.sum(|(it, _)| it == cause) * query_time.max(1e-9),
                    group,
                );
                match causes.iter_mut().find(|it| it.0 == cause) {
                    Some((_, work, most)) => {
                        *work += count as f64 * query_time.max(1e-9);
                        *most = if of_group.0 > most.0 { of_group } else { *most };
                    }
                    None => causes.push((cause, count as f64 * query_time.max(1e-9), of_group)),
                }
            }
        }
        causes.sort_by(|one, other| other.1.total_cmp(&one.1));
        let all: f64 = causes.iter().map(|it| it.1).sum();
        let heavy = causes
            .iter()
            .enumerate()
            .filter(|(rank, it)| it.1 > 0.0 && (*rank == 0 || it.1 >= LEAST_SHARE * all));
        heavy
            .map(|(_, &(cause, _, (_, group)))| (cause, group))
            .collect()
    }

    pub fn culprit(&self, wanted: impl Fn(Cause) -> bool) -> Option<(Cause, usize)> {
        self.culprits()
            .into_iter()
            .find(|&(cause, _)| wanted(cause))
    }

    /// Requests per second a little before the spell and in it, if they at least doubled.
    pub fn rise_in_traffic(&self) -> Option<(f64, f64)> {
        let earlier = [1, 10, 60]
            .map(|ago| self.rate_at((self.onset - Span::from_secs(ago)).max(Instant::START)));
        let before = earlier.into_iter().fold(f64::INFINITY, f64::min);
        let after = self
            .rate_at(self.onset)
            .max(self.rate_at(self.spell.peak_at));
        (after >= 2.0 * before).then_some((before, after))
    }

    /// The `set` event that pressed hardest between the start of the spell and its peak, and what it did.
    pub fn pressure(&self) -> Option<(&'a SetInForce, &'static str)> {
        let (cause, group) = *self.culprits().first()?;
        let moments = [
            self.onset,
            self.spell.peak_at,
            (self.onset - Span::SECOND).max(Instant::START),
        ];
        let changes = self.scenario.phases().map(|(at, _)| at);
        let between = changes.filter(|at| (self.onset..self.spell.peak_at).contains(at));
        let sets = moments
            .into_iter()
            .chain(between.take(MOST_CHANGES))
            .flat_map(|at| {
                self.scenario
                    .phase_at(at)
                    .sets
                    .iter()
                    .map(move |set| (set, at))
            });
        let pressures = sets
            .filter(|(set, _)| set.group.is_none_or(|it| it == group))
            .flat_map(|(set, at)| {
                let began = set.schedule.at;
                let before = Some(began)
                    .filter(|&it| it > Instant::START)
                    .map(|it| self.scenario.phase_at(it - Span::from_nanos(1)));
                let (before, after) = (
                    before.unwrap_or(&self.scenario.initial),
                    self.scenario.phase_at(at),
                );
                let aspects = aspects(cause.reason).filter(|(paths, ..)| {
                    set.paths
                        .iter()
                        .any(|it| paths.iter().any(|path| it.ends_with(path)))
                });
                aspects.map(move |(_, deed, load)| {
                    (load(after, group, at) / load(before, group, at), set, deed)
                })
            });
        let heaviest = pressures
            .filter(|it| it.0 >= LEAST_PRESSURE)
            .max_by(|one, other| one.0.total_cmp(&other.0));
        heaviest.map(|(_, set, deed)| (set, deed))
    }
}

/// The ends of the paths that set it, the deed, and what the load on each connection grows with.
type Aspect = (
    &'static [&'static str],
    &'static str,
    fn(&Phase, usize, Instant) -> f64,
);

fn aspects(reason: Reason) -> impl Iterator<Item = Aspect> {
    let always: [Aspect; 6] = [
        (&["db.latency"], "slowed the queries", |it, group, _| {
            it.groups[group].query_time.mean_seconds()
        }),
        (&[".rate"], "raised the traffic", |it, group, at| {
            it.groups[group].traffic.rate_at(at)
        }),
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
        (
            &[".bypass"],
            "sent requests past a layer",
            |it, group, _| {
                it.groups[group]
                    .path()
                    .map(|(_, it)| it.bypass + 0.01)
                    .product()
            },
        ),
    ];
    let expiries: Aspect = (&[".ttl"], "shortened the TTL", |it, group, _| {
        it.groups[group]
            .path()
            .map(|(_, it)| it.ttl.base.seconds().max(1e-9).recip())
            .fold(f64::INFINITY, f64::min)
    });
    always
        .into_iter()
        .chain(matches!(reason, Reason::Expired | Reason::Refresh).then_some(expiries))
}
