//! `app.timeout`: an attempt's deadline, and what becomes of the load that it began.

use super::{Failure, Fetch, FetchId, Levels, Purpose};
use crate::scenario::OnTimeout;
use crate::sim::agenda::Timer;
use crate::sim::engine::Simulation;

impl Simulation<'_> {
    /// For an attempt that has just begun, unless it is over already.
    #[inline]
    pub(super) fn set_deadline(&mut self, id: FetchId) {
        if let Some(timeout) = self
            .scenario
            .app
            .timeout
            .filter(|_| self.fetches.contains(id))
        {
            self.agenda.after(timeout, Timer::AttemptTimesOut(id));
        }
    }

    pub fn time_out_attempt(&mut self, id: FetchId) {
        let Some(
            &fetch @ Fetch {
                purpose: Purpose::Request(attempt),
                ..
            },
        ) = self.fetches.get(id)
        else {
            return;
        };
        let is_loading = fetch.is_queued() || fetch.is_running() || fetch.leads != Levels::NONE;
        let fate = if is_loading {
            self.scenario.app.on_timeout
        } else {
            OnTimeout::Cancel
        };
        let tally = self.recorder.tally(fetch.key.group(), fetch.began);
        tally.timeouts += 1;
        tally.abandoned_loads += u64::from(is_loading && fate != OnTimeout::Fill);

        self.fetches[id].purpose = Purpose::Abandoned {
            stores: fate == OnTimeout::Fill,
        };
        if fate == OnTimeout::Cancel {
            self.leave_database(id);
            self.finish(id, Err(Failure));
        }
        self.fail_attempt(&fetch, attempt);
    }
}
