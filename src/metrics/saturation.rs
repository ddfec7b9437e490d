//! Stretches in which something had a queue.

use super::Stretch;
use crate::time::{Instant, Span};

/// What a run's queue for connections, workers or shards came to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Waits {
    /// The stretch in which the queue was longest, and that length.
    pub worst: Option<(Stretch, u32)>,
    pub count: u64,
    pub total: Span,
    pub longest: Span,
    /// From the first stretch of a second or more to the last.
    pub trouble: Option<Stretch>,
}

#[derive(Default)]
pub(super) struct Saturations {
    open: Option<(Stretch, u32)>,
    closed: Waits,
}

impl Saturations {
    pub fn extend(&mut self, from: Instant, to: Instant, queue: u32) {
        match &mut self.open {
            Some((stretch, longest_queue)) if stretch.to == from => {
                stretch.to = to;
                *longest_queue = queue.max(*longest_queue);
            }
            _ => {
                self.close();
                self.open = Some((Stretch { from, to }, queue));
            }
        }
    }

    fn close(&mut self) {
        let Some((stretch, queue)) = self.open.take() else {
            return;
        };
        let (waits, length) = (&mut self.closed, stretch.length());
        waits.count += 1;
        waits.total = waits.total + length;
        waits.longest = waits.longest.max(length);
        if waits.worst.is_none_or(|(_, worst)| queue > worst) {
            waits.worst = Some((stretch, queue));
        }
        if length >= Span::SECOND {
            waits.trouble = Some(stretch.joined(waits.trouble));
        }
    }

    pub fn finish(&mut self) -> Waits {
        self.close();
        self.closed
    }
}
