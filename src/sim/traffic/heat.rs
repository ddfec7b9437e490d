//! How much each key is read, as requests, rules and `pick = "hottest"` ask.

use std::cell::OnceCell;

use super::KeyTable;
use crate::fact::Key;
use crate::scenario::{Demand, Popularity, Scenario};

pub(in crate::sim) struct Heat<'a> {
    scenario: &'a Scenario,
    /// By group.
    popularity: Vec<Popularity<'a>>,
    tables: Vec<OnceCell<KeyTable>>,
    traced_order: Vec<OnceCell<Vec<u32>>>,
    /// By key; empty unless a rule asks for read counts.
    reads: Vec<u64>,
}

impl<'a> Heat<'a> {
    pub fn new(scenario: &'a Scenario, keys: usize) -> Self {
        let mut rules = (scenario.phases().flat_map(|(_, phase)| &phase.groups))
            .flat_map(|group| group.path().flat_map(|(_, layer)| &layer.ttl.rules));
        let counted = rules.any(|rule| rule.reads_above.is_some());
        let groups = scenario.groups();
        Self {
            scenario,
            popularity: groups
                .iter()
                .map(|group| group.traffic.popularity())
                .collect(),
            tables: vec![OnceCell::new(); groups.len()],
            traced_order: vec![OnceCell::new(); groups.len()],
            reads: vec![0; if counted { keys } else { 0 }],
        }
    }

    pub fn popularity(&self, group: usize) -> Popularity<'a> {
        self.popularity[group]
    }

    #[inline]
    pub fn table(&self, group: usize) -> &KeyTable {
        let build = || KeyTable::new(&self.scenario.groups()[group], self.popularity[group]);
        self.tables[group].get_or_init(build)
    }

    pub fn counts_reads(&self) -> bool {
        !self.reads.is_empty()
    }

    /// Adds to a key's reads and returns them, if they are counted.
    #[inline]
    pub fn add_reads(&mut self, key: Key, count: u64) -> u64 {
        self.reads.get_mut(key.id as usize).map_or(0, |reads| {
            *reads += count;
            *reads
        })
    }

    /// The rank of a group's key that has `position` hotter ones.
    pub fn hottest(&self, group: usize, position: u32) -> u32 {
        let traffic = &self.scenario.groups()[group].traffic;
        let Demand::Replay(replay) = &traffic.demand else {
            return position;
        };
        let order = self.traced_order[group].get_or_init(|| {
            let mut order: Vec<u32> = (0..traffic.keys).collect();
            order.sort_by_key(|&key| std::cmp::Reverse(replay.trace.reads_of(key)));
            order
        });
        order[position as usize]
    }
}
