//! Counts and distributions of one group's requests and queries.

use super::distribution::Distribution;
use super::window::Windows;
use super::{Counts, Metric, Metrics, PerSecond};
use crate::fact::{Cause, Level, Load, Repeat, Served};
use crate::time::{Instant, Span};

#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub requests: u64,
    pub failed: u64,
    pub pending: u64,
    pub hits: u64,
    pub stale_hits: u64,
    pub rescued: u64,
    pub coalesced: u64,
    pub retries: u64,
    pub refresh_failures: u64,
    pub rejected: u64,
    pub cache_errors: u64,
    pub db_queries: u64,
    pub db_duplicates: u64,
    pub db_rate: PerSecond,
    pub causes: Counts<(Cause, Repeat)>,
    /// By layer.
    pub lookups: [u64; 3],
    pub lookup_hits: [u64; 3],
    /// By layer, then the database.
    pub answered_by: [u64; 4],
    pub stale: u64,
    pub outdated: u64,
    pub over_budget: u64,
    pub has_budget: bool,
    pub windows: Windows,
    pub latency: Distribution,
    pub age: Distribution,
    pub invalidation_lag: Distribution,
}

impl Tally {
    #[inline(always)]
    pub fn serve(&mut self, served: Served) {
        self.answered_by[served.by.map_or(3, |level| level as usize)] += 1;
        self.hits += u64::from(served.hit);
        self.stale_hits += u64::from(served.hit && served.stale);
        self.rescued += u64::from(served.rescued);
        self.stale += u64::from(served.stale);
        self.outdated += u64::from(served.outdated);
        self.over_budget += u64::from(served.over_budget);
        self.age.record(served.age, 1);
    }

    /// Counts requests that `level` answered at first sight. Their ages are recorded apart.
    pub fn add_plain_hits(&mut self, level: Level, count: u64, lookups: u32) {
        self.hits += count;
        self.lookups[level as usize] += count * u64::from(lookups);
        self.lookup_hits[level as usize] += count * u64::from(lookups);
        self.answered_by[level as usize] += count;
    }

    /// So many of the shared cache's plain hits were `lookups` of the local layer, and its own `hits`.
    pub fn move_to_local(&mut self, lookups: u64, hits: u64) {
        let (local, cache) = (Level::Local as usize, Level::Cache as usize);
        self.lookups[local] += lookups;
        self.lookups[cache] -= hits;
        for counts in [&mut self.lookup_hits[..], &mut self.answered_by[..]] {
            counts[local] += hits;
            counts[cache] -= hits;
        }
    }

    #[inline]
    pub fn look_up(&mut self, level: Level, hit: bool) {
        self.lookups[level as usize] += 1;
        self.lookup_hits[level as usize] += u64::from(hit);
    }

    #[inline(always)]
    pub fn start_query(&mut self, load: Load, now: Instant) {
        self.db_queries += 1;
        self.db_duplicates += u64::from(load.is_duplicate);
        self.db_rate.add(now, 1);
        *self.causes.of((load.cause, load.repeat())) += 1;
    }

    /// Adds another group's figures, except `db_rate` and `windows`: peaks do not add up.
    pub fn absorb(&mut self, other: &Tally) {
        macro_rules! add {
            ($($count:ident)*; $($array:ident)*; $($distribution:ident)*) => {
                $(self.$count += other.$count;)*
                $(self.$array.iter_mut().zip(other.$array).for_each(|(sum, n)| *sum += n);)*
                $(self.$distribution.absorb(&other.$distribution);)*
            };
        }
        add! {
            requests failed pending hits stale_hits rescued coalesced retries
            refresh_failures rejected cache_errors db_queries db_duplicates
            stale outdated over_budget;
            lookups lookup_hits answered_by;
            latency age invalidation_lag
        }
        self.has_budget |= other.has_budget;
    }

    /// The metrics that a group has, over `measured` time.
    pub fn summarise(&self, measured: Span) -> Figures {
        let succeeded = self.answered_by.iter().sum();
        let count = |count: u64| Some(count as f64);
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let layer_ratio = |layer: usize| ratio(self.lookup_hits[layer], self.lookups[layer]);
        let millis = |span: Option<Span>| span.map(Span::millis);
        let (latency, age) = (self.latency.quantiles(), self.age.quantiles());
        let age_at = |at| age.at(at).filter(|_| succeeded > 0).map(Span::seconds);
        let mean_qps = (measured > Span::ZERO).then(|| self.db_queries as f64 / measured.seconds());
        let over_budget = ratio(self.over_budget, succeeded).filter(|_| self.has_budget);
        let lag = self.invalidation_lag.quantiles().at(0.99);

        let mut metrics = Metrics::default();
        for (metric, value) in [
            (Metric::Requests, count(self.requests)),
            (Metric::Succeeded, count(succeeded)),
            (Metric::Failed, count(self.failed)),
            (Metric::Pending, count(self.pending)),
            (Metric::SuccessRatio, ratio(succeeded, self.requests)),
            (Metric::ErrorRatio, ratio(self.failed, self.requests)),
            (Metric::Hits, count(self.hits)),
            (Metric::HitRatio, ratio(self.hits, self.requests)),
            (Metric::StaleHits, count(self.stale_hits)),
            (Metric::Rescued, count(self.rescued)),
            (Metric::Coalesced, count(self.coalesced)),
            (Metric::Retries, count(self.retries)),
            (Metric::EdgeHitRatio, layer_ratio(0)),
            (Metric::LocalHitRatio, layer_ratio(1)),
            (Metric::CacheHitRatio, layer_ratio(2)),
            (Metric::DbQueries, count(self.db_queries)),
            (Metric::DbDuplicates, count(self.db_duplicates)),
            (Metric::MeanDbQps, mean_qps),
            (Metric::PeakDbQps, count(self.db_rate.peak)),
            (Metric::LatencyP50Ms, millis(latency.at(0.5))),
            (Metric::LatencyP99Ms, millis(latency.at(0.99))),
            (Metric::LatencyP999Ms, millis(latency.at(0.999))),
            (Metric::LatencyMaxMs, millis(latency.at(1.0))),
            (Metric::AgeP99S, age_at(0.99)),
            (Metric::AgeMaxS, age_at(1.0)),
            (Metric::StaleRatio, ratio(self.stale, succeeded)),
            (Metric::OutdatedRatio, ratio(self.outdated, succeeded)),
            (Metric::OverBudgetRatio, over_budget),
            (Metric::InvalidationLagP99Ms, millis(lag)),
            (Metric::RefreshFailures, count(self.refresh_failures)),
            (Metric::Rejected, count(self.rejected)),
            (Metric::CacheErrors, count(self.cache_errors)),
        ] {
            metrics[metric] = value;
        }
        Figures {
            metrics,
            slowness: latency.sum(slowness),
            latency: latency.curve(),
            age: age.curve(),
        }
    }
}

/// Nobody minds half a second, and an answer that takes ten is as bad as none.
fn slowness(latency: Span) -> f64 {
    ((latency.seconds() - 0.5) / 9.5).clamp(0.0, 1.0)
}

#[derive(Clone)]
pub(crate) struct Figures {
    pub metrics: Metrics,
    pub slowness: f64,
    pub latency: Vec<(f64, Span)>,
    pub age: Vec<(f64, Span)>,
}
