//! The scenario's events: writes, flushes, changes, restarts and clock jumps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::agenda::Timer;
use super::engine::Simulation;
use super::random::{Concern, Seed, Shuffle};
use crate::scenario::{Action, Event, Level, Pick, Scenario, picked};
use crate::time::{Instant, Span};

pub(super) struct Script {
    cues: BinaryHeap<Reverse<Cue>>,
    seed: Seed,
}

/// The next thing that one repeat of one event does in one group. At one instant, file order rules.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cue {
    at: Instant,
    event: usize,
    repeat: u64,
    /// Set for actions on keys; the others act once for all their groups.
    group: Option<usize>,
    item: u32,
}

impl Script {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        let mut cues = BinaryHeap::new();
        for (index, event) in scenario.events.iter().enumerate() {
            let cue = |group| {
                Reverse(Cue {
                    at: event.at,
                    event: index,
                    repeat: 0,
                    group,
                    item: 0,
                })
            };
            if let Action::Restart { .. } | Action::ClockJump(_) = event.action {
                cues.push(cue(None));
                continue;
            }
            let groups = scenario
                .groups()
                .iter()
                .enumerate()
                .filter(|&(index, group)| {
                    let applies = matches!(event.action, Action::Change { .. })
                        || group.layer(event.level).is_some();
                    applies && event.group.is_none_or(|only| only == index)
                });
            cues.extend(groups.map(|(group, _)| cue(Some(group))));
        }
        Self { cues, seed }
    }
}

/// Which items one repeat of an event acts on, and when.
struct Selection<'a> {
    event: &'a Event,
    began: Instant,
    total: u32,
    count: u32,
    /// Where in the shuffle this repeat starts.
    offset: u64,
    shuffle: Shuffle,
}

impl<'a> Selection<'a> {
    fn new(event: &'a Event, cue: Cue, total: u32, seed: Seed) -> Self {
        let count = match event.action {
            Action::Write { share, .. }
            | Action::Flush { share }
            | Action::Change { share }
            | Action::Restart { share } => picked(share, total),
            Action::ClockJump(_) => 1,
        };
        let mut rng = seed
            .of(cue.event)
            .of(cue.group.unwrap_or(0))
            .rng(Concern::Script);
        Self {
            event,
            began: event.schedule().nth(cue.repeat),
            total,
            count,
            offset: match event.pick {
                Pick::Next => cue.repeat % u64::from(total) * u64::from(count),
                Pick::Same | Pick::Hottest => 0,
            },
            shuffle: Shuffle::new(
                if event.pick == Pick::Hottest {
                    count.max(1)
                } else {
                    total
                },
                &mut rng,
            ),
        }
    }

    fn time_of(&self, item: u32) -> Instant {
        let offset =
            i128::from(self.event.over.nanos()) * i128::from(item) / i128::from(self.count);
        self.began + Span::from_nanos(offset as i64)
    }

    /// The items from `first` on that act by `now`.
    fn due(&self, first: u32, now: Instant) -> Range<u32> {
        if self.event.over == Span::ZERO {
            return first..self.count;
        }
        first
            ..(first..self.count)
                .find(|&item| self.time_of(item) > now)
                .unwrap_or(self.count)
    }

    /// Which of all the keys or instances `item` is; for the hottest, how many are hotter. Those
    /// go in order if spread over time, and otherwise shuffled, so that a layer too small for them
    /// keeps a random subset.
    fn choice(&self, item: u32) -> u32 {
        if self.event.pick == Pick::Hottest && self.event.over > Span::ZERO {
            return item;
        }
        self.shuffle
            .at(((self.offset + u64::from(item)) % u64::from(self.total)) as u32)
    }
}

impl Simulation<'_> {
    pub fn schedule_script(&mut self) {
        if let Some(Reverse(cue)) = self.script.cues.peek() {
            self.agenda.at(cue.at, Timer::Script);
        }
    }

    pub fn play_script(&mut self) {
        let now = self.now();
        while let Some(&Reverse(cue)) = self.script.cues.peek().filter(|cue| cue.0.at == now) {
            self.script.cues.pop();
            self.play(cue);
        }
        self.schedule_script();
    }

    fn play(&mut self, cue: Cue) {
        let event = &self.scenario.events[cue.event];
        let total = cue.group.map_or(self.scenario.app.instances, |group| {
            self.phase.groups[group].traffic.keys
        });
        let selection = Selection::new(event, cue, total, self.script.seed);
        let due = selection.due(cue.item, cue.at);
        if let (0, Some(every)) = (cue.item, event.every)
            && event.times.is_none_or(|times| cue.repeat + 1 < times)
        {
            self.script.cues.push(Reverse(Cue {
                at: cue.at + every,
                repeat: cue.repeat + 1,
                ..cue
            }));
        }
        if due.end < selection.count {
            self.script.cues.push(Reverse(Cue {
                at: selection.time_of(due.end),
                item: due.end,
                ..cue
            }));
        }
        let chosen = due.map(|item| selection.choice(item));
        match (event.action, cue.group) {
            (Action::ClockJump(jump), _) => {
                self.layer_mut(event.level)
                    .jump_clock(jump, event.group, cue.at)
            }
            (_, None) => {
                let layer = self.layer_mut(Level::Local);
                chosen.for_each(|instance| layer.restart(instance, event.group, cue.at));
            }
            (_, Some(group)) => chosen.for_each(|choice| self.act_on_key(event, group, choice)),
        }
    }

    fn act_on_key(&mut self, event: &Event, group: usize, choice: u32) {
        let rank = if event.pick == Pick::Hottest {
            self.heat.hottest(group, choice)
        } else {
            choice
        };
        let key = self.keys.key(group, rank);
        match event.action {
            Action::Write { ttl, .. } => self.write(event.level, key, ttl),
            Action::Flush { .. } => self.flush(event.level, key),
            Action::Change { .. } => self.change_source(key),
            Action::Restart { .. } | Action::ClockJump(_) => unreachable!("they act on no key"),
        }
        self.follow_up();
    }
}
