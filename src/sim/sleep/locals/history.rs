//! What has happened to each key, for as long as a local entry can show it.

use std::collections::VecDeque;

use crate::sim::sleep::group::Stream;
use crate::time::{Instant, Span};

pub(super) struct History {
    horizon: Span,
    records: VecDeque<Record>,
    /// Records are numbered from 1. These many have been dropped.
    forgotten: u64,
    /// By key: the number of its latest record.
    latest: Vec<u64>,
}

struct Record {
    at: Instant,
    /// The number of the key's record before it.
    before: u64,
    /// If it is no change at the source, the key slept from then on, on a value of this date.
    slept: Option<(Instant, Instant, bool)>,
}

/// A stretch in which a key's requests were slept through, and the shared value that they found.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub from: Instant,
    pub to: Instant,
    pub born: Instant,
    pub outdated: bool,
}

impl History {
    pub fn new(keys: usize, horizon: Span) -> Self {
        Self {
            horizon,
            records: VecDeque::new(),
            forgotten: 0,
            latest: vec![0; keys],
        }
    }

    pub fn add_sleep(&mut self, rank: u32, since: Instant, stream: &Stream) {
        self.add(
            rank,
            stream.since,
            Some((since, stream.born, stream.outdated)),
        );
    }

    /// Returns a number that no other change has.
    pub fn add_change(&mut self, rank: u32, now: Instant) -> u64 {
        self.add(rank, now, None)
    }

    #[inline]
    fn add(&mut self, rank: u32, at: Instant, slept: Option<(Instant, Instant, bool)>) -> u64 {
        while self
            .records
            .pop_front_if(|it| it.at < at - self.horizon)
            .is_some()
        {
            self.forgotten += 1;
        }
        let number = self.forgotten + self.records.len() as u64 + 1;
        let before = std::mem::replace(&mut self.latest[rank as usize], number);
        self.records.push_back(Record { at, before, slept });
        number
    }

    /// The latest first, each with its number.
    fn records_of(&self, rank: u32) -> impl Iterator<Item = (u64, &Record)> {
        let numbered = |number: u64| {
            Some((
                number,
                &self.records[number.checked_sub(self.forgotten + 1)? as usize],
            ))
        };
        std::iter::successors(numbered(self.latest[rank as usize]), move |(_, it)| {
            numbered(it.before)
        })
    }

    /// Those that have ended, the latest first.
    pub fn stretches(&self, rank: u32) -> impl Iterator<Item = Stretch> {
        self.records_of(rank).filter_map(|(_, record)| {
            let (from, born, outdated) = record.slept?;
            let to = record.at;
            Some(Stretch {
                from,
                to,
                born,
                outdated,
            })
        })
    }

    /// The number and time of each.
    pub fn changes(&self, rank: u32) -> impl Iterator<Item = (u64, Instant)> {
        let changes = self.records_of(rank).filter(|(_, it)| it.slept.is_none());
        changes.map(|(number, it)| (number, it.at))
    }
}
