//! `invalidation`: each source change sends each copy a delete, which may be late, lost or repeated.

use crate::sim::agenda::{Delete, Timer};
use crate::sim::engine::Simulation;
use crate::sim::keys::{Key, Place};
use crate::sim::random::Draw;

impl Simulation<'_> {
    pub fn send_deletes(&mut self, key: Key) {
        let (version, changed) = (self.source.version(key), self.now());
        for (level, layer) in self.group_of(key).path() {
            let Some(channel) = layer.invalidation else {
                continue;
            };
            self.layers[level as usize].expect_deletes(key, version);
            for copy in 0..self.layers[level as usize].copies() {
                let rng = &mut self.source.rng;
                if rng.chance(channel.loss) {
                    continue;
                }
                for _ in 0..=u8::from(rng.chance(channel.duplicate)) {
                    let lag = rng.duration(channel.delay);
                    if changed + lag < self.scenario.end() {
                        self.recorder
                            .tally(key.group(), changed)
                            .invalidation_lag
                            .record(lag, 1);
                    }
                    self.agenda.after(
                        lag,
                        Timer::Delete(Delete {
                            level,
                            key: key.id,
                            copy,
                            version,
                        }),
                    );
                }
            }
        }
    }

    pub fn deliver_delete(&mut self, delete: Delete) {
        let (key, now) = (self.keys.with_id(delete.key), self.now());
        let place = Place {
            key,
            copy: delete.copy,
        };
        self.layer_mut(delete.level)
            .invalidate(place, delete.version, now);
    }
}
