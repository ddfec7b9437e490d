//! The last hit that a stream has slept through, which is one exponential draw back in time. All that
//! came before it stays undrawn, and nothing came after it.

use super::Sleep;
use super::rate::SleptRate;
use crate::fact::{Level, Observer, Place};
use crate::sim::layer::Sleeper;
use crate::sim::random::{Draw, Rng};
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
        let (rank, position) = group.rank_and_stream(place);
        let stream = &mut self.streams[position];
        if !stream.is_asleep() || until <= stream.since {
            return None;
        }
        let hit = last_hit(
            &group.slept,
            stream.share,
            stream.since,
            until,
            &mut self.rng,
        );
        if let Some(hit) = hit {
            group.settle(stream, rank, hit, now, observer);
            group.enter_hit(stream, hit, now, observer);
        }
        stream.since = until;
        hit
    }

    /// The same draw for an LRU, which keeps track of it by itself.
    #[inline(always)]
    pub fn last_hit_of(
        &self,
        sleeper: Sleeper,
        since: Instant,
        now: Instant,
        rng: &mut Rng,
    ) -> Option<Instant> {
        let group = self.groups[usize::from(sleeper.group)].as_ref()?;
        last_hit(&group.slept, sleeper.share, since, now, rng)
    }

    /// What an LRU needs to do so, if it may.
    #[inline]
    pub fn sleeper(&self, place: Place) -> Sleeper {
        let share = self.groups[place.key.group()].as_ref().and_then(|group| {
            let stream = &self.streams[group.rank_and_stream(place).1];
            (group.lets_lru_draw && stream.is_asleep()).then_some(stream.share)
        });
        Sleeper {
            group: place.key.group,
            share: share.unwrap_or(0.0),
        }
    }

    /// An LRU has done so `until` then.
    #[inline]
    pub fn pass_over_hits(
        &mut self,
        place: Place,
        until: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        if let Some(group) = &mut self.groups[place.key.group()] {
            let (rank, position) = group.rank_and_stream(place);
            let stream = &mut self.streams[position];
            group.settle(stream, rank, until, now, observer);
        }
    }
}

#[inline(always)]
fn last_hit(
    rate: &SleptRate,
    share: f32,
    from: Instant,
    to: Instant,
    rng: &mut Rng,
) -> Option<Instant> {
    let before = rate.mass(from, to) - rng.exponential() / f64::from(share);
    (before > 0.0).then(|| rate.after(from, before).clamp(from, to))
}
