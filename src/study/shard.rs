//! One machine's part of a sweep, and the file that carries it to `merge`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Outcome, SweepPlan};

/// Rises whenever a reader of the old format would misread the new.
const FORMAT_VERSION: u32 = 1;

/// `I/N`: every Nth point from the Ith on, so that slow regions are spread over all shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Share {
    /// From 1 to `count`.
    pub(super) number: usize,
    pub(super) count: usize,
}

impl Share {
    pub(super) const WHOLE: Self = Self {
        number: 1,
        count: 1,
    };

    pub(super) fn points(self, size: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.number - 1..size).step_by(self.count)
    }
}

impl FromStr for Share {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = |part: &str| part.trim().parse().ok();
        match text.split_once('/').map(|(i, n)| (whole(i), whole(n))) {
            Some((Some(number), Some(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("expected I/N, as in 2/3, where I counts from 1 to N"),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Share {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Share> for String {
    fn from(share: Share) -> String {
        share.to_string()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SweepShard {
    format_version: u32,
    #[serde(rename = "shard")]
    pub share: Share,
    /// The same in all shards of one sweep, and in no other.
    pub(super) fingerprint: String,
    #[serde(rename = "sweep")]
    pub plan: SweepPlan,
    /// One for each point of the share, in order.
    #[serde(rename = "points")]
    pub outcomes: Vec<Outcome>,
}

impl SweepShard {
    pub(super) fn new(
        share: Share,
        fingerprint: String,
        plan: SweepPlan,
        outcomes: Vec<Outcome>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            share,
            fingerprint,
            plan,
            outcomes,
        }
    }

    /// Each shard has its own, so that all may write to one folder.
    pub fn file_name(&self) -> String {
        format!("shard-{}-of-{}.json", self.share.number, self.share.count)
    }

    pub(super) fn is_file_name(name: &str) -> bool {
        name.starts_with("shard-") && name.ends_with(".json")
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string") + "\n"
    }

    /// The error is worded to follow the file's name.
    pub(super) fn from_json(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            format_version: u32,
        }
        let damaged = |cause| format!("is not a whole shard: {cause}");
        let Head { format_version } = serde_json::from_slice(json).map_err(damaged)?;
        if format_version != FORMAT_VERSION {
            return Err(format!(
                "has shard format {format_version}, and this stampede reads format \
                 {FORMAT_VERSION}: merge with the version that ran the sweep"
            ));
        }
        let shard: Self = serde_json::from_slice(json).map_err(damaged)?;
        if !shard.is_consistent() {
            return Err("is not a whole shard: its parts do not match; run it again".to_owned());
        }
        Ok(shard)
    }

    fn is_consistent(&self) -> bool {
        let plan = &self.plan;
        let expected = plan
            .lattice()
            .size()
            .map(|size| self.share.points(size).len());
        let is_one_name = Path::new(&plan.folder).file_name() == Some(plan.folder.as_ref());
        is_one_name
            && !plan.axes.is_empty()
            && !plan.variants.is_empty()
            && expected == Some(self.outcomes.len())
            && self.outcomes.iter().all(|it| !it.trials.is_empty())
    }
}
