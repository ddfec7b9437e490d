//! The application between the caches and the database.

use super::Latency;
use crate::time::Span;

/// What events may change of the application.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fleet {
    pub instances: u32,
    /// In each instance.
    pub workers: Option<u32>,
    pub crashes: f64,
}

impl Fleet {
    pub fn all_workers(&self) -> Option<f64> {
        Some(f64::from(self.workers?) * f64::from(self.instances))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct App {
    pub work: Latency,
    pub queue: Option<u64>,
    pub breaker: Option<Breaker>,
    pub timeout: Option<Span>,
    pub on_timeout: OnTimeout,
    pub retries: u16,
    pub backoff: Option<Backoff>,
    pub retry_budget: Option<f64>,
}

impl App {
    /// The retry budget is a share of the requests of this long.
    pub const BUDGET_WINDOW: Span = Span::from_secs(10);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Breaker {
    pub failures: u32,
    pub open: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnTimeout {
    Fill,
    Discard,
    Cancel,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Backoff {
    pub base: Span,
    /// [`Span::FOREVER`] for no cap.
    pub cap: Span,
    pub jitter: BackoffJitter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BackoffJitter {
    Full,
    Equal,
    None,
}
