//! The settings that only the HTTP application plays.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::settings::Settings;
use super::values::{Latency, NEVER, count, duration};
use super::{Coalesce, Plan};

#[derive(Clone)]
pub struct Web {
    pub workers: usize,
    pub work: Latency,
    pub fan_out: usize,
    pub reading: Reading,
    pub cache_timeout: Option<Duration>,
    pub fails_on_cache_error: bool,
    /// In order of time.
    pub outages: Vec<Outage>,
}

#[derive(Clone, Copy)]
pub enum Reading {
    Serial,
    Parallel,
    Batch,
}

#[derive(Clone)]
pub struct Outage {
    name: String,
    pub at: Duration,
    pub lasts: Duration,
    pub failure: Failure,
    keeps_data: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Killed,
    Frozen,
}

impl Web {
    /// Without `app.workers` it takes nothing, and so leaves the rest to be refused.
    pub(super) fn take(settings: &mut Settings) -> Option<Self> {
        let workers = settings.take("app.workers", count)?;
        let fan_out = settings.take("traffic.fan_out.keys", count);
        let fan_out = fan_out.or_else(|| settings.take("traffic.fan_out", count));
        let reading = settings.take("traffic.fan_out.mode", |mode| match mode.as_str()? {
            "serial" => Some(Reading::Serial),
            "parallel" => Some(Reading::Parallel),
            "batch" => Some(Reading::Batch),
            _ => None,
        });
        let events = settings.names_in("event").into_iter();
        let mut outages: Vec<_> = events
            .filter_map(|name| Outage::take(settings, name))
            .collect();
        outages.sort_by_key(|outage| outage.at);
        let (min, max) = (Duration::ZERO, Duration::ZERO);
        Some(Self {
            workers,
            work: (settings.take_latency("app.work")).unwrap_or(Latency::Uniform { min, max }),
            fan_out: fan_out.unwrap_or(1),
            reading: reading.unwrap_or(Reading::Serial),
            cache_timeout: settings.take("cache.timeout", duration),
            fails_on_cache_error: settings.take_word("cache.on_error", "fail"),
            outages,
        })
    }

    /// Refuses the settings that are played only in other company.
    pub(super) fn check(&self, plan: &Plan) -> Result<()> {
        let serves_stale = !plan.cache.stale_while_revalidate.is_zero();
        for (name, is_set) in [
            (
                "cache.coalesce",
                !matches!(plan.cache.coalesce, Coalesce::No),
            ),
            ("cache.stale_while_revalidate", serves_stale),
            ("app.timeout", plan.app.timeout.is_some()),
            ("app.on_timeout", plan.app.discards_late_loads),
        ] {
            ensure!(!is_set, "{name} is not played with app.workers");
        }
        for outage in &self.outages {
            ensure!(
                outage.keeps_data == (outage.failure == Failure::Frozen),
                r#"event.{}.data is played only as "lost" with mode "refuse" or "kept" with "hang""#,
                outage.name
            );
        }
        for [one, next] in self.outages.array_windows() {
            ensure!(
                one.at + one.lasts <= next.at,
                "event.{} and event.{} overlap, which is not played",
                one.name,
                next.name
            );
        }
        Ok(())
    }

    pub fn kills_redis(&self) -> bool {
        (self.outages.iter()).any(|outage| outage.failure == Failure::Killed)
    }
}

impl Outage {
    fn take(settings: &mut Settings, name: String) -> Option<Self> {
        let path = |key| format!("event.{name}.{key}");
        settings.take(&path("outage"), |shards| (shards == 1).then_some(()))?;
        for (key, default) in [("mode", "refuse"), ("data", "lost"), ("pick", "same")] {
            settings.take_word(&path(key), default);
        }
        let hangs = settings.take_word(&path("mode"), "hang");
        Some(Self {
            at: settings.take(&path("at"), duration)?,
            lasts: settings.take(&path("for"), duration).unwrap_or(NEVER),
            failure: if hangs {
                Failure::Frozen
            } else {
                Failure::Killed
            },
            keeps_data: settings.take_word(&path("data"), "kept"),
            name,
        })
    }
}
