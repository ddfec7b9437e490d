//! When the scenario's events act, and on which keys, instances or shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::random::{Concern, Seed, Shuffle};
use crate::scenario::{Action, Event, Pick, Scenario, picked};
use crate::time::{Instant, Span};

pub(super) struct Script<'a> {
    scenario: &'a Scenario,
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

impl<'a> Script<'a> {
    pub fn new(scenario: &'a Scenario, seed: Seed) -> Self {
        let mut cues = BinaryHeap::new();
        for (index, event) in scenario.events.iter().enumerate() {
            let cue = |group| {
                Reverse(Cue {
                    at: event.schedule.at,
                    event: index,
                    repeat: 0,
                    group,
                    item: 0,
                })
            };
            if let Action::Restart { .. } | Action::Outage(_) | Action::ClockJump(_) = event.action
            {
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
        Self {
            scenario,
            cues,
            seed,
        }
    }

    pub fn next(&self) -> Instant {
        self.cues.peek().map_or(Instant::NEVER, |cue| cue.0.at)
    }

    /// An event that acts at `now`, the group whose keys it acts on, and the keys or instances.
    pub fn pop(
        &mut self,
        now: Instant,
    ) -> Option<(
        &'a Event,
        Option<usize>,
        impl Iterator<Item = u32> + use<'a>,
    )> {
        let Reverse(cue) = *self.cues.peek().filter(|cue| cue.0.at == now)?;
        self.cues.pop();
        let (scenario, event) = (self.scenario, &self.scenario.events[cue.event]);
        let total = match (cue.group, event.action) {
            (Some(group), _) => scenario.groups()[group].traffic.keys,
            (None, Action::Outage(_)) => scenario.storage(event.level).map_or(1, |it| it.shards),
            (None, _) => {
                scenario
                    .phase_at(event.schedule.nth(cue.repeat))
                    .fleet
                    .instances
            }
        };
        let selection = Selection::new(event, cue, total, self.seed);
        let due = selection.due(cue.item, now);
        if let (0, Some(every)) = (cue.item, event.schedule.every)
            && (event.schedule.times).is_none_or(|times| cue.repeat + 1 < times)
        {
            let (at, repeat) = (now + every, cue.repeat + 1);
            self.cues.push(Reverse(Cue { at, repeat, ..cue }));
        }
        if due.end < selection.count {
            let (at, item) = (selection.time_of(due.end), due.end);
            self.cues.push(Reverse(Cue { at, item, ..cue }));
        }
        Some((
            event,
            cue.group,
            due.map(move |item| selection.choice(item)),
        ))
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
            | Action::Restart { share, .. } => picked(share, total),
            Action::Outage(outage) => outage.shards,
            Action::ClockJump(_) => 1,
        };
        let mut rng = seed
            .of(cue.event)
            .of(cue.group.unwrap_or(0))
            .rng(Concern::Script);
        Self {
            event,
            began: event.schedule.nth(cue.repeat),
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
