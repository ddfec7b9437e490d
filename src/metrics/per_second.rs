//! The busiest whole second.

use crate::time::{Instant, Span};

/// Finds the whole second with the greatest sum. Amounts must come in time order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PerSecond {
    second_ends: Instant,
    sum: u64,
    pub peak: u64,
}

impl PerSecond {
    pub fn add(&mut self, time: Instant, amount: u64) {
        if time >= self.second_ends {
            self.second_ends = Self::end_of_second(time);
            self.sum = 0;
        }
        self.sum += amount;
        self.peak = self.peak.max(self.sum);
    }

    /// Adds the nanoseconds of `from..to`, each to its own second.
    pub fn add_time(&mut self, mut from: Instant, to: Instant) {
        while from < to {
            let until = Self::end_of_second(from).min(to);
            self.add(from, (until - from).nanos() as u64);
            from = until;
        }
    }

    fn end_of_second(time: Instant) -> Instant {
        time.rounded_down_to(Span::SECOND) + Span::SECOND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_is_split_at_whole_seconds() {
        let at = |millis| Instant::START + Span::from_millis(millis);
        let mut busy = PerSecond::default();
        busy.add_time(at(700), at(1_200));
        busy.add_time(at(1_800), at(2_100));
        assert_eq!(busy.peak, 400_000_000);
    }
}
