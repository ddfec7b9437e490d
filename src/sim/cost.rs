//! What a run will take in time and memory: counts of its work, times what one of each costs.
//! `benches/estimates.py` holds it against real runs. Times are in seconds.

use std::collections::VecDeque;

use super::BACKLOG_LIMIT;
use super::sleep::choose_pace;
use super::traffic::RateCurve;
use crate::metrics::Pace;
use crate::scenario::{
    Action, Band, Demand, Flow, Group, Level, OnTimeout, Phase, Scenario, Start, picked,
};
use crate::time::{Instant, Span};

/// Nanoseconds for one of each, on the machine of `docs/performance.md`.
mod nanos {
    pub const RUN: f64 = 1e6;
    pub const GROUP: f64 = 2e5;
    /// For each group.
    pub const WINDOW: f64 = 300.0;
    pub const SEEDED_ENTRY: f64 = 200.0;
    pub const STREAM: f64 = 60.0;
    /// A read that is taken in turn.
    pub const READ: f64 = 70.0;
    /// On top, for a request that is not answered in the instant of its arrival.
    pub const TIMED_REQUEST: f64 = 200.0;
    /// A key of a page that wakes up or is sampled.
    pub const PAGE_KEY: f64 = 70.0;
    pub const SAMPLED_HIT: f64 = 40.0;
    pub const MISS: f64 = 150.0;
    /// With the expiry or eviction that ends it.
    pub const FILL: f64 = 200.0;
    pub const QUERY: f64 = 300.0;
    pub const SOURCE_CHANGE: f64 = 100.0;
    pub const DELETE: f64 = 150.0;
    /// An entry that an event acts on.
    pub const TOUCHED_ENTRY: f64 = 300.0;
}

/// Bytes for one of each.
mod bytes {
    pub const GROUP: f64 = 1e5;
    /// Where a layer has a place for every key.
    pub const FLAT_ENTRY: f64 = 24.0;
    pub const LISTED_ENTRY: f64 = 44.0;
    /// Of a key in a layer of one copy, and of an entry in a layer of several.
    pub const DIRECTORY_CELL: f64 = 6.0;
    pub const HASHED_CELL: f64 = 28.0;
    pub const EXPIRY: f64 = 26.0;
    pub const EVICTION_LINK: f64 = 12.0;
    pub const STREAM: f64 = 36.0;
    /// Its cell in the table that picks keys, and what building that takes.
    pub const PICKED_KEY: f64 = 16.0;
    pub const CLIENT: f64 = 40.0;
    pub const TIMELINE_ROW: f64 = 200.0;
    pub const WAITING_REQUEST: f64 = 290.0;
}

/// The most hits whose ages are sampled, and the most keys of sampled pages.
const SAMPLED_HITS: f64 = 1e5;
const SAMPLED_PAGE_KEYS: f64 = 1e6;
/// The smaller waves of a run that has more are left out.
const MOST_WAVES: usize = 16;

/// Of one run.
#[derive(Clone, Debug)]
pub(crate) struct Cost {
    /// By group.
    pub paces: Vec<Pace>,
    pub seconds: f64,
    /// What it holds however well it goes.
    pub tables: f64,
    /// What it holds for requests that pile up, which is far less certain.
    pub backlog: f64,
    /// The setting that most of `tables` follows.
    pub largest: &'static [&'static str],
}

impl Cost {
    /// What the program holds before any run.
    pub const PROCESS_BYTES: f64 = 9e6;

    pub fn of(scenario: &Scenario, every_request: bool) -> Self {
        let groups = scenario.groups().iter().enumerate();
        let paces = Vec::from_iter(groups.map(|(index, group)| match every_request {
            true => Pace::EveryRequest("--every-request was given"),
            false => choose_pace(scenario, index, group.traffic.popularity()),
        }));
        let mut work = Work::new(scenario, &paces);
        work.set_up();
        work.events();
        for (phase, share) in scenario.main_phases() {
            work.traffic(phase, share);
        }
        let tables = tables(scenario, &paces);
        let largest = tables.iter().max_by(|one, other| one.1.total_cmp(&other.1));
        Self {
            seconds: work.nanos / 1e9,
            tables: tables.iter().map(|(_, bytes)| bytes).sum(),
            backlog: work.most_waiting.min(BACKLOG_LIMIT as f64) * bytes::WAITING_REQUEST,
            largest: largest.expect("there is a timeline").0,
            paces,
        }
    }

    /// The peak of a process that makes one run at a time.
    pub fn bytes(&self) -> f64 {
        Self::PROCESS_BYTES + self.tables + self.backlog
    }
}

/// The bytes held, each part with the setting that it follows.
fn tables(scenario: &Scenario, paces: &[Pace]) -> Vec<(&'static [&'static str], f64)> {
    const KEYS: &[&str] = &["traffic", "keys"];
    const CAPACITIES: [&[&str]; 3] = [
        &["edge", "capacity"],
        &["local", "capacity"],
        &["cache", "capacity"],
    ];
    let rows = scenario.duration.seconds() / scenario.interval.seconds();
    let mut parts = vec![
        (&["interval"][..], rows * bytes::TIMELINE_ROW),
        (&["group"], paces.len() as f64 * bytes::GROUP),
    ];
    let copies_of = |level| match level {
        _ if copies(scenario, level) == 1.0 => KEYS,
        Level::Edge => &["edge", "sites"],
        _ => &["app", "instances"],
    };
    for (level, entries) in Level::ALL.into_iter().zip(scenario.most_entries()) {
        let (keys, copies) = (f64::from(scenario.keys_in(level)), copies(scenario, level));
        let is_bounded = scenario.room_in(level) < keys * copies;
        let listed = match copies {
            1.0 if !is_bounded => f64::INFINITY,
            1.0 => entries * bytes::LISTED_ENTRY + keys * bytes::DIRECTORY_CELL,
            _ => entries * (bytes::LISTED_ENTRY + bytes::HASHED_CELL),
        };
        let each = bytes::EXPIRY + bytes::EVICTION_LINK * f64::from(is_bounded);
        let is_full = is_bounded && entries > 0.9 * scenario.room_in(level);
        let setting = if is_full {
            CAPACITIES[level as usize]
        } else {
            copies_of(level)
        };
        parts.push((
            setting,
            listed.min(keys * copies * bytes::FLAT_ENTRY) + entries * each,
        ));
    }
    for (group, pace) in scenario.groups().iter().zip(paces) {
        let keys = f64::from(group.traffic.keys);
        parts.push(match (pace, group.path().next()) {
            (Pace::FastForward, Some((front, _))) => (
                copies_of(front),
                keys * copies(scenario, front) * bytes::STREAM,
            ),
            _ => (KEYS, keys * bytes::PICKED_KEY),
        });
        if let Demand::Clients { count, .. } = group.traffic.demand {
            parts.push((&["traffic", "clients"], f64::from(count) * bytes::CLIENT));
        }
    }
    parts
}

fn copies(scenario: &Scenario, level: Level) -> f64 {
    scenario.storage(level).map_or(0.0, |it| it.copies.into())
}

/// The sum of a run's work.
struct Work<'a> {
    scenario: &'a Scenario,
    paces: &'a [Pace],
    duration: f64,
    /// By group: the mean reads of keys in a second.
    reads: Vec<f64>,
    nanos: f64,
    most_waiting: f64,
}

impl<'a> Work<'a> {
    fn new(scenario: &'a Scenario, paces: &'a [Pace]) -> Self {
        let duration = scenario.duration.seconds();
        let reads = scenario.groups().iter().enumerate().map(|(index, group)| {
            let requests = match &group.traffic.demand {
                Demand::Poisson(_) => {
                    RateCurve::of(scenario, index, |_| 1.0).mass(Instant::START, scenario.end())
                }
                Demand::Clients { .. } => group.traffic.rate_at(Instant::START) * duration,
                Demand::Replay(replay) => {
                    replay.trace.mean_rate() * duration.min(replay.trace.duration().seconds())
                }
            };
            requests * group.traffic.fan_out.reads() / duration
        });
        Self {
            scenario,
            paces,
            duration,
            reads: reads.collect(),
            nanos: 0.0,
            most_waiting: 0.0,
        }
    }

    fn add(&mut self, count: f64, nanos_each: f64) {
        self.nanos += count * nanos_each;
    }

    /// What no request asks for.
    fn set_up(&mut self) {
        let scenario = self.scenario;
        self.add(1.0, nanos::RUN);
        for (index, group) in scenario.groups().iter().enumerate() {
            let (keys, reads) = (
                f64::from(group.traffic.keys),
                self.reads[index] * self.duration,
            );
            self.add(1.0, nanos::GROUP);
            self.add(self.duration / scenario.window.seconds(), nanos::WINDOW);
            for (level, _) in group
                .path()
                .filter(|(_, it)| !matches!(it.start, Start::Cold))
            {
                let share = keys / f64::from(scenario.keys_in(level));
                self.add(share * scenario.room_in(level), nanos::SEEDED_ENTRY);
            }
            if let (Pace::FastForward, Some((front, _))) = (self.paces[index], group.path().next())
            {
                self.add(keys * copies(scenario, front), nanos::STREAM);
                match group.traffic.fan_out.keys {
                    1 => self.add(reads.min(SAMPLED_HITS), nanos::SAMPLED_HIT),
                    _ => self.add(reads.min(SAMPLED_PAGE_KEYS), nanos::PAGE_KEY),
                }
            }
            if let Some(gap) = group.traffic.changes_every {
                self.change(group, keys * self.duration / gap.seconds());
            }
        }
    }

    fn change(&mut self, group: &Group, keys: f64) {
        self.add(keys, nanos::SOURCE_CHANGE);
        for (level, _) in group.path().filter(|(_, it)| it.invalidation.is_some()) {
            self.add(keys * copies(self.scenario, level), nanos::DELETE);
        }
    }

    fn events(&mut self) {
        let scenario = self.scenario;
        for event in &scenario.events {
            let repeats = event.schedule.count_before(scenario.end()) as f64;
            for index in event.group.map_or(0..self.reads.len(), |it| it..it + 1) {
                let group = &scenario.groups()[index];
                let keys = |share| repeats * f64::from(picked(share, group.traffic.keys));
                let places = |share| keys(share) * copies(scenario, event.level);
                match event.action {
                    Action::Change { share } => self.change(group, keys(share)),
                    Action::Write { share, .. } | Action::Flush { share } => {
                        self.add(places(share), nanos::TOUCHED_ENTRY)
                    }
                    Action::ClockJump(_) => self.add(places(1.0), nanos::TOUCHED_ENTRY),
                    Action::Outage(outage) if group.layer(Level::Cache).is_some() => {
                        let shards = scenario.storage(Level::Cache).map_or(1, |it| it.shards);
                        let down = (repeats * outage.lasts.seconds())
                            .min((scenario.end() - event.schedule.at).seconds().max(0.0));
                        let failed =
                            self.reads[index] * down * f64::from(outage.shards) / f64::from(shards);
                        self.take_in_turn(group, failed);
                        self.add(failed, nanos::MISS);
                    }
                    // Refilling costs more than dropping, and is counted with the waves.
                    Action::Restart { .. } | Action::Outage(_) => {}
                }
            }
        }
    }

    /// The requests of a phase that takes this `share` of the run.
    fn traffic(&mut self, phase: &Phase, share: f64) {
        let scenario = self.scenario;
        let flows = scenario.flows(phase, &self.reads);
        let (mut busy, mut queries_in_all) = (0.0, 0.0);
        for (index, group) in phase.groups.iter().enumerate() {
            let flow_in = |level: Level| &flows[level as usize][index];
            let reads = self.reads[index] * self.duration;
            for flow in group.path().map(|(level, _)| flow_in(level)) {
                self.add(share * flow.misses, nanos::MISS);
                self.add(share * flow.fills, nanos::FILL);
            }
            let queries = group.last_level().map_or(reads, |it| flow_in(it).passed_on);
            self.add(share * queries, nanos::QUERY);
            busy += queries * group.query_time.mean_seconds() / self.duration;
            queries_in_all += queries;

            let woken = group
                .path()
                .next()
                .map_or(reads, |(front, _)| flow_in(front).misses);
            match self.paces[index] {
                Pace::FastForward => {
                    self.wake(
                        group,
                        share * woken.min(reads / group.traffic.fan_out.reads()),
                    );
                    self.take_in_turn(group, share * reads * group.front_bypass());
                }
                Pace::EveryRequest(_) => self.take_in_turn(group, share * reads),
            }
        }
        let capacity = scenario.capacity(phase);
        let excess = share * queries_in_all * (1.0 - capacity / busy).max(0.0);
        self.most_waiting = self.most_waiting.max(excess.min(longest_queue(
            scenario,
            phase,
            queries_in_all / self.duration,
        )));
        if std::ptr::eq(phase, &scenario.initial) {
            self.waves(&flows, (capacity - busy).max(capacity / 2.0));
        }
    }

    fn wake(&mut self, group: &Group, requests: f64) {
        self.add(
            requests * (group.traffic.fan_out.reads() - 1.0),
            nanos::PAGE_KEY,
        );
        self.add(
            requests * f64::from(self.is_timed(group)),
            nanos::TIMED_REQUEST,
        );
    }

    fn take_in_turn(&mut self, group: &Group, reads: f64) {
        self.add(reads, nanos::READ);
        self.add(
            reads / group.traffic.fan_out.reads() * f64::from(self.is_timed(group)),
            nanos::TIMED_REQUEST,
        );
    }

    fn is_timed(&self, group: &Group) -> bool {
        self.scenario.models_the_application()
            || group.path().any(|(_, it)| it.latency > Span::ZERO)
    }

    /// The misses of keys that are lost together, and wait for so many `spare` connections.
    fn waves(&mut self, flows: &[Vec<Flow>; 3], spare: f64) {
        let scenario = self.scenario;
        let mut waves = Vec::from_iter((0..self.reads.len()).flat_map(|it| waves_of(scenario, it)));
        let size = |it: &Wave| it.share * self.reads[it.group];
        waves.sort_by(|one, other| size(other).total_cmp(&size(one)));
        for wave in waves.iter().take(MOST_WAVES) {
            let group = &scenario.groups()[wave.group];
            let pile = wave.pile_up(
                scenario,
                &flows[wave.level as usize][wave.group].bands,
                spare,
            );
            self.add(wave.repeats * pile.misses, nanos::MISS);
            self.add(wave.repeats * pile.loads, nanos::QUERY);
            if self.paces[wave.group] == Pace::FastForward {
                let requests =
                    self.reads[wave.group] * self.duration / group.traffic.fan_out.reads();
                self.wake(group, requests.min(wave.repeats * pile.misses));
            }
            self.most_waiting = self.most_waiting.max(pile.most_waiting);
        }
    }
}

/// The most loads that can wait for a connection, if so many are asked for in a second.
fn longest_queue(scenario: &Scenario, phase: &Phase, rate: f64) -> f64 {
    let cancelled = (scenario.app.timeout).filter(|_| scenario.app.on_timeout == OnTimeout::Cancel);
    let of_pools = phase.pools.iter().map(|pool| {
        let patience = pool.wait_timeout.into_iter().chain(cancelled).min();
        let cap = pool.queue.map_or(f64::INFINITY, |it| {
            it as f64 * f64::from(phase.pool_copies())
        });
        patience.map_or(cap, |it| cap.min(rate * it.seconds()))
    });
    let clients = phase.groups.iter().map(|it| match it.traffic.demand {
        Demand::Clients { count, .. } => f64::from(count) * it.traffic.fan_out.reads(),
        _ => f64::INFINITY,
    });
    of_pools.sum::<f64>().min(clients.sum())
}

/// A share of one group's keys that the layer next to the database loses together.
struct Wave {
    group: usize,
    level: Level,
    share: f64,
    at: Instant,
    spread: Span,
    repeats: f64,
}

fn waves_of(scenario: &Scenario, index: usize) -> Vec<Wave> {
    let group = &scenario.groups()[index];
    // Clients do not ask while they wait, so their misses do not pile up.
    let (Some((level, layer)), false) = (
        group.path().next_back(),
        matches!(group.traffic.demand, Demand::Clients { .. }),
    ) else {
        return Vec::new();
    };
    let wave = |share, at: Instant, spread, repeats| Wave {
        group: index,
        level,
        share,
        at,
        spread,
        repeats,
    };
    let (shortest, longest) = layer
        .ttl
        .ranges(layer.ttl.base)
        .next()
        .unwrap_or((Span::FOREVER, Span::FOREVER));
    let mut waves = match layer.start {
        Start::Cold => vec![wave(1.0, Instant::START, Span::ZERO, 1.0)],
        Start::Batch => {
            let repeats = (scenario.duration.seconds() / longest.seconds())
                .floor()
                .max(1.0);
            vec![wave(
                1.0,
                Instant::START + shortest,
                longest - shortest,
                repeats,
            )]
        }
        Start::Steady | Start::Snapshot(_) => Vec::new(),
    };
    for event in scenario
        .events
        .iter()
        .filter(|it| it.group.is_none_or(|it| it == index))
    {
        let (at, over) = (event.schedule.at, event.over);
        let repeats = event.schedule.count_before(scenario.end()) as f64;
        let is_here = event.level == level;
        waves.push(match event.action {
            Action::Write {
                share,
                ttl: Some(ttl),
            } if is_here => wave(share, at + ttl, over, repeats),
            Action::Write { share, .. } if is_here => {
                wave(share, at + shortest, over + (longest - shortest), repeats)
            }
            Action::Flush { share } if is_here => wave(share, at, over, repeats),
            Action::Change { share } if layer.invalidation.is_some() => {
                wave(share, at, over, repeats)
            }
            Action::Restart { share, .. } if level == Level::Local => {
                wave(share, at, over, repeats)
            }
            Action::ClockJump(jump) if is_here => wave(
                (jump.seconds() / longest.seconds()).clamp(0.0, 1.0),
                at,
                over,
                repeats,
            ),
            Action::Outage(outage) if level == Level::Cache && !outage.keeps_data => {
                let shards = scenario.storage(level).map_or(1, |it| it.shards);
                wave(
                    f64::from(outage.shards) / f64::from(shards),
                    at,
                    over,
                    repeats,
                )
            }
            _ => continue,
        });
    }
    waves.retain(|it| it.at < scenario.end());
    waves
}

/// What a wave adds to the long-run flow, because its loads have to wait.
#[derive(Default)]
struct Pile {
    misses: f64,
    loads: f64,
    most_waiting: f64,
}

/// The loads that were asked for in one step, and the reads a second that miss until they are done.
struct Cohort {
    asked: f64,
    loads: f64,
    blocked: f64,
}

impl Wave {
    /// Plays the queue as a fluid, in ever longer steps.
    fn pile_up(&self, scenario: &Scenario, bands: &[Band], connections: f64) -> Pile {
        let (group, app) = (&scenario.groups()[self.group], &scenario.app);
        let coalesces = group
            .layer(self.level)
            .is_some_and(|it| it.coalesce.is_some());
        let query_time = group.query_time.mean_seconds();
        let (horizon, spread) = ((scenario.end() - self.at).seconds(), self.spread.seconds());
        let timeout = app.timeout.unwrap_or(Span::FOREVER).seconds();
        let served_rate = connections / query_time;
        let lost_by = |time: f64| self.share * if time < spread { time / spread } else { 1.0 };

        // Queries beyond the cores wait too, though they have a connection.
        let crowding =
            scenario.initial.usable_connections() as f64 - scenario.capacity(&scenario.initial);
        let most_queued = longest_queue(scenario, &scenario.initial, served_rate) + crowding;

        let (mut pile, mut queue) = (Pile::default(), Queue::default());
        let (mut now, mut lost, mut unasked) = (0.0, 0.0, vec![0.0; bands.len()]);
        let mut is_busy = query_time > 0.0;
        while is_busy && now < horizon && pile.most_waiting < BACKLOG_LIMIT as f64 {
            let step = (query_time + now / 8.0).min(horizon - now);
            let newly_lost =
                lost_by(now + step) - std::mem::replace(&mut lost, lost_by(now + step));
            unasked.iter_mut().for_each(|it| *it += newly_lost);
            let asked = Vec::from_iter(
                bands
                    .iter()
                    .zip(&unasked)
                    .map(|(band, unasked)| unasked * -(-band.rate * step).exp_m1()),
            );
            let asked_keys = |weigh: fn(&Band) -> f64| {
                bands
                    .iter()
                    .zip(&asked)
                    .map(|(band, asked)| band.keys * asked * weigh(band))
                    .sum::<f64>()
            };

            let queued = queue.sum(|it| it.loads);
            let is_late = queued / served_rate > timeout;
            let attempts = 1.0 + f64::from(app.retries) * f64::from(is_late);
            let misses = queue.sum(|it| it.blocked) * step * attempts;
            let (firsts, duplicates) = (asked_keys(|_| 1.0), misses * f64::from(!coalesces));
            let admitted =
                ((most_queued - queued + served_rate * step) / (firsts + duplicates)).min(1.0);
            pile.misses += misses + firsts * (1.0 - admitted);
            pile.loads += duplicates + firsts * (1.0 - admitted);
            queue.0.push_back(Cohort {
                asked: now,
                loads: (firsts + duplicates) * admitted,
                blocked: asked_keys(|it| it.rate) * admitted,
            });
            (unasked.iter_mut().zip(&asked)).for_each(|(it, asked)| *it -= asked * admitted);

            let freed = queue.serve(served_rate * step);
            if let Some(last) = queue
                .0
                .back_mut()
                .filter(|_| is_late && app.on_timeout == OnTimeout::Discard)
            {
                last.blocked += freed;
            }
            now += step;
            let behind_locks = queue.sum(|it| it.blocked * (now - it.asked).min(timeout));
            let waiting = queue.sum(|it| it.loads) + behind_locks * f64::from(coalesces);
            pile.most_waiting = pile.most_waiting.max(waiting);
            is_busy = now < spread || admitted < 1.0 || !queue.0.is_empty();
        }
        pile
    }
}

#[derive(Default)]
struct Queue(VecDeque<Cohort>);

impl Queue {
    fn sum(&self, part: impl Fn(&Cohort) -> f64) -> f64 {
        self.0.iter().map(part).sum()
    }

    /// Ends so many loads, and returns the reads a second that they blocked.
    fn serve(&mut self, mut loads: f64) -> f64 {
        let mut freed = 0.0;
        while let Some(first) = self.0.pop_front_if(|it| it.loads <= loads) {
            (loads, freed) = (loads - first.loads, freed + first.blocked);
        }
        if let Some(first) = self.0.front_mut() {
            let part = first.blocked * loads / first.loads;
            (first.loads, first.blocked, freed) =
                (first.loads - loads, first.blocked - part, freed + part);
        }
        freed
    }
}
