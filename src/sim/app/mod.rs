//! The application's instances: which take requests, their workers and backlogs, and their breakers.

mod breaker;

use breaker::Circuit;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::agenda::{FetchId, RequestId};
use super::random::{Concern, Draw, Rng, Seed};
use super::resource::{Admission, Resource};
use crate::fact::{Fact, Observer, WorkerStep};
use crate::scenario::{self, Fleet, Latency, Scenario};
use crate::time::{Instant, Span};

pub(super) struct App<'a> {
    settings: &'a scenario::App,
    fleet: Fleet,
    /// Empty where they all act alike, and none keeps an attempt waiting.
    instances: Vec<Instance>,
    /// Those that take new requests.
    serving: IndexSet<u32, FxBuildHasher>,
    /// Whether a timed-out attempt goes on with its work and lookups.
    pub outlasts_callers: bool,
    /// Workers, over the fleet.
    pub busy: u32,
    work_rng: Rng,
    rng: Rng,
}

#[derive(Clone, Default)]
struct Instance {
    workers: Resource<RequestId>,
    down_until: Instant,
    circuit: Circuit,
}

impl<'a> App<'a> {
    pub fn new(scenario: &'a Scenario, seed: Seed) -> Self {
        let (settings, fleet, most) = (
            &scenario.app,
            scenario.initial.fleet,
            scenario.most_instances(),
        );
        let differ = scenario.bounds_workers()
            || scenario.takes_instances_down()
            || settings.breaker.is_some()
            || scenario.phases().any(|(_, it)| it.fleet.instances != most);
        Self {
            settings,
            fleet,
            instances: vec![Instance::default(); if differ { most as usize } else { 0 }],
            serving: (0..if differ { fleet.instances } else { 0 }).collect(),
            outlasts_callers: scenario.models_the_application(),
            busy: 0,
            work_rng: seed.rng(Concern::Work),
            rng: seed.rng(Concern::Instances),
        }
    }

    pub fn enter(&mut self, fleet: Fleet, now: Instant, observer: &mut impl Observer) {
        let before = std::mem::replace(&mut self.fleet, fleet).instances;
        for added in before..fleet.instances {
            self.instances[added as usize].down_until = now;
            self.serving.insert(added);
        }
        (fleet.instances..before).for_each(|removed| _ = self.serving.swap_remove(&removed));
        observer.observe(now, Fact::FleetSized(fleet.workers));
    }

    /// Whether every attempt goes straight to its first lookup.
    #[inline]
    pub fn is_immediate(&self) -> bool {
        self.instances.is_empty() && self.settings.work == Latency::ZERO
    }

    /// The instances that may have a backlog.
    pub fn tracked(&self) -> u32 {
        self.instances.len() as u32
    }

    /// The share of the instances that takes requests.
    pub fn up_share(&self) -> f64 {
        match self.instances.is_empty() {
            true => 1.0,
            false => self.serving.len() as f64 / f64::from(self.fleet.instances),
        }
    }

    pub fn restart(&mut self, index: u32, down: Span, now: Instant) {
        if let Some(instance) = self.instances.get_mut(index as usize) {
            instance.circuit = Circuit::default();
            if down > Span::ZERO {
                instance.down_until = instance.down_until.max(now + down);
                self.serving.swap_remove(&index);
            }
        }
    }

    /// Tells whether it is back, which another restart or a smaller fleet may prevent.
    pub fn bring_back(&mut self, index: u32, now: Instant) -> bool {
        let is_due =
            index < self.fleet.instances && self.instances[index as usize].down_until <= now;
        is_due && self.serving.insert(index)
    }

    /// The instance that a request was sent to or, if that takes none, any that does.
    #[inline]
    pub fn serving(&mut self, wanted: u32) -> Option<u32> {
        let is_whole = self.serving.len() == self.instances.len();
        if is_whole || self.serving.contains(&wanted) {
            return Some(wanted);
        }
        let count = Some(self.serving.len() as u32).filter(|&it| it > 0)?;
        Some(self.serving[self.rng.one_of(count) as usize])
    }

    #[inline]
    pub fn draw_work(&mut self) -> Span {
        self.work_rng.duration(self.settings.work)
    }

    #[inline]
    pub fn draw_crash(&mut self) -> bool {
        self.rng.chance(self.fleet.crashes)
    }

    #[inline]
    fn workers(&self) -> u32 {
        self.fleet.workers.unwrap_or(u32::MAX)
    }

    #[inline(always)]
    pub fn acquire(
        &mut self,
        index: u32,
        id: RequestId,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Admission {
        let (workers, queue) = (self.workers(), self.settings.queue);
        let instance = self.instances.get_mut(index as usize);
        let admission = instance.map_or(Admission::Granted, |it| {
            it.workers.acquire(id, workers, queue)
        });
        match admission {
            Admission::Granted => self.take_worker(index, now, observer),
            Admission::Queued => observer.observe(now, Fact::Worker(index, WorkerStep::Queues)),
            Admission::Refused => {}
        }
        admission
    }

    pub fn withdraw(&mut self, index: u32, now: Instant, observer: &mut impl Observer) {
        self.instances[index as usize].workers.withdraw();
        observer.observe(now, Fact::Worker(index, WorkerStep::LeavesQueue));
    }

    #[inline(always)]
    pub fn release(&mut self, index: u32, now: Instant, observer: &mut impl Observer) {
        if let Some(instance) = self.instances.get_mut(index as usize) {
            instance.workers.release();
        }
        self.busy -= 1;
        observer.observe(now, Fact::Worker(index, WorkerStep::Frees));
    }

    /// Gives the first in an instance's backlog a worker, if one is free.
    #[inline]
    pub fn admit(
        &mut self,
        index: u32,
        is_waiting: impl Fn(RequestId) -> bool,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Option<RequestId> {
        let workers = self.workers();
        let id = (self.instances.get_mut(index as usize)?.workers).admit(workers, is_waiting)?;
        observer.observe(now, Fact::Worker(index, WorkerStep::LeavesQueue));
        self.take_worker(index, now, observer);
        Some(id)
    }

    /// Only where a worker is sure to be free.
    #[inline(always)]
    pub fn take_worker(&mut self, index: u32, now: Instant, observer: &mut impl Observer) {
        self.busy += 1;
        observer.observe(now, Fact::Worker(index, WorkerStep::Takes));
    }

    /// The attempts in an instance's workers and backlog.
    #[inline]
    pub fn attempts_at(&self, index: u32) -> u32 {
        (self.instances.get(index as usize)).map_or(0, |it| it.workers.users())
    }

    /// Asks the instance's breaker. A load that it lets through must be judged once.
    #[inline]
    pub fn admits_load(&mut self, index: u32, load: FetchId, now: Instant) -> bool {
        self.settings.breaker.is_none() || self.instances[index as usize].circuit.admits(load, now)
    }

    #[inline]
    pub fn judge_load(&mut self, index: u32, load: FetchId, failed: bool, now: Instant) {
        if let Some(settings) = self.settings.breaker {
            (self.instances[index as usize].circuit).judge(load, failed, settings, now);
        }
    }
}
