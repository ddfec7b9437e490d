//! Takes the operations that a format's reader finds, and makes a [`Trace`] of them.

use std::io;

use super::keys::Keys;
use super::schedule::{MOST_AT_ONCE, Schedule, Timeline};
use super::spool::{SpoolReader, SpoolWriter};
use super::{OperationKind, Trace, zipf};
use crate::import::error::{Problem, Result, refuse};
use crate::import::wording::decimal;
use crate::import::{Summary, Timestamp};
use crate::text::grouped;
use crate::time::Span;

/// In the order of their discriminants.
const KINDS: [OperationKind; 4] = [
    OperationKind::Read,
    OperationKind::Write,
    OperationKind::Delete,
    OperationKind::Expire,
];

/// An operation as a file states it.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub time: Option<Timestamp>,
    pub key: &'a [u8],
    pub kind: OperationKind,
    pub ttl: Option<Span>,
    /// How many times in a row it happens, at least once.
    pub repeats: u64,
}

/// A [`Record`] as it is spooled. Its time is in the [`Schedule`].
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub key: u32,
    pub kind: OperationKind,
    pub ttl: Option<Span>,
    pub repeats: u64,
}

pub(super) struct Recorder {
    keys: Keys,
    /// The entries whose keys are in the batch, and have no number yet.
    unnumbered: Vec<Entry>,
    reads_by_key: Vec<u64>,
    operations_by_kind: [u64; KINDS.len()],
    ttl_range: Option<(Span, Span)>,
    entries: SpoolWriter,
    timing: Timing,
}

enum Timing {
    Stamps(Timeline),
    Rate(f64),
}

impl Recorder {
    pub fn new(rate: Option<f64>) -> Result<Self> {
        Ok(Self {
            keys: Keys::default(),
            unnumbered: Vec::new(),
            reads_by_key: Vec::new(),
            operations_by_kind: Default::default(),
            ttl_range: None,
            entries: SpoolWriter::new().map_err(Problem::Spool)?,
            timing: match rate {
                Some(rate) => Timing::Rate(rate),
                None => Timing::Stamps(Timeline::new().map_err(Problem::Spool)?),
            },
        })
    }

    #[inline]
    pub fn record(
        &mut self,
        Record {
            time,
            key,
            kind,
            ttl,
            repeats,
        }: Record<'_>,
    ) -> Result<()> {
        if repeats > MOST_AT_ONCE {
            refuse!(
                "the row stands for more operations than the limit of {}",
                grouped(MOST_AT_ONCE)
            );
        }
        match (&mut self.timing, time) {
            (Timing::Stamps(timeline), Some(time)) => timeline.add(time, kind, repeats)?,
            (Timing::Rate(_), None) => {}
            (Timing::Stamps(_), None) => {
                refuse!("this trace has no time column, so give it a `rate` in reads per second")
            }
            (Timing::Rate(_), Some(_)) => {
                refuse!("this trace has times, so `rate` has no effect; remove it")
            }
        }
        self.operations_by_kind[kind as usize] += repeats;
        if let Some(ttl) = ttl {
            let (least, most) = self.ttl_range.unwrap_or((ttl, ttl));
            self.ttl_range = Some((least.min(ttl), most.max(ttl)));
        }
        self.keys.add_to_batch(key);
        self.unnumbered.push(Entry {
            key: 0,
            kind,
            ttl,
            repeats,
        });
        if self.keys.is_batch_full() {
            self.spool_batch()?;
        }
        Ok(())
    }

    fn spool_batch(&mut self) -> Result<()> {
        let numbers = self.keys.number_batch()?;
        self.reads_by_key.resize(self.keys.len(), 0);
        // In a loop of its own, for the reason that keys are batched.
        for (entry, key) in self.unnumbered.iter_mut().zip(numbers) {
            entry.key = key;
            if entry.kind == OperationKind::Read {
                self.reads_by_key[key as usize] += entry.repeats;
            }
        }
        let mut entries = self.unnumbered.drain(..);
        let spooled = entries.try_for_each(|entry| entry.write(&mut self.entries));
        spooled.map_err(Problem::Spool)
    }

    pub fn finish(mut self, rows: u64, mut summary: Summary) -> Result<Trace> {
        self.spool_batch()?;
        let reads = self.operations_by_kind[OperationKind::Read as usize];
        if reads == 0 {
            refuse!("the trace has no reads, so there is no request to replay");
        }
        summary.fact("rows", grouped(rows));
        self.describe_operations(&mut summary);
        let schedule = match self.timing {
            Timing::Stamps(timeline) => timeline.finish(reads).map_err(Problem::Spool)?,
            Timing::Rate(rate) => Schedule::paced(rate, reads),
        };
        summary.fact(
            "span",
            format!("{} ({} s)", schedule.span, decimal(schedule.span.seconds())),
        );
        summary.fact(
            "mean rate",
            format!("{} reads/s", decimal(schedule.mean_rate)),
        );
        summary.fact(
            "peak rate",
            format!("{} reads/s", decimal(schedule.peak_rate)),
        );
        let entries = self.entries.finish().map_err(Problem::Spool)?;
        Ok(Trace {
            reads_by_key: self.reads_by_key,
            entries,
            schedule,
            has_writes: self.operations_by_kind[OperationKind::Write as usize] > 0,
            has_ttls: self.ttl_range.is_some(),
            summary,
        })
    }

    fn describe_operations(&self, summary: &mut Summary) {
        let [reads, writes, deletes, expires] = self.operations_by_kind;
        summary.fact("reads", grouped(reads));
        summary.fact("writes", grouped(writes));
        summary.fact("deletes", grouped(deletes));
        if expires > 0 {
            summary.fact("TTL changes", grouped(expires));
        }
        if let Some((least, most)) = self.ttl_range {
            summary.fact("TTLs", format!("{least} to {most}"));
        }
        let keys = grouped(self.reads_by_key.len());
        let read = grouped(self.reads_by_key.iter().filter(|&&reads| reads > 0).count());
        summary.fact("distinct keys", format!("{keys}, {read} of them read"));
        if let Some(exponent) = zipf::fit(&self.reads_by_key) {
            summary.fact("Zipf exponent", format!("{exponent:.2}"));
        }
    }
}

impl Entry {
    pub const NONE: Self = Self {
        key: 0,
        kind: OperationKind::Read,
        ttl: None,
        repeats: 0,
    };

    /// Most entries are one number: the key, the kind, and a bit that says whether more follows.
    #[inline]
    fn write(self, spool: &mut SpoolWriter) -> io::Result<()> {
        let has_details = self.ttl.is_some() || self.repeats != 1;
        spool.push(u64::from(self.key) << 3 | (self.kind as u64) << 1 | u64::from(has_details))?;
        if has_details {
            spool.push(self.repeats)?;
            spool.push(self.ttl.map_or(0, |ttl| ttl.nanos() as u64 + 1))?;
        }
        Ok(())
    }

    #[inline]
    pub fn read(spool: &mut SpoolReader<'_>) -> io::Result<Self> {
        let head = spool.pop()?;
        let (repeats, ttl) = if head & 1 == 1 {
            (spool.pop()?, spool.pop()?)
        } else {
            (1, 0)
        };
        Ok(Self {
            key: (head >> 3) as u32,
            kind: KINDS[(head >> 1 & 3) as usize],
            ttl: ttl
                .checked_sub(1)
                .map(|nanos| Span::from_nanos(nanos as i64)),
            repeats,
        })
    }
}
