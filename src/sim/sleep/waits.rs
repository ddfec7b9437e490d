//! Slept hits at shards that spend time on expiry: how many come to each, and whose they are.

use super::Sleep;
use crate::sim::random::Draw;
use crate::time::{Instant, Span};

/// One group's.
pub(super) struct ShardShares {
    /// Its slept requests in a second, were every stream asleep.
    rate: f64,
    /// By shard: the share of them that is asleep.
    shares: Vec<f64>,
}

impl ShardShares {
    pub fn new(shards: u32) -> Self {
        let (rate, shares) = (0.0, vec![0.0; shards as usize]);
        Self { rate, shares }
    }

    /// A key with this share falls asleep or, if it is negative, wakes. `rates` are those of all groups.
    #[inline]
    pub fn shift(&mut self, key: u32, share: f32, rates: &mut [f64]) {
        let shard = key as usize % rates.len();
        self.shares[shard] += f64::from(share);
        rates[shard] += f64::from(share) * self.rate;
    }
}

impl Sleep {
    /// The slept lookups that come to a shard in a second.
    #[inline]
    pub fn rate_at_shard(&self, shard: usize) -> f64 {
        self.shard_rates.get(shard).map_or(0.0, |it| it.max(0.0))
    }

    /// Takes the rates to be their means over the next `span`.
    pub fn update_shard_rates(&mut self, now: Instant, span: Span) {
        self.shard_rates.fill(0.0);
        for group in self.groups.iter_mut().flatten() {
            if let Some(at_shards) = &mut group.at_shards {
                at_shards.rate = group.slept.mass(now, now + span) / span.seconds();
                for (rate, share) in self.shard_rates.iter_mut().zip(&at_shards.shares) {
                    *rate += share * at_shards.rate;
                }
            }
        }
    }

    /// So many slept lookups have waited this long at a shard.
    pub fn delay_hits(&mut self, shard: usize, wait: Span, count: u64) {
        let mut point = self.wait_rng.fraction() * self.shard_rates[shard];
        for group in self.groups.iter_mut().flatten() {
            point -= (group.at_shards.as_ref()).map_or(0.0, |it| it.rate * it.shares[shard]);
            if point < 0.0 {
                return group.delayed.push((wait, count));
            }
        }
    }
}
