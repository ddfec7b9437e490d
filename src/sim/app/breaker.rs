//! `app.breaker`: one instance's circuit breaker on the database.

use crate::scenario::Breaker;
use crate::sim::agenda::FetchId;
use crate::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Circuit {
    /// With the failures in a row.
    Closed(u32),
    Open {
        until: Instant,
    },
    /// Only this load has been let through.
    HalfOpen(FetchId),
}

impl Default for Circuit {
    fn default() -> Self {
        Circuit::Closed(0)
    }
}

impl Circuit {
    pub fn admits(&mut self, load: FetchId, now: Instant) -> bool {
        match *self {
            Circuit::Closed(_) => true,
            Circuit::Open { until } if until <= now => {
                *self = Circuit::HalfOpen(load);
                true
            }
            Circuit::Open { .. } | Circuit::HalfOpen(_) => false,
        }
    }

    /// While the circuit is not closed, loads that began before it opened have no say.
    pub fn judge(&mut self, load: FetchId, failed: bool, settings: Breaker, now: Instant) {
        let failures = match *self {
            Circuit::Closed(failures) => failures + 1,
            Circuit::HalfOpen(probe) if probe == load => settings.failures,
            Circuit::Open { .. } | Circuit::HalfOpen(_) => return,
        };
        *self = match failed {
            false => Circuit::Closed(0),
            true if failures < settings.failures => Circuit::Closed(failures),
            true => Circuit::Open {
                until: now + settings.open,
            },
        };
    }
}
