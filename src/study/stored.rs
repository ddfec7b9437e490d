//! How metrics, statuses and relations are spelt in JSON. Shards and `--json` both hold these
//! spellings, so a change here needs a new format version of each.

use std::collections::HashMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::metrics::{Metric, Metrics, Status, Unit};
use crate::scenario::Relation;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Status", rename_all = "lowercase")]
pub(super) enum StatusName {
    Ok,
    Short,
    Overloaded,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Relation")]
pub(super) enum RelationSign {
    #[serde(rename = "<")]
    Below,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Above,
    #[serde(rename = ">=")]
    AtLeast,
}

pub(super) mod metric_name {
    use super::*;

    pub fn serialize<S: Serializer>(metric: &Metric, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(metric.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Metric, D::Error> {
        known_metric(&String::deserialize(from)?)
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(Metric::ALL.iter().map(|&metric| entry(self, metric)))
    }
}

/// Leaves out the metrics that no group has.
pub(super) fn group_metrics<S: Serializer>(metrics: &Metrics, out: S) -> Result<S::Ok, S::Error> {
    let per_group = Metric::ALL.iter().filter(|metric| metric.is_per_group());
    out.collect_map(per_group.map(|&metric| entry(metrics, metric)))
}

impl<'de> Deserialize<'de> for Metrics {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut metrics = Metrics::default();
        for (name, value) in HashMap::<String, Option<f64>>::deserialize(from)? {
            metrics[known_metric::<D::Error>(&name)?] = value;
        }
        Ok(metrics)
    }
}

fn entry(metrics: &Metrics, metric: Metric) -> (&'static str, Value) {
    let value = match (metric.unit(), metrics[metric]) {
        (Unit::Count, Some(count)) => (count as u64).into(),
        (_, value) => value.into(),
    };
    (metric.name(), value)
}

fn known_metric<E: Error>(name: &str) -> Result<Metric, E> {
    Metric::named(name).ok_or_else(|| E::custom(format_args!("unknown metric `{name}`")))
}
