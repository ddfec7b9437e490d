//! A trace's operations, read a little ahead.

use std::io;

use super::BATCH;
use crate::import::Operation;
use crate::scenario::Replay;
use crate::time::{Instant, Span};

type ReadBatch<'a> = Box<dyn FnMut(&mut Vec<Operation>) -> io::Result<()> + 'a>;

pub(super) struct Replayer<'a> {
    read_batch: ReadBatch<'a>,
    /// Read ahead, the last first.
    upcoming: Vec<Operation>,
    /// By key; empty without `use_ttls`.
    ttls: Vec<Option<Span>>,
}

impl<'a> Replayer<'a> {
    pub fn new(replay: &'a Replay, keys: u32) -> io::Result<Self> {
        let mut operations = replay.trace.replay();
        let mut replayer = Self {
            read_batch: Box::new(move |batch| {
                (operations.by_ref().take(BATCH)).try_for_each(|it| it.map(|it| batch.push(it)))
            }),
            upcoming: Vec::new(),
            ttls: vec![None; if replay.use_ttls { keys as usize } else { 0 }],
        };
        replayer.read_ahead()?;
        Ok(replayer)
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        (self.read_batch)(&mut self.upcoming)?;
        self.upcoming.reverse();
        Ok(())
    }

    pub fn next(&self) -> Instant {
        (self.upcoming.last()).map_or(Instant::NEVER, |operation| operation.at)
    }

    /// `preview` is shown each key a little before its turn.
    pub fn pop(&mut self, preview: impl Fn(&[u32])) -> io::Result<Operation> {
        let operation = self.upcoming.pop().expect("one is due");
        if self.upcoming.is_empty() {
            self.read_ahead()?;
            let mut keys = [0; BATCH];
            (keys.iter_mut().zip(&self.upcoming)).for_each(|(key, next)| *key = next.key);
            preview(&keys[..self.upcoming.len()]);
        }
        if let Some(ttl) = self.ttls.get_mut(operation.key as usize) {
            *ttl = operation.ttl.or(*ttl);
        }
        Ok(operation)
    }

    pub fn ttl_of(&self, rank: u32) -> Option<Span> {
        *self.ttls.get(rank as usize)?
    }
}
