//! `db.cores` and `db.contention`: processor sharing, at O(log n) a query.
//!
//! All running queries advance alike, so one clock of work done serves them all, and each needs
//! only the reading at which it will be done.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::scenario::Db;
use crate::sim::agenda::QueryId;
use crate::time::{Instant, Span};

pub(super) struct Cores {
    /// Nanoseconds of work that a query running all along would have had.
    work: f64,
    as_of: Instant,
    speed: f64,
    /// The reading (positive floats order as their bits do), then the order of starting.
    running: BinaryHeap<Reverse<(u64, u64, QueryId)>>,
    started: u64,
    /// When the timer that is already set will fire.
    alarm: Instant,
}

impl Default for Cores {
    fn default() -> Self {
        Self {
            work: 0.0,
            as_of: Instant::START,
            speed: 1.0,
            running: BinaryHeap::new(),
            started: 0,
            alarm: Instant::NEVER,
        }
    }
}

impl Cores {
    fn catch_up(&mut self, now: Instant) {
        let done = self.speed * (now - self.as_of).nanos() as f64;
        // Starting again from zero when idle keeps the readings precise.
        self.work = if self.running.is_empty() {
            0.0
        } else {
            self.work + done
        };
        self.as_of = now;
    }

    pub fn start(&mut self, id: QueryId, work: Span, now: Instant) {
        self.catch_up(now);
        self.started += 1;
        let done_at = self.work + work.nanos() as f64;
        self.running
            .push(Reverse((done_at.to_bits(), self.started, id)));
    }

    /// Takes in a new number of queries or cores. Returns a time if a timer must be set for it.
    pub fn share(
        &mut self,
        queries: u32,
        db: &Db,
        now: Instant,
        is_running: impl Fn(QueryId) -> bool,
    ) -> Option<Instant> {
        self.catch_up(now);
        self.speed = db
            .cores
            .filter(|&cores| cores < queries)
            .map_or(1.0, |cores| {
                let friction = 1.0 + db.contention * f64::from(queries - cores);
                f64::from(cores) / f64::from(queries) / friction
            });
        while self
            .running
            .peek()
            .is_some_and(|&Reverse((.., id))| !is_running(id))
        {
            self.running.pop();
        }
        let next = self.next_end().filter(|&next| next < self.alarm)?;
        self.alarm = next;
        Some(next)
    }

    fn next_end(&self) -> Option<Instant> {
        let &Reverse((done_at, ..)) = self.running.peek()?;
        let left = (f64::from_bits(done_at) - self.work).max(0.0);
        Some(self.as_of + Span::from_nanos((left / self.speed + 0.5) as i64))
    }

    /// A timer has fired. Returns the query that is done, unless others have since slowed it.
    pub fn finished(&mut self, now: Instant) -> Option<QueryId> {
        if self.alarm == now {
            self.alarm = Instant::NEVER;
        }
        self.next_end().filter(|&end| end <= now)?;
        self.running.pop().map(|Reverse((.., id))| id)
    }
}
