//! What can be read off a timeline.

use super::Series;
use super::limit::Limit;
use crate::metrics::{Metric, TimelineRow};
use crate::report::chart::Extreme;
use crate::report::lang::{Lang, say};
use crate::time::{Instant, Span};

/// A run shorter than this has too few whole seconds to draw a line through.
const ENOUGH_SECONDS: Span = Span::from_secs(20);

/// Something that the timeline has a value of for each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Connections,
    Queue,
    Demand,
    Workers,
    Backlog,
    Queries,
    Expiries,
    Misses,
    Failures,
    HitRatio,
}

impl Quantity {
    /// The time that one value covers. Rates are taken over whole seconds, as the metrics take them:
    /// 1,000 keys that expire within a step of 50 ms are not 20,000 a second.
    pub fn step(self, series: &Series) -> Span {
        match series.detail.interval {
            interval if self.is_level() || series.scenario.duration < ENOUGH_SECONDS => interval,
            interval => Span::SECOND.rounded_up_to(interval),
        }
    }

    /// The start, length and value of each step. The value is NaN where there is none.
    pub fn values<'a>(
        self,
        series: &Series<'a>,
    ) -> impl Iterator<Item = (Instant, Span, f64)> + use<'a> {
        let steps = series.steps(self.step(series));
        steps.map(move |(start, length, rows)| (start, length, self.of(rows, length)))
    }

    fn of(self, rows: &[TimelineRow], length: Span) -> f64 {
        type Getter = fn(&TimelineRow) -> u64;
        let most = |column: Getter| rows.iter().map(column).max().unwrap_or(0) as f64;
        let total = |column: Getter| rows.iter().map(column).sum::<u64>() as f64;
        let per_second = |column: Getter| total(column) / length.seconds();
        match self {
            Quantity::Connections => most(|row| row.connections_max),
            Quantity::Queue => most(|row| row.queue_max),
            Quantity::Demand => most(|row| row.demand_max),
            Quantity::Workers => most(|row| row.workers_max),
            Quantity::Backlog => most(|row| row.backlog_max),
            Quantity::Queries => per_second(|row| row.db_queries),
            Quantity::Expiries => per_second(|row| row.expiries),
            Quantity::Misses => per_second(|row| row.requests - row.hits),
            Quantity::Failures => per_second(|row| row.failed),
            Quantity::HitRatio => total(|row| row.hits) / total(|row| row.requests),
        }
    }

    pub fn worst(self) -> Extreme {
        match self {
            Quantity::HitRatio => Extreme::Lowest,
            _ => Extreme::Highest,
        }
    }

    pub fn name(self, lang: Lang) -> String {
        match self {
            Quantity::Connections => say!(lang, "Database connections in use", "数据库连接数"),
            Quantity::Queue => say!(
                lang,
                "Loads waiting for a connection",
                "排队等待连接的回源请求数"
            ),
            Quantity::Demand => say!(
                lang,
                "Loads running or waiting",
                "同时回源的请求数（含排队）"
            ),
            Quantity::Workers => say!(lang, "Busy workers", "忙碌的工作线程数"),
            Quantity::Backlog => say!(
                lang,
                "Requests waiting for a worker",
                "排队等待工作线程的请求数"
            ),
            Quantity::Queries => say!(lang, "Queries per second", "每秒查询数"),
            Quantity::Expiries => say!(lang, "Expiries per second", "每秒过期的 key 数"),
            Quantity::Misses => say!(lang, "Cache misses per second", "每秒回源请求数"),
            Quantity::Failures => say!(lang, "Failed requests per second", "每秒失败的请求数"),
            Quantity::HitRatio => say!(lang, "Hit ratio", "命中率"),
        }
    }

    /// Whether it counts what holds at an instant, so that the timeline has its exact peak.
    pub fn is_level(self) -> bool {
        self.limit().is_some() || self.is_queue()
    }

    pub(super) fn is_queue(self) -> bool {
        matches!(self, Quantity::Queue | Quantity::Backlog)
    }

    /// The metric that holds a rate's peak over whole seconds.
    pub(super) fn peak_second(self) -> Option<Metric> {
        match self {
            Quantity::Queries => Some(Metric::PeakDbQps),
            Quantity::Expiries => Some(Metric::PeakExpiriesPerS),
            _ => None,
        }
    }

    pub(super) fn limit(self) -> Option<Limit> {
        match self {
            Quantity::Connections | Quantity::Demand => Some(Limit::Pool),
            Quantity::Workers => Some(Limit::Workers),
            _ => None,
        }
    }
}
