//! The remedies that apply to a scenario, each in steps from mild to strong.

use crate::scenario::{Override, Scope};
use crate::study::Variant;
use crate::study::remedy::{self, JITTER_WIDTHS};
use crate::time::Instant;

pub(super) const POOL: &str = "pool";

#[derive(Clone)]
pub(super) struct Ladder {
    pub name: String,
    /// Never empty.
    pub steps: Vec<Vec<Override>>,
}

/// Among remedies that do equally well, the earlier here ranks first.
pub(super) fn ladders(base: &Variant) -> Vec<Ladder> {
    let (scenario, (_, worst)) = (&base.scenario, base.worst_run());
    let onsets = base.runs.iter().map(|run| {
        let failure = run.evidence.trouble.map(|trouble| trouble.from);
        (run.worst_strain().map(|it| it.stretch.from).or(failure)).unwrap_or(run.evidence.peak_at)
    });
    let at = onsets.min().unwrap_or(Instant::START);
    let connections = scenario.initial.connections() as f64;
    let named = |key| ladder(key, named_by_findings(base, key));
    let stale = |share| remedy::stale_while_revalidate(scenario, share, at);
    #[rustfmt::skip]
    let ladders = [
        ladder("jitter", JITTER_WIDTHS.map(|width| remedy::jitter(scenario, width, at))),
        ladder("coalesce", [Scope::Instance, Scope::Fleet].map(|it| remedy::coalesce(scenario, it))),
        named("lock"),
        ladder("xfetch", [1.0, 2.0].map(|beta| remedy::xfetch(scenario, beta))),
        ladder("stale_while_revalidate", [0.1, 1.0].map(stale)),
        ladder("stale_if_error", [1.0, 3.0, 10.0].map(|it| remedy::stale_if_error(scenario, it, at))),
        ladder("negative_ttl", [remedy::negative_ttl(scenario)]),
        named("respect_budget"),
        named("capacity"),
        named("over"),
        ladder("backoff", [remedy::calmer_retries(scenario, worst)]),
        ladder("on_timeout", [remedy::keep_abandoned_loads(scenario)]),
        named("timeout"),
        ladder(POOL, [1.5, 2.0, 3.0, 5.0, 10.0].map(|it| remedy::pool(scenario, it * connections))),
    ];
    ladders.into_iter().flatten().collect()
}

/// What the findings name to try, where that includes the setting `key`.
fn named_by_findings(base: &Variant, key: &str) -> impl Iterator<Item = Vec<Override>> {
    let named = base.findings.iter().map(|finding| finding.settings.clone());
    named.filter(move |settings| settings.iter().any(|it| it.has_key(key)))
}

fn ladder(name: &str, steps: impl IntoIterator<Item = Vec<Override>>) -> Option<Ladder> {
    let mut steps: Vec<_> = steps.into_iter().filter(|it| !it.is_empty()).collect();
    steps.dedup_by_key(|step| step.iter().map(Override::to_string).collect::<Vec<_>>());
    let name = name.to_owned();
    (!steps.is_empty()).then_some(Ladder { name, steps })
}
