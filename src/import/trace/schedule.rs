//! When each operation of a trace happens.

use std::io;

use super::OperationKind;
use super::spool::{Spool, SpoolReader, SpoolWriter};
use crate::import::Timestamp;
use crate::import::error::{Problem, Result, refuse};
use crate::text::grouped;
use crate::time::{Instant, Span};

/// The most operations that one row, or one time stamp, may stand for.
pub(super) const MOST_AT_ONCE: u64 = 100_000_000;

#[derive(Debug)]
pub(super) struct Timetable {
    /// `None` for a trace without times, whose reads come evenly at the mean rate.
    ticks: Option<Spool>,
    /// From the first time stamp to the last.
    pub span: Span,
    /// When the last operation happens.
    pub last: Instant,
    /// Reads per second.
    pub mean_rate: f64,
    pub peak_rate: f64,
}

/// The operations that share a time stamp, spread evenly over `width`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tick {
    at: Instant,
    width: Span,
    operations: u64,
}

/// Builds the [`Timetable`] of a trace with times.
pub(super) struct TimetableBuilder {
    ticks: SpoolWriter,
    /// The first time stamp, and how far into its second it is.
    origin: Option<(Timestamp, Span)>,
    spooled_until: Instant,
    tick: Tick,
    /// The current second of the replay, and its reads so far.
    second: (i64, u64),
    peak_reads: u64,
}

/// Tells the time of each operation of one replay.
pub(super) enum Clock<'a> {
    Stamped {
        ticks: SpoolReader<'a>,
        tick: Tick,
        done: u64,
    },
    Paced {
        rate: f64,
        reads: u64,
    },
}

impl Timetable {
    pub fn paced(rate: f64, reads: u64) -> Self {
        let last = paced_time(rate, reads);
        Self {
            ticks: None,
            span: last.since_start(),
            last,
            mean_rate: rate,
            peak_rate: rate,
        }
    }

    pub fn clock(&self) -> Clock<'_> {
        match &self.ticks {
            Some(ticks) => Clock::Stamped {
                ticks: ticks.reader(),
                tick: Tick::default(),
                done: 0,
            },
            None => Clock::Paced {
                rate: self.mean_rate,
                reads: 0,
            },
        }
    }
}

/// When the latest of so many reads happens. Other operations follow their read at once.
fn paced_time(rate: f64, reads: u64) -> Instant {
    Instant::START + Span::from_seconds(reads.saturating_sub(1) as f64 / rate)
}

impl Tick {
    fn time_of(self, index: u64) -> Instant {
        // At most 10⁹ ns times `MOST_AT_ONCE`, so this cannot overflow.
        let offset = self.width.nanos() as u64 * index / self.operations;
        self.at + Span::from_nanos(offset as i64)
    }
}

impl TimetableBuilder {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            ticks: SpoolWriter::new()?,
            origin: None,
            spooled_until: Instant::START,
            tick: Tick::default(),
            second: (0, 0),
            peak_reads: 0,
        })
    }

    #[inline(always)]
    pub fn add(&mut self, time: Timestamp, kind: OperationKind, operations: u64) -> Result<()> {
        let (origin, subsecond) = *self.origin.get_or_insert_with(|| (time, time.subsecond()));
        let at = Instant::START + time.since(origin)?;
        if at != self.tick.at || self.tick.operations == 0 {
            self.begin_tick(at, subsecond)?;
        }
        self.tick.operations += operations;
        if self.tick.operations > MOST_AT_ONCE {
            refuse!(
                "more operations share this time than the limit of {}",
                grouped(MOST_AT_ONCE)
            );
        }
        if kind == OperationKind::Read {
            self.second.1 += operations;
            self.peak_reads = self.peak_reads.max(self.second.1);
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_tick(&mut self, at: Instant, subsecond_of_origin: Span) -> Result<()> {
        if at < self.tick.at {
            refuse!(
                "the time is out of order, {} before the one above; sort the trace by time",
                self.tick.at - at
            );
        }
        if self.tick.operations > 0 {
            self.tick.width = self.tick.width.min(at - self.tick.at);
            self.spool_tick().map_err(Problem::Spool)?;
        }
        let is_whole_second = (at + subsecond_of_origin).nanos() % Span::SECOND.nanos() == 0;
        let width = if is_whole_second {
            Span::SECOND
        } else {
            Span::ZERO
        };
        self.tick = Tick {
            at,
            width,
            operations: 0,
        };
        let second = at.nanos() / Span::SECOND.nanos();
        if second != self.second.0 {
            self.second = (second, 0);
        }
        Ok(())
    }

    fn spool_tick(&mut self) -> io::Result<()> {
        let since_previous = self.tick.at - self.spooled_until;
        self.spooled_until = self.tick.at;
        self.ticks.push(since_previous.nanos() as u64)?;
        self.ticks.push(self.tick.width.nanos() as u64)?;
        self.ticks.push(self.tick.operations)
    }

    pub fn finish(mut self, reads: u64) -> io::Result<Timetable> {
        self.spool_tick()?;
        let tick = self.tick;
        let covered = (tick.at.since_start() + tick.width).max(Span::SECOND);
        Ok(Timetable {
            ticks: Some(self.ticks.finish()?),
            span: tick.at.since_start(),
            last: tick.time_of(tick.operations - 1),
            mean_rate: reads as f64 / covered.seconds(),
            peak_rate: self.peak_reads as f64,
        })
    }
}

impl Clock<'_> {
    #[inline(always)]
    pub fn next(&mut self, kind: OperationKind) -> io::Result<Instant> {
        match self {
            Self::Stamped { ticks, tick, done } => {
                if *done == tick.operations {
                    *tick = Tick {
                        at: tick.at + Span::from_nanos(ticks.pop()? as i64),
                        width: Span::from_nanos(ticks.pop()? as i64),
                        operations: ticks.pop()?,
                    };
                    *done = 0;
                }
                *done += 1;
                Ok(tick.time_of(*done - 1))
            }
            Self::Paced { rate, reads } => {
                *reads += u64::from(kind == OperationKind::Read);
                Ok(paced_time(*rate, *reads))
            }
        }
    }
}
