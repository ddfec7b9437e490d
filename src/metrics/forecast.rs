//! What a run's last state holds in store for the database.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::fact::{EventId, Level};
use crate::time::{Instant, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Forecast {
    /// When the last entry of a start batch expires.
    pub batch_ends: Instant,
    /// The connections that would be in use on average, and the load if no key were loaded twice at once.
    pub steady: f64,
    pub least: SteadyLoad,
    /// The mean life of an entry, by its requests.
    pub life: Span,
    /// Of the keys that were absent in the last quarter of the last spell, the share that was refilled.
    pub refilled: f64,
    /// In order of time.
    pub surges: Vec<Surge>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SteadyLoad {
    pub queries_per_s: f64,
    /// Mean connections in use.
    pub connections: f64,
}

impl SteadyLoad {
    pub fn add(&mut self, connections: f64, query_time: f64) {
        if connections > 0.0 {
            self.connections += connections;
            self.queries_per_s += connections / query_time;
        }
    }
}

/// A stretch in which the loads to come would fill the pool, or nearly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Surge {
    pub from: Instant,
    /// Loads that queue breed duplicates, so it lasts at least until the one and at most the other.
    pub to: Instant,
    pub over_by: Instant,
    /// The most loads at once if none had to wait, and the most with those that do.
    pub height: f64,
    pub demand: f64,
    pub loads: f64,
    /// Whose loads make up most of it.
    pub group: usize,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// They are absent already.
    Absent,
    /// Their misses are hidden by this layer.
    Hidden(Level),
    HotKey,
    Written(EventId),
    Snapshot,
    Extended,
    /// They were loaded together, and a rule chose their TTL.
    Ruled,
    Loaded,
}

/// A wave lasts long enough for its loads to stray this many standard deviations above their mean.
const DEVIATIONS: f64 = 2.0;

/// The connections that will be asked for, as a sum of steps.
pub(crate) struct Demands {
    now: Instant,
    /// From now on, and in the long run.
    level: f64,
    pub steady: f64,
    steps: Vec<DemandStep>,
    sources: IndexSet<(usize, Origin), FxBuildHasher>,
}

struct DemandStep {
    at: Instant,
    connections: f64,
    /// What it adds to its source's part, and to the loads a second.
    source: (usize, f64),
    rate: f64,
}

impl Demands {
    pub fn new(now: Instant, level: f64) -> Self {
        let (steps, sources) = Default::default();
        Self {
            now,
            level,
            steady: level,
            steps,
            sources,
        }
    }

    pub fn add_steady(&mut self, connections: f64) {
        self.level += connections;
        self.steady += connections;
    }

    /// `height` connections for a `stretch`, and `after` from then on.
    pub fn add(
        &mut self,
        stretch: Range<Instant>,
        height: f64,
        after: f64,
        query_time: f64,
        source: (usize, Origin),
    ) {
        if stretch.start == Instant::NEVER || !height.is_normal() {
            return self.add_steady(after.max(0.0));
        }
        self.steady += after;
        let (source, _) = self.sources.insert_full(source);
        for (at, own, more) in [(stretch.start, height, 0.0), (stretch.end, -height, after)] {
            let (connections, source, rate) = (own + more, (source, own), own / query_time);
            self.steps.push(DemandStep {
                at,
                connections,
                source,
                rate,
            });
        }
    }

    /// The stretches in which `limit` connections, in so many `pools`, would hardly do.
    pub fn surges(mut self, limit: f64, pools: f64, most_loads: f64) -> Vec<Surge> {
        self.steps.retain(|step| step.at < Instant::NEVER);
        self.steps.sort_unstable_by_key(|step| step.at);
        let (mut surges, mut open) = (Vec::new(), None::<Surge>);
        let mut parts = vec![0.0; self.sources.len()];
        // The queue is counted as the seconds of connection that it will take.
        let (mut level, mut rate, mut queue) = (self.level, 0.0, 0.0_f64);
        for [step, next] in self.steps.array_windows() {
            level += step.connections;
            rate += step.rate;
            parts[step.source.0] += step.source.1;
            let (height, length) = (level.min(most_loads), (next.at - step.at).seconds());
            let is_high = (level + DEVIATIONS * (level * pools).sqrt()).min(most_loads) > limit;
            if length > 0.0 && (is_high || queue > 0.0) {
                let (from, to, group, origin) = (step.at.max(self.now), step.at, 0, Origin::Loaded);
                let surge = open.get_or_insert(Surge {
                    from,
                    to,
                    over_by: to,
                    height: 0.0,
                    demand: 0.0,
                    loads: 0.0,
                    group,
                    origin,
                });
                if height > surge.height {
                    let most = (0..parts.len()).max_by(|&a, &b| parts[a].total_cmp(&parts[b]));
                    (surge.height, (surge.group, surge.origin)) =
                        (height, self.sources[most.unwrap_or(0)]);
                }
                let lasts = if is_high {
                    length
                } else {
                    length.min(queue / (limit - height))
                };
                queue = (queue + (height - limit) * length).max(0.0);
                let waiting = queue * rate / parts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                surge.demand = surge
                    .demand
                    .max(height)
                    .max((limit + waiting).min(most_loads) * f64::from(queue > 0.0));
                surge.loads += rate * lasts;
                surge.to = step.at + Span::from_seconds(lasts);
                surge.over_by =
                    surge.from + (surge.to - surge.from).scaled((surge.height / limit).max(1.0));
            }
            if length > 0.0 && !is_high && queue == 0.0 {
                surges.extend(open.take());
            }
        }
        surges.extend(open.map(|surge| {
            let to = surge.to + Span::from_seconds(queue / (limit - self.steady).max(limit / 10.0));
            let over_by = surge.from + (to - surge.from).scaled((surge.height / limit).max(1.0));
            Surge {
                to,
                over_by,
                ..surge
            }
        }));
        surges
    }
}
