//! Watches every fact of a run, and keeps books of its own to hold each one against.

use std::collections::{HashMap, HashSet};

use stampede_sim::fact::*;

#[derive(Default)]
pub struct Checker {
    /// The longest `stale_while_revalidate` of the scenario.
    stale_window: Span,
    now: Instant,
    requests: HashMap<Caller, u32>,
    pool: PoolLevel,
    most_connections: u64,
    loads: HashMap<Key, u32>,
    /// By instance: the busy workers and the backlog.
    instances: HashMap<u32, [u32; 2]>,
    workers: Option<u32>,
    open_requests: u32,
    late_attempts: u32,
    locks: HashMap<LockName, Lease>,
    entries: HashMap<(Level, Place), Instant>,
    removals: HashSet<(Key, Reason)>,
    broken: Option<String>,
}

fn require(holds: bool, invariant: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(invariant)
}

impl Observer for Checker {
    fn observe(&mut self, now: Instant, fact: Fact) {
        if let (Err(invariant), None) = (self.check(now, fact), &self.broken) {
            self.broken = Some(format!("{invariant}, at {now:?}: {fact:?}"));
        }
    }
}

impl Checker {
    pub fn new(stale_window: Span) -> Self {
        Self {
            stale_window,
            ..Self::default()
        }
    }

    /// The first invariant that the run broke.
    pub fn finish(self) -> Option<String> {
        let is_open = self.requests.values().any(|&open| open > 0);
        (self.broken).or(is_open.then(|| "each request has one outcome".to_owned()))
    }

    fn check(&mut self, now: Instant, fact: Fact) -> Result<(), &'static str> {
        let before = std::mem::replace(&mut self.now, now);
        require(before <= now, "time runs forward")?;
        if before < now {
            self.check_workers()?;
        }
        match fact {
            Fact::Arrived(caller) => {
                *self.requests.entry(caller).or_default() += 1;
                self.open_requests += 1;
            }
            Fact::Worker(instance, step) => self.step_worker(instance, step)?,
            Fact::FleetSized(workers) => self.workers = workers,
            Fact::Batched(key, true) => *self.loads.entry(key).or_default() += 1,
            Fact::Batched(key, false) => self.end_load(key)?,
            Fact::Served(caller, served) => {
                require(
                    served.age >= Span::ZERO,
                    "a value is read before it is served",
                )?;
                require(!served.hit || served.by.is_some(), "a layer answers a hit")?;
                self.end_request(caller)?;
            }
            Fact::Failed(caller) | Fact::LeftPending(caller) => self.end_request(caller)?,
            Fact::AttemptFailed(caller, _) | Fact::Retried(caller) => {
                self.late_attempts +=
                    u32::from(matches!(fact, Fact::AttemptFailed(_, it) if it.is_late()));
                require(
                    self.requests.get(&caller) > Some(&0),
                    "an attempt has a request",
                )?;
            }
            Fact::EntryRead(level, place, stale) => {
                let expires = *self
                    .entries
                    .get(&(level, place))
                    .ok_or("only what is stored is read")?;
                require(
                    stale == (now >= expires),
                    "an expired entry is not served as fresh",
                )?;
                require(
                    now < expires + self.stale_window,
                    "no expired entry is served outside a stale window",
                )?;
            }
            Fact::EntryChanged(level, place, change) => self.change_entry(level, place, change)?,
            Fact::LockTaken(name, lease, had_lapsed) => {
                let before = self.locks.insert(name, lease);
                require(
                    before.is_none_or(|it| it.lapses <= now),
                    "a lock has one holder",
                )?;
                require(
                    before.is_some() == had_lapsed,
                    "a lock is released or taken over",
                )?;
            }
            Fact::LockReleased(name, holder) => {
                let lease = self.locks.remove(&name);
                require(
                    lease.is_some_and(|it| it.holder == holder),
                    "only its holder releases a lock",
                )?;
            }
            Fact::LoadAsked(load, crowd) => self.ask(load, crowd)?,
            Fact::QueryStarted(_) => {
                self.pool.queue = self
                    .pool
                    .queue
                    .checked_sub(1)
                    .ok_or("a query is asked for")?;
                self.pool.connections += 1;
                require(
                    u64::from(self.pool.connections) <= self.most_connections,
                    "the pool is a limit",
                )?;
            }
            Fact::LoadEnded(load, started) => {
                let count = if started.is_some() {
                    &mut self.pool.connections
                } else {
                    &mut self.pool.queue
                };
                *count = count.checked_sub(1).ok_or("a load ends once")?;
                self.end_load(load.key)?;
            }
            Fact::PoolChanged(level, keys) => {
                require(
                    (level, keys) == (self.pool, self.loads.len()),
                    "no connection leaks",
                )?;
            }
            Fact::DatabaseSized(size, _) => self.most_connections = self.most_connections.max(size),
            _ => {}
        }
        Ok(())
    }

    fn end_request(&mut self, caller: Caller) -> Result<(), &'static str> {
        let open = self.requests.entry(caller).or_default();
        *open = open.checked_sub(1).ok_or("each request has one outcome")?;
        self.open_requests -= 1;
        Ok(())
    }

    fn end_load(&mut self, key: Key) -> Result<(), &'static str> {
        let loads = self.loads.remove(&key).ok_or("a load ends once")?;
        self.loads.extend((loads > 1).then_some((key, loads - 1)));
        Ok(())
    }

    fn step_worker(&mut self, instance: u32, step: WorkerStep) -> Result<(), &'static str> {
        let [busy, backlog] = self.instances.entry(instance).or_default();
        match step {
            WorkerStep::Queues => *backlog += 1,
            WorkerStep::LeavesQueue => {
                *backlog = backlog
                    .checked_sub(1)
                    .ok_or("an attempt leaves its backlog once")?
            }
            WorkerStep::Takes => *busy += 1,
            WorkerStep::Frees => *busy = busy.checked_sub(1).ok_or("a worker is freed once")?,
        }
        require(
            step != WorkerStep::Takes || *busy <= self.workers.unwrap_or(u32::MAX),
            "the workers are a limit",
        )
    }

    /// What holds whenever time passes.
    fn check_workers(&self) -> Result<(), &'static str> {
        let is_idle =
            |&[busy, backlog]: &[u32; 2]| backlog > 0 && busy < self.workers.unwrap_or(u32::MAX);
        require(
            !self.instances.values().any(is_idle),
            "no attempt waits beside a free worker",
        )?;
        let attempts: u32 = self.instances.values().flatten().sum();
        require(
            attempts <= self.open_requests + self.late_attempts,
            "no worker leaks",
        )
    }

    fn ask(&mut self, load: Load, crowd: Crowd) -> Result<(), &'static str> {
        self.pool.queue += 1;
        let loads = self.loads.entry(load.key).or_default();
        *loads += 1;
        require(
            crowd.loads == *loads && load.is_duplicate == (*loads > 1),
            "a duplicate has an original",
        )?;
        let is_removal = matches!(load.cause.reason, Reason::Flushed | Reason::Restarted)
            || load.cause.reason == Reason::Deleted && load.cause.event.is_some();
        require(
            !is_removal || self.removals.contains(&(load.key, load.cause.reason)),
            "a cause has happened",
        )
    }

    fn change_entry(
        &mut self,
        level: Level,
        place: Place,
        change: Change,
    ) -> Result<(), &'static str> {
        let held = self.entries.get(&(level, place)).copied();
        let is_new = matches!(change, Change::Stored { is_new: true, .. });
        require(
            is_new == held.is_none(),
            "an entry is stored before it changes",
        )?;
        let is_fresh = held > Some(self.now);
        match change {
            Change::Stored { expires, .. } | Change::Retimed(expires) => {
                _ = self.entries.insert((level, place), expires)
            }
            Change::Expired => require(!is_fresh, "no entry expires early")?,
            Change::Removed { reason, was_fresh } => {
                require(was_fresh == is_fresh, "no entry expires early")?;
                self.entries.remove(&(level, place));
                self.removals.insert((place.key, reason));
            }
            Change::RefreshDue => {}
        }
        Ok(())
    }
}

mod tests {
    use super::super::harness::model;
    use super::*;

    /// Makes the simulator look as if it had a bug, by changing what it reports.
    struct Planted<'a>(&'a mut Checker, fn(Fact) -> Vec<Fact>);

    impl Observer for Planted<'_> {
        fn observe(&mut self, now: Instant, fact: Fact) {
            self.1(fact)
                .into_iter()
                .for_each(|it| self.0.observe(now, it));
        }
    }

    #[track_caller]
    fn trips(invariant: &str, bug: fn(Fact) -> Vec<Fact>) {
        let scenario =
            model("traffic = { keys = 20, rate = 100 }, event.e = { at = '30s', flush = '100%' }")
                .with("cache = { coalesce = 'fleet', stale_while_revalidate = '5s' }")
                .scenario();
        let mut checker = Checker::new(Span::from_secs(5));
        stampede_sim::run_observed(&scenario, 1, true, Planted(&mut checker, bug)).unwrap();
        let broken = checker.finish().unwrap_or_else(|| "nothing".to_owned());
        assert!(broken.starts_with(invariant), "{broken}");
    }

    #[test]
    fn planted_bugs_trip_it() {
        trips("nothing", |fact| vec![fact]);
        trips("no connection leaks", |fact| match fact {
            Fact::PoolChanged(mut level, keys) if level.queue == 0 => {
                level.connections += 1;
                vec![Fact::PoolChanged(level, keys)]
            }
            _ => vec![fact],
        });
        trips("the pool is a limit", |fact| match fact {
            Fact::LoadEnded(..) => vec![],
            _ => vec![fact],
        });
        trips("the pool is a limit", |fact| match fact {
            Fact::DatabaseSized(size, cores) => vec![Fact::DatabaseSized(size - 1, cores)],
            _ => vec![fact],
        });
        trips("each request has one outcome", |fact| match fact {
            Fact::Served(caller, _) => vec![fact, Fact::Failed(caller)],
            _ => vec![fact],
        });
        trips("each request has one outcome", |fact| match fact {
            Fact::Served(_, served) if !served.hit => vec![],
            _ => vec![fact],
        });
        trips("no worker leaks", |fact| match fact {
            Fact::Worker(_, WorkerStep::Frees) => vec![],
            _ => vec![fact],
        });
        trips("the workers are a limit", |fact| match fact {
            Fact::FleetSized(_) => vec![Fact::FleetSized(Some(3))],
            _ => vec![fact],
        });
        trips("no attempt waits beside", |fact| match fact {
            Fact::Worker(instance, WorkerStep::Takes) => {
                vec![Fact::Worker(instance, WorkerStep::Queues)]
            }
            _ => vec![fact],
        });
        trips("a lock has one holder", |fact| match fact {
            Fact::LockReleased(..) => vec![],
            _ => vec![fact],
        });
        trips(
            "an expired entry is not served as fresh",
            |fact| match fact {
                Fact::EntryRead(level, place, _) => vec![Fact::EntryRead(level, place, false)],
                _ => vec![fact],
            },
        );
        trips("only what is stored is read", |fact| match fact {
            Fact::EntryChanged(_, _, Change::Stored { .. }) => vec![],
            _ => vec![fact],
        });
        trips("a cause has happened", |fact| match fact {
            Fact::LoadAsked(load, crowd) => vec![Fact::LoadAsked(
                Load {
                    cause: Reason::Flushed.by(None),
                    ..load
                },
                crowd,
            )],
            _ => vec![fact],
        });
    }

    #[test]
    fn a_stale_window_that_is_too_long_trips_it() {
        let scenario =
            model("traffic = { keys = 20, rate = 100 }, cache.stale_while_revalidate = '5s'");
        let mut checker = Checker::new(Span::from_millis(500));
        stampede_sim::run_observed(&scenario.scenario(), 1, true, &mut checker).unwrap();
        assert!(checker.finish().unwrap().starts_with("no expired entry"));
    }
}
