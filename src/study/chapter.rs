//! The runs behind the chapter's six figures, and what the figures read from them.

use super::runner::in_parallel;
use super::{Candidate, CommandLine, Comparison, Runner, Variant};
use crate::metrics::TimelineRow;
use crate::scenario::{Conditions, Lifetime, Scenario, ScenarioFile, bundled};
use crate::sim::RunError;
use crate::time::{Instant, Span};

/// A comparison for each file in `scenarios/chapter/`.
#[derive(Debug)]
pub(crate) struct Chapter {
    pub hot_key: Comparison,
    pub connections: Comparison,
    pub expiries: Comparison,
    pub jitter_range: Comparison,
    pub flow: Comparison,
    pub tiers: Comparison,
}

impl Chapter {
    pub fn comparisons(&self) -> [&Comparison; 6] {
        [
            &self.hot_key,
            &self.connections,
            &self.expiries,
            &self.jitter_range,
            &self.flow,
            &self.tiers,
        ]
    }

    /// The variants of each file, with its name.
    pub fn candidates() -> [(String, Vec<Candidate>); 6] {
        const VALID: &str = "the chapter's scenarios are bundled and valid";
        [
            "hot-key",
            "connections",
            "expiries",
            "jitter-range",
            "flow",
            "tiers",
        ]
        .map(|name| {
            let name = format!("chapter/{name}");
            let file = ScenarioFile::parse(&name, bundled::text(&name).expect(VALID)).expect(VALID);
            let candidates = file.variants().iter().map(|variant| Candidate {
                label: variant.clone(),
                scenario: file.resolve(variant, &[]).expect(VALID),
                replay: CommandLine::new("chapter"),
            });
            (name, candidates.collect())
        })
    }
}

impl Runner<'_> {
    pub fn chapter(&self, files: [(String, Vec<Candidate>); 6]) -> Result<Chapter, RunError> {
        let comparisons = in_parallel(files, |(name, candidates)| {
            self.compare(name, CommandLine::new("chapter"), candidates)
        })?;
        let [hot_key, connections, expiries, jitter_range, flow, tiers] = comparisons
            .try_into()
            .expect("each name has its comparison");
        Ok(Chapter {
            hot_key,
            connections,
            expiries,
            jitter_range,
            flow,
            tiers,
        })
    }
}

/// The stretch in which a variant's keys expired.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExpiryWave {
    pub from: Instant,
    pub to: Instant,
}

/// The keys that one heat rule governs, or that none does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tier {
    /// Each of its keys gets more requests per second than this, and no more than the tier before.
    pub rate_above: Option<f64>,
    pub keys: u32,
    /// Of all requests.
    pub share: f64,
    /// `None` if its keys are not stored.
    pub lifetime: Option<Lifetime>,
}

impl Variant {
    /// The first row of the timeline with the most misses, and its start.
    pub fn worst_row(&self) -> (Instant, TimelineRow) {
        let rows = self.detail().timeline.iter().enumerate();
        let (index, row) = rows
            .rev()
            .max_by_key(|(_, row)| row.requests - row.hits)
            .expect("a run has a timeline");
        (self.row_start(index), *row)
    }

    /// From the first row of the timeline with an expiry to the end of the last.
    pub fn expiry_wave(&self) -> Option<ExpiryWave> {
        let rows = || self.detail().timeline.iter();
        Some(ExpiryWave {
            from: self.row_start(rows().position(|row| row.expiries > 0)?),
            to: self.row_start(rows().rposition(|row| row.expiries > 0)? + 1),
        })
    }

    fn row_start(&self, index: usize) -> Instant {
        Instant::START + Span::from_nanos(self.detail().interval.nanos() * index as i64)
    }
}

/// How the `rate_above` rules of a scenario's last layer divide its first group, hottest tier first.
pub(crate) fn tiers(scenario: &Scenario) -> Vec<Tier> {
    let group = &scenario.groups()[0];
    let Some((_, layer)) = group.path().next_back() else {
        return Vec::new();
    };
    let (traffic, policy) = (&group.traffic, &layer.ttl);
    let (popularity, rate) = (traffic.popularity(), traffic.rate_at(Instant::START));
    let mut tiers: Vec<Tier> = Vec::new();
    for share in (0..traffic.keys).map(|key| popularity.share(key)) {
        let conditions = Conditions {
            rate: rate * share,
            ..Conditions::default()
        };
        let rule = policy.rules.iter().find(|rule| rule.holds(conditions));
        let rate_above = rule.and_then(|rule| rule.rate_above);
        match tiers
            .last_mut()
            .filter(|tier| tier.rate_above == rate_above)
        {
            Some(tier) => (tier.keys, tier.share) = (tier.keys + 1, tier.share + share),
            None => tiers.push(Tier {
                rate_above,
                keys: 1,
                share,
                lifetime: policy.choose(policy.base, conditions),
            }),
        }
    }
    tiers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heat_rules_split_zipf_keys_at_the_ranks_that_their_rates_imply() {
        let file = ScenarioFile::parse("tiers", bundled::text("chapter/tiers").unwrap()).unwrap();
        let tiers = tiers(&file.resolve("cold-uncached", &[]).unwrap());
        // H(100,000) = 12.090, so rank k gets 827.1/k requests/s: over 100 up to 8, over 10 up to 82.
        let keys: Vec<_> = tiers.iter().map(|tier| tier.keys).collect();
        assert_eq!(keys, [8, 74, 99_918]);
        // H(8) = 2.718.
        assert!((tiers[0].share - 2_718.0 / 12_090.0).abs() < 1e-4);
        assert_eq!(tiers[2].lifetime, None);
    }
}
