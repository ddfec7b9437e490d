//! When each stream next has a request that matters.

use crate::sim::calendar::Calendar;
use crate::time::Instant;

/// Few enough that their streams are still in the processor's cache when they are sifted.
const MOST_DOUBTFUL: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct WakeUp {
    pub stream: u32,
    /// It is void once the stream has begun another span.
    pub span: u16,
}

pub(super) struct WakeUps {
    pub calendar: Calendar<WakeUp>,
    /// Those of streams that have just missed. The load's fill voids most of them within moments,
    /// so they are held back from the calendar for as long as they can be.
    doubtful: Vec<(Instant, WakeUp)>,
    earliest_doubtful: Instant,
}

impl Default for WakeUps {
    fn default() -> Self {
        Self {
            calendar: Calendar::default(),
            doubtful: Vec::new(),
            earliest_doubtful: Instant::NEVER,
        }
    }
}

impl WakeUps {
    #[inline]
    pub fn next(&self) -> Instant {
        self.calendar.next().min(self.earliest_doubtful)
    }

    #[inline]
    pub fn push_doubtful(
        &mut self,
        at: Instant,
        wake_up: WakeUp,
        is_live: impl Fn(&WakeUp) -> bool,
    ) {
        self.doubtful.push((at, wake_up));
        self.earliest_doubtful = self.earliest_doubtful.min(at);
        if self.doubtful.len() == MOST_DOUBTFUL {
            self.sift(is_live);
        }
    }

    /// The first wake-up at `now`, if it is live.
    #[inline]
    pub fn pop(&mut self, now: Instant, is_live: impl Fn(&WakeUp) -> bool) -> Option<WakeUp> {
        if self.earliest_doubtful <= now {
            self.sift(&is_live);
        }
        let (_, wake_up) = self.calendar.pop_through(now)?;
        Some(wake_up).filter(is_live)
    }

    fn sift(&mut self, is_live: impl Fn(&WakeUp) -> bool) {
        for (at, wake_up) in self.doubtful.drain(..).filter(|(_, it)| is_live(it)) {
            self.calendar.push(at, wake_up);
        }
        self.earliest_doubtful = Instant::NEVER;
    }
}
