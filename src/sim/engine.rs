//! The parts of a simulation, and the loop that drives them: pop, advance, dispatch.

use super::agenda::{Agenda, Timer};
use super::cache::{Layer, Notice};
use super::db::Database;
use super::defence::Flights;
use super::keys::{Key, Keyspace};
use super::random::Seed;
use super::request::{Fetch, Purpose, Retries, Router};
use super::script::Script;
use super::slab::Slab;
use super::sleep::{Sleep, choose_pace};
use super::source::Source;
use super::traffic::{Heat, Traffic};
use super::{Options, RunError};
use crate::metrics::{Ending, Frame, Pace, Recorder, Run, Status};
use crate::scenario::{self, Group, Level, Phase, Scenario};
use crate::time::Instant;

/// With more requests and loads under way than this, a run stops as overloaded.
const BACKLOG_LIMIT: usize = 10_000_000;
const STEPS_BETWEEN_REPORTS: u32 = 1 << 16;

/// Each part keeps its own state, and adds the methods by which it acts on the others.
pub(super) struct Simulation<'a> {
    pub scenario: &'a Scenario,
    /// The settings now in force.
    pub phase: &'a Phase,
    pub agenda: Agenda,
    pub keys: Keyspace,
    pub heat: Heat<'a>,
    pub traffic: Traffic<'a>,
    pub sleep: Sleep,
    pub router: Router,
    pub fetches: Slab<Fetch>,
    pub retries: Retries,
    /// By [`Level`]. One that the scenario lacks stays empty.
    pub layers: [Layer<'a>; 3],
    pub flights: Flights,
    pub db: Database,
    pub source: Source,
    pub script: Script,
    pub recorder: Recorder,
    paces: Vec<Pace>,
}

impl<'a> Simulation<'a> {
    pub fn new(scenario: &'a Scenario, seed: Seed, options: Options<'_>) -> Result<Self, RunError> {
        let frame = Frame {
            measured_from: Instant::START + scenario.warmup,
            end: scenario.end(),
            interval: options.detail.then_some(scenario.interval),
        };
        let (groups, keys) = (scenario.groups(), Keyspace::new(scenario.groups()));
        let heat = Heat::new(scenario, keys.len());
        let pace = |group| match options.every_request {
            true => Pace::EveryRequest("--every-request was given"),
            false => choose_pace(scenario, group, heat.popularity(group)),
        };
        let paces: Vec<Pace> = (0..groups.len()).map(pace).collect();
        let mut simulation = Self {
            scenario,
            phase: &scenario.initial,
            agenda: Agenda::new(frame.end),
            traffic: Traffic::new(scenario, &heat, &paces, seed)?,
            sleep: Sleep::new(scenario, &keys, &heat, &paces, frame, seed),
            router: Router::new(scenario, seed),
            fetches: Slab::default(),
            retries: Retries::new(&scenario.app, seed),
            layers: Level::ALL
                .map(|level| Layer::new(scenario, level, &keys, frame, seed.of(level as usize))),
            flights: Flights::default(),
            db: Database::new(scenario, seed),
            source: Source::new(scenario, keys.len(), seed),
            script: Script::new(scenario, seed),
            recorder: Recorder::new(
                frame,
                groups
                    .iter()
                    .map(|group| group.traffic.stale_budget.is_some()),
            ),
            keys,
            heat,
            paces,
        };
        simulation.start(seed);
        Ok(simulation)
    }

    fn start(&mut self, seed: Seed) {
        // Set first, so that other events at the same instant see the new settings.
        for (index, change) in self.scenario.changes.iter().enumerate() {
            self.agenda
                .at(change.at, Timer::SettingsChange(index as u32));
        }
        self.schedule_script();
        for level in Level::ALL {
            self.fill_at_start(level, seed.of(level as usize));
        }
        for group in 0..self.paces.len() {
            self.start_sleeping(group);
            self.start_clients(group);
            self.schedule_source_change(group as u16);
        }
    }

    pub fn run(mut self, options: Options<'_>) -> Result<Run, RunError> {
        let end = self.scenario.end();
        loop {
            for _ in 0..STEPS_BETWEEN_REPORTS {
                let arrival = self.traffic.next().min(self.sleep.next()).min(end);
                if let Some(timer) = self.agenda.pop_before(arrival) {
                    self.dispatch(timer);
                } else if arrival == end {
                    let status = if self.scenario.is_short() {
                        Status::Short
                    } else {
                        Status::Ok
                    };
                    return Ok(self.conclude(end, status));
                } else {
                    self.agenda.advance_to_arrival(arrival);
                    match arrival == self.sleep.next() {
                        true => self.wake_stream(),
                        false => self.take_from_traffic()?,
                    }
                }
                self.follow_up();
                if self.fetches.len() > BACKLOG_LIMIT {
                    let stopped = Instant::from_nanos(self.now().nanos() + 1);
                    return Ok(self.conclude(stopped, Status::Overloaded));
                }
            }
            self.agenda.prune_deadlines(&self.fetches);
            if let Some(watcher) = options.watcher {
                watcher(self.now().seconds() / end.seconds());
            }
        }
    }

    #[inline]
    fn dispatch(&mut self, timer: Timer) {
        match timer {
            Timer::QueryEnds(id) => self.end_query(id),
            Timer::CoresDue => self.check_cores(),
            Timer::LookupEnds(id, level) => self.end_lookup(id, level),
            Timer::SettingsChange(index) => {
                self.enter(&self.scenario.changes[index as usize].phase)
            }
            Timer::Script => self.play_script(),
            Timer::SourceChanges { group } => self.change_random_key(group),
            Timer::Delete(delete) => self.deliver_delete(delete),
            Timer::Refresh(level, ticket) => self.fire_refresh_timer(level, ticket),
            Timer::ClientAsks { group } => self.client_asks(group.into()),
            Timer::Retry(id) => self.retry(id),
            Timer::Poll(id, level) => self.poll(id, level),
            Timer::AttemptTimesOut(id) => self.time_out_attempt(id),
            Timer::PoolWaitTimesOut(id) => self.time_out_pool_wait(id),
            Timer::LockWaitTimesOut(id, level) => self.give_up_waiting(id, level),
        }
    }

    /// Acts on every change to an entry, whatever made it, so that no feature can forget to.
    #[inline(always)]
    pub fn follow_up(&mut self) {
        for level in Level::ALL {
            while let Some(notice) = self.layers[level as usize].notices.pop() {
                self.heed(level, notice);
            }
        }
    }

    fn heed(&mut self, level: Level, notice: Notice) {
        match notice {
            Notice::Changed(place) => self.rest(level, place),
            Notice::RefreshAt(time, ticket) => self.agenda.at(time, Timer::Refresh(level, ticket)),
        }
    }

    fn enter(&mut self, phase: &'a Phase) {
        self.phase = phase;
        self.layers.iter_mut().for_each(|layer| layer.enter(phase));
        self.router.enter(phase);
        self.resize_database();
    }

    fn conclude(mut self, at: Instant, status: Status) -> Run {
        for fetch in self
            .fetches
            .iter()
            .filter(|fetch| matches!(fetch.purpose, Purpose::Request(_)))
        {
            self.recorder
                .left_pending(fetch.key.group(), fetch.began, at);
        }
        self.sleep.finish(at, &mut self.recorder);
        let [(edge, _), (local, _), (cache, peak_cache_cpu)] =
            self.layers.map(|layer| layer.finish(at));
        let present = |level, meter| self.scenario.storage(level).map(|_| meter);
        self.recorder.finish(Ending {
            at,
            status,
            paces: self.paces,
            layers: [
                present(Level::Edge, edge),
                present(Level::Local, local),
                present(Level::Cache, cache),
            ],
            peak_cache_cpu,
        })
    }

    #[inline]
    pub fn now(&self) -> Instant {
        self.agenda.now()
    }

    #[inline]
    pub fn group_of(&self, key: Key) -> &'a Group {
        &self.phase.groups[key.group()]
    }

    #[inline]
    pub fn settings(&self, level: Level, key: Key) -> &'a scenario::Layer {
        self.layers[level as usize].settings(key)
    }

    /// A layer that has caught up with its expiries, and so may be changed.
    #[inline]
    pub fn layer_mut(&mut self, level: Level) -> &mut Layer<'a> {
        let layer = &mut self.layers[level as usize];
        layer.expire_through(self.agenda.expired_through());
        layer
    }
}
