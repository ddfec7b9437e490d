//! The layers of a scenario, by the part that they play for the database.

use crate::scenario::{Amendment, Group, Layer, Level, Scenario};

/// One group's use of one layer.
#[derive(Clone, Copy)]
pub(super) struct GroupLayer<'a> {
    pub index: usize,
    pub group: &'a Group,
    pub level: Level,
    pub layer: &'a Layer,
}

impl GroupLayer<'_> {
    pub fn set(&self, key: &str, value: impl ToString) -> Amendment {
        Amendment {
            group: self.index,
            section: self.level.name(),
            key: key.to_owned(),
            value: value.to_string(),
        }
    }

    fn lives_as_long_as_those_below(&self, share: f64) -> bool {
        let mut below = self.group.path().filter(|&(level, _)| level > self.level);
        below.all(|(_, lower)| lower.ttl.base.scaled(share) <= self.layer.ttl.base)
    }

    /// Whether its misses go to the database.
    fn is_last(&self) -> bool {
        self.group.path().all(|(level, _)| level <= self.level)
    }
}

pub(super) fn layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    let groups = scenario.groups().iter().enumerate();
    groups.flat_map(|(index, group)| {
        group.path().map(move |(level, layer)| GroupLayer {
            index,
            group,
            level,
            layer,
        })
    })
}

/// The layer of each group that is next to the database.
pub(super) fn last_layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    layers(scenario).filter(GroupLayer::is_last)
}

/// The layers whose expiries reach the database: the last, and any above it whose entries outlive
/// all those below.
pub(super) fn guarding_layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    layers(scenario).filter(|it| it.lives_as_long_as_those_below(1.0))
}

/// Those, and the layers whose TTL is long enough to bunch the expiries below: what expires behind
/// a fresh upper entry is missed only when that expires too.
pub(super) fn timing_layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    layers(scenario).filter(|it| it.lives_as_long_as_those_below(0.1))
}
