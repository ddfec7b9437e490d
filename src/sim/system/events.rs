//! What changes entries with no request: the scenario's events, changes at the source and their
//! deletes, and a trace's writes.

use super::System;
use crate::fact::{Cause, EventId, Fact, Key, Level, Observer, Place, Reason};
use crate::import::OperationKind;
use crate::scenario::{Action, Demand, Event, Pick, Replay, TracedWrites};
use crate::sim::agenda::{Delete, Timer};
use crate::sim::layer::{Fill, Term};
use crate::sim::random::Draw;
use crate::time::Span;

impl<O: Observer> System<'_, O> {
    pub fn play_script(&mut self) {
        let now = self.now();
        while let Some((event, group, chosen)) = self.script.pop(now) {
            match (event.action, group) {
                (Action::ClockJump(jump), _) => {
                    self.layers[event.level as usize].jump_clock(
                        jump,
                        event,
                        now,
                        &mut self.observer,
                    );
                }
                (Action::Restart { down, .. }, _) => {
                    chosen.for_each(|instance| self.restart(instance, down, event))
                }
                (Action::Outage(outage), _) => self.begin_outage(outage, event, chosen),
                (_, None) => unreachable!("the others act on a group's keys"),
                (_, Some(group)) => chosen.for_each(|choice| self.act_on_key(event, group, choice)),
            }
        }
        self.agenda.at(self.script.next(), Timer::Script);
    }

    fn act_on_key(&mut self, event: &Event, group: usize, choice: u32) {
        let rank = match event.pick {
            Pick::Hottest => self.heat.hottest(group, choice),
            Pick::Same | Pick::Next => choice,
        };
        let (key, id) = (self.keys.key(group, rank), Some(event.id));
        match event.action {
            Action::Write { ttl, .. } => self.write(event.level, key, ttl, id),
            Action::Flush { .. } => self.remove(event.level, key, Reason::Flushed.by(id)),
            Action::Change { .. } => self.change_source(key, id),
            Action::Restart { .. } | Action::Outage(_) | Action::ClockJump(_) => {
                unreachable!("they act on no key")
            }
        }
        self.follow_up();
    }

    /// Stores the source's value in every copy, with no query. A `ttl` is exact.
    fn write(&mut self, level: Level, key: Key, ttl: Option<Span>, event: Option<EventId>) {
        let now = self.now();
        let fill = Fill {
            event,
            ..Fill::of(self.source.read(key, now))
        };
        for copy in 0..self.live_copies(level) {
            let place = Place { key, copy };
            match ttl.filter(|_| !fill.value.is_missing()) {
                Some(ttl) => self.put(level, place, fill, Term::exact(ttl, now)),
                None => self.fill(level, place, fill),
            }
        }
    }

    /// Drops a key from every copy.
    fn remove(&mut self, level: Level, key: Key, cause: Cause) {
        if level == Level::Local {
            self.sleep.flush_locals(key, self.agenda.now);
        }
        let copies = self.played_copies(level, key);
        let layer = &mut self.layers[level as usize];
        for copy in 0..copies {
            layer.remove(
                Place { key, copy },
                cause,
                self.agenda.now,
                &mut self.observer,
            );
        }
    }

    /// A trace's write reaches the deepest layer, which is the one traced; a delete reaches them all.
    pub fn replay_change(&mut self, key: Key, kind: OperationKind) {
        let group = self.group_of(key);
        let (Demand::Replay(Replay { writes, .. }), Some(deepest)) =
            (&group.traffic.demand, group.last_level())
        else {
            return;
        };
        match (kind, writes) {
            (OperationKind::Write, TracedWrites::Store) => self.write(deepest, key, None, None),
            (OperationKind::Delete, _) | (OperationKind::Write, TracedWrites::Delete) => {
                (group.path())
                    .for_each(|(level, _)| self.remove(level, key, Reason::Deleted.by(None)));
            }
            _ => {}
        }
    }

    /// Changes to a group's keys are one Poisson stream, and each picks a key at random.
    pub(super) fn schedule_source_change(&mut self, group: u16) {
        let traffic = &self.phase.groups[usize::from(group)].traffic;
        if let Some(mean) = traffic.changes_every {
            let gap = mean.scaled(self.source.rng.exponential() / f64::from(traffic.keys));
            self.agenda.after(gap, Timer::SourceChanges { group });
        }
    }

    pub fn change_random_key(&mut self, group: u16) {
        let keys = self.phase.groups[usize::from(group)].traffic.keys;
        let key = self.keys.key(group.into(), self.source.rng.one_of(keys));
        self.change_source(key, None);
        self.schedule_source_change(group);
    }

    /// With `invalidation`, each copy is sent a delete, which may be late, lost or repeated.
    fn change_source(&mut self, key: Key, event: Option<EventId>) {
        let version = self.source.change(key, self.agenda.now);
        self.catch_up_on_key(key, self.now() - self.sleep.lookup_time(key.group()));
        self.sleep.outdate(key, self.agenda.now, &mut self.observer);
        for (level, layer) in self.group_of(key).path() {
            let Some(channel) = layer.invalidation else {
                continue;
            };
            self.layers[level as usize].expect_deletes(key, version);
            for copy in 0..self.live_copies(level).min(self.played_copies(level, key)) {
                if self.source.rng.chance(channel.loss) {
                    continue;
                }
                let delete = Delete {
                    level,
                    key: key.id,
                    copy,
                    version,
                    event,
                };
                for _ in 0..=u8::from(self.source.rng.chance(channel.duplicate)) {
                    let lag = self.source.rng.duration(channel.delay);
                    self.report(Fact::DeleteSent(key, lag));
                    self.agenda.after(lag, Timer::Delete(delete));
                    let arrives = self.now() + lag;
                    if let Some(event) = event.filter(|_| arrives >= self.frame.end) {
                        let late = self.late_deletes.entry((level, Place { key, copy }));
                        late.or_insert((arrives, event));
                    }
                }
            }
        }
    }

    pub fn deliver_delete(
        &mut self,
        Delete {
            level,
            key,
            copy,
            version,
            event,
        }: Delete,
    ) {
        let key = self.keys.with_id(key);
        let cause = Reason::Deleted.by(event);
        let now = self.now();
        self.layers[level as usize].invalidate(
            Place { key, copy },
            version,
            cause,
            now,
            &mut self.observer,
        );
    }
}
