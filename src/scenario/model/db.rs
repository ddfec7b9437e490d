//! The database, and the application that calls it.

use super::Scope;
use crate::time::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Db {
    /// Connections in each pool, at least 1.
    pub pool: u32,
    pub pool_per: Scope,
    pub cores: Option<u32>,
    pub queue: Option<u64>,
    pub wait_timeout: Option<Span>,
    pub errors: f64,
}

impl Db {
    pub fn pools(&self, app: &App) -> u32 {
        match self.pool_per {
            Scope::Fleet => 1,
            Scope::Instance => app.instances,
        }
    }

    /// Connections over the whole fleet.
    pub fn connections(&self, app: &App) -> u64 {
        u64::from(self.pool) * u64::from(self.pools(app))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct App {
    pub instances: u32,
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

/// A distribution of durations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Latency {
    Constant(Span),
    LogNormal { median: Span, sigma: f64 },
    Exponential { mean: Span },
    Uniform { min: Span, max: Span },
}

impl Latency {
    /// The log-normal with these percentiles, where 0 < `p50` <= `p99`.
    pub fn log_normal(p50: Span, p99: Span) -> Self {
        const NORMAL_P99: f64 = 2.326_347_874_040_841;
        let sigma = (p99.seconds() / p50.seconds()).ln() / NORMAL_P99;
        Latency::LogNormal { median: p50, sigma }
    }

    pub fn mean_seconds(&self) -> f64 {
        match *self {
            Latency::Constant(mean) | Latency::Exponential { mean } => mean.seconds(),
            Latency::LogNormal { median, sigma } => median.seconds() * (sigma * sigma / 2.0).exp(),
            Latency::Uniform { min, max } => (min.seconds() + max.seconds()) / 2.0,
        }
    }
}
