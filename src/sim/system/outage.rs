//! Shards that go down and come back.

use super::System;
use crate::fact::{Key, Level, Observer, Place, Reason};
use crate::scenario::{Event, Outage, Pick};
use crate::sim::agenda::Timer;
use crate::sim::layer::Downtime;

impl<O: Observer> System<'_, O> {
    /// With `pick = "hottest"`, each of the `chosen` says how many shards are busier.
    pub(super) fn begin_outage(
        &mut self,
        outage: Outage,
        event: &Event,
        chosen: impl Iterator<Item = u32>,
    ) {
        let (now, order) = (
            self.now(),
            (event.pick == Pick::Hottest).then(|| self.busiest_shards()),
        );
        let downtime = Downtime {
            until: now + outage.lasts,
            hangs: outage.hangs,
            event: event.id,
        };
        for shard in chosen.map(|it| order.as_ref().map_or(it, |order| order[it as usize])) {
            for key in self.keys_of(shard).filter(|_| !outage.keeps_data) {
                // An earlier outage must not shield the data from this one.
                let (place, cause) = (Place { key, copy: 0 }, Reason::Flushed.by(Some(event.id)));
                self.layers[Level::Cache as usize].lose(place, cause, now, &mut self.observer);
                self.follow_up();
            }
            self.shards().take_down(shard, downtime);
            self.announce_shard(shard);
            self.agenda.at(now, Timer::ShardChanges(shard));
            self.agenda.at(downtime.until, Timer::ShardChanges(shard));
        }
    }

    pub fn end_outage(&mut self, shard: u32) {
        let now = self.now();
        if self.shards().bring_back(shard, now) {
            self.announce_shard(shard);
        }
    }

    fn announce_shard(&mut self, shard: u32) {
        for key in self.keys_of(shard) {
            self.layers[Level::Cache as usize].announce(Place { key, copy: 0 });
            self.follow_up();
        }
    }

    fn keys_of(&self, shard: u32) -> impl Iterator<Item = Key> + use<O> {
        let cache = &self.layers[Level::Cache as usize];
        let (keys, shards) = (self.keys.clone(), cache.shards.len() as usize);
        let is_cached = Vec::from_iter((0..self.phase.groups.len()).map(|it| cache.serves(it)));
        let ids = (shard..keys.len() as u32).step_by(shards);
        ids.map(move |id| keys.with_id(id))
            .filter(move |key| is_cached[key.group()])
    }

    fn busiest_shards(&self) -> Vec<u32> {
        let shards = self.layers[Level::Cache as usize].shards.len();
        let reads = |shard| self.keys_of(shard).map(|key| self.key_rate(key)).sum();
        let mut order: Vec<(f64, u32)> = (0..shards).map(|shard| (reads(shard), shard)).collect();
        order.sort_by(|one, other| other.0.total_cmp(&one.0));
        order.into_iter().map(|(_, shard)| shard).collect()
    }
}
