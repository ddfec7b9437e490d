//! Times when a group's loads were far slower than before, whether or not anything had to queue.

use super::Stretch;
use super::spell::Activity;
use crate::time::{Instant, Span};

/// A load that requests wait for is slow past this.
pub(super) const SLOW_LOAD: Span = Span::SECOND;
/// A second is slow if most of its loads were, with queries this many times as long as in the other seconds.
const LEAST_SLOWING: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Slowdown {
    /// From the start of the first slow load to the end of the last.
    pub stretch: Option<Stretch>,
    pub slow: Queries,
    pub usual: Queries,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Queries {
    pub count: u64,
    seconds: f64,
}

impl Queries {
    pub fn mean(self) -> Span {
        Span::from_seconds(self.seconds / self.count.max(1) as f64)
    }
}

impl Slowdown {
    pub(super) fn add(&mut self, second: &Activity, ended: Instant) {
        let (count, seconds) = (second.queries, second.query_time.seconds());
        let mean = Queries { count, seconds }.mean();
        let is_unusual = second.slow_loads > 0
            && self.usual.count > 0
            && mean > self.usual.mean().scaled(LEAST_SLOWING);
        let is_slow = is_unusual && 2 * second.slow_loads > count && mean > SLOW_LOAD;
        if is_unusual && !is_slow {
            return;
        }
        let queries = if is_slow {
            &mut self.slow
        } else {
            &mut self.usual
        };
        (queries.count, queries.seconds) = (queries.count + count, queries.seconds + seconds);
        if is_slow {
            let from = (ended - second.longest_load).max(Instant::START);
            self.stretch = Some(Stretch { from, to: ended }.joined(self.stretch));
        }
    }
}
