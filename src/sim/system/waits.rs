//! Slept hits at shards that are busy with expiry. A shard's waits are collected before its rate changes.

use super::System;
use crate::fact::{Key, Level, Observer};
use crate::time::Span;

impl<O: Observer> System<'_, O> {
    /// Returns the most hits that have waited at one shard at once since it was last called.
    pub(super) fn collect_waits(&mut self) -> u32 {
        let shards = 0..self.layers[Level::Cache as usize].servers.len();
        let most = shards.map(|shard| {
            self.collect_waits_at(shard);
            std::mem::take(
                &mut self.layers[Level::Cache as usize].servers[shard]
                    .slept
                    .most_waiting,
            )
        });
        most.max().unwrap_or(0) as u32
    }

    /// Returns the key's shard if expiry costs it time. [`Self::update_shard`] must then follow.
    #[inline(always)]
    pub(super) fn collect_waits_of(&mut self, level: Level, key: Key) -> Option<usize> {
        let shard = (key.id as usize).checked_rem(self.layers[level as usize].servers.len())?;
        self.collect_waits_at(shard);
        Some(shard)
    }

    #[inline(never)]
    fn collect_waits_at(&mut self, shard: usize) {
        let server = &mut self.layers[Level::Cache as usize].servers[shard];
        server.advance_to(self.agenda.now);
        for (wait, count) in server.slept.waits.drain(..) {
            self.sleep.delay_hits(shard, wait, count);
        }
    }

    #[inline]
    pub(super) fn update_shard(&mut self, shard: usize) {
        self.layers[Level::Cache as usize].servers[shard].slept.rate =
            self.sleep.rate_at_shard(shard);
    }

    /// Gives every shard the slept lookups' mean rate over the next `span`.
    pub(super) fn update_shards(&mut self, span: Span) {
        self.sleep.update_shard_rates(self.agenda.now, span);
        (0..self.layers[Level::Cache as usize].servers.len()).for_each(|it| self.update_shard(it));
    }
}
