//! The database and its pools.

use super::Scope;
use crate::time::Span;

const NORMAL_P99: f64 = 2.326_347_874_040_841;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Db {
    pub pool_per: Scope,
    pub cores: Option<u32>,
    pub contention: f64,
    pub errors: f64,
    pub replica_lag: Latency,
    pub connect: Latency,
    pub max_connections: Option<u32>,
}

/// The common pool or a group's own, which each instance may have a copy of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pool {
    /// The group whose own it is.
    pub owner: Option<usize>,
    /// At least 1.
    pub size: u32,
    pub queue: Option<u64>,
    pub wait_timeout: Option<Span>,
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
    pub const ZERO: Self = Latency::Constant(Span::ZERO);

    /// The log-normal with these percentiles, where 0 < `p50` <= `p99`.
    pub fn log_normal(p50: Span, p99: Span) -> Self {
        let sigma = (p99.seconds() / p50.seconds()).ln() / NORMAL_P99;
        Latency::LogNormal { median: p50, sigma }
    }

    /// The same shape, `factor` times as long, as `--set` spells it.
    pub fn spelt_times(&self, factor: f64) -> String {
        let times = |span: Span| span.scaled(factor);
        match *self {
            Latency::Constant(time) => times(time).to_string(),
            Latency::LogNormal { median, sigma } => {
                let p99 = median.scaled((sigma * NORMAL_P99).exp());
                format!("{{p50={},p99={}}}", times(median), times(p99))
            }
            Latency::Exponential { mean } => format!("{{exponential={}}}", times(mean)),
            Latency::Uniform { min, max } => format!("{{min={},max={}}}", times(min), times(max)),
        }
    }

    pub fn mean_seconds(&self) -> f64 {
        match *self {
            Latency::Constant(mean) | Latency::Exponential { mean } => mean.seconds(),
            Latency::LogNormal { median, sigma } => median.seconds() * (sigma * sigma / 2.0).exp(),
            Latency::Uniform { min, max } => (min.seconds() + max.seconds()) / 2.0,
        }
    }
}
