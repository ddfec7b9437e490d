//! A lookup at a shard that is down or busy.

use super::Path;
use super::route::Levels;
use crate::fact::{Fact, Key, Level, Observer};
use crate::sim::agenda::{FetchId, Timer};
use crate::sim::layer::{Lookup, Verdict};
use crate::sim::resource::Admission;

impl<O: Observer> Path<'_, O> {
    /// Returns the layers below if the fetch goes on to them at once.
    #[inline(never)]
    pub(super) fn ask_shard(&mut self, id: FetchId) -> Option<Levels> {
        let (fetch, system) = (&self.fetches[id], &mut self.system);
        let lookup = Lookup {
            fetch: id,
            asked: system.now(),
            reads: fetch.reads,
        };
        let shard = system.shards().of(fetch.key);
        if system.shards().ask(shard, lookup) == Admission::Refused {
            return self.fail_lookup(id);
        }
        let timeout = system.settings(Level::Cache, fetch.key).timeout;
        system.agenda.after(timeout, Timer::LookupTimesOut(id));
        self.serve_lookups(shard);
        None
    }

    fn fail_lookup(&mut self, id: FetchId) -> Option<Levels> {
        let outage = self.system.shards().outage(self.fetches[id].key);
        self.judge(
            id,
            Level::Cache,
            Verdict::Unreachable(outage.map(|it| it.event)),
        )
    }

    #[inline(never)]
    fn serve_lookups(&mut self, shard: u32) {
        if let Some(takes) = self.system.shards().serve_next(shard) {
            self.system.agenda.after(takes, Timer::ShardServed(shard));
        }
        if let Some(jam) = self.system.shards().jam(shard) {
            self.system.report(Fact::Jammed(jam));
        }
    }

    /// Gives up the lookup that a fetch is waiting for, if there is one.
    #[inline(always)]
    pub(super) fn leave_shard(&mut self, key: Key, id: FetchId) {
        if !self.system.shards().is_idle() {
            let shard = self.system.shards().of(key);
            self.system.shards().withdraw(shard, id);
            self.serve_lookups(shard);
        }
    }

    pub fn end_service(&mut self, shard: u32) {
        let served = self.system.shards().served(shard);
        self.serve_lookups(shard);
        let Some(
            lookup @ Lookup {
                fetch: id, asked, ..
            },
        ) = served
        else {
            return;
        };
        let below = match self.system.shards().is_down(self.fetches[id].key) {
            // The shard went down meanwhile, so the lookup fails or waits again.
            true if self.system.shards().ask(shard, lookup) != Admission::Refused => {
                return self.serve_lookups(shard);
            }
            true => self.fail_lookup(id),
            false => self.look_up(id, Level::Cache, self.system.now() - asked),
        };
        if let Some(below) = below {
            self.descend(id, below);
        }
    }

    pub fn time_out_lookup(&mut self, id: FetchId) {
        let Some(asked) = self.system.shards().asked(id) else {
            return;
        };
        let key = self.fetches[id].key;
        // The timer may be that of an earlier poll.
        if asked + self.system.settings(Level::Cache, key).timeout <= self.system.now() {
            self.leave_shard(key, id);
            if let Some(below) = self.fail_lookup(id) {
                self.descend(id, below);
            }
        }
    }

    pub fn follow_shard(&mut self, shard: u32) {
        self.system.end_outage(shard);
        self.serve_lookups(shard);
    }
}
