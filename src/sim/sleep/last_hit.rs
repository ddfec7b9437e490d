//! The last hit that a stream has slept through, which is one exponential draw back in time. All that
//! came before it stays undrawn, and nothing came after it.

use super::Sleep;
use crate::fact::{Level, Observer, Place};
use crate::sim::random::Draw;
use crate::time::Instant;

impl Sleep {
    /// Whether a group's hits on this layer slide a TTL or keep an entry from eviction.
    #[inline]
    pub fn needs_last_hits(&self, level: Level, group: usize) -> bool {
        (self.groups[group].as_ref()).is_some_and(|it| it.needs_last_hits && it.front == level)
    }

    /// The last one before `until`, if there was one since this was last asked.
    #[inline]
    pub fn draw_last_hit(
        &mut self,
        place: Place,
        until: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) -> Option<Instant> {
        let group = self.groups[place.key.group()].as_mut()?;
        let rank = place.key.id - group.first_key;
        let stream = &mut self.streams[group.streams_of(rank).start + place.copy as usize];
        if !stream.is_asleep() || until <= stream.since {
            return None;
        }
        let before = group.slept.mass(stream.since, until)
            - self.rng.exponential() / f64::from(stream.share);
        let hit = (before > 0.0).then(|| {
            group
                .slept
                .after(stream.since, before)
                .clamp(stream.since, until)
        });
        if let Some(hit) = hit {
            group.settle(stream, rank, hit, now, observer);
            group.enter_hit(stream, hit, now, observer);
        }
        stream.since = until;
        hit
    }
}
