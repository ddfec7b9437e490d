//! Queries that repeated a load under way, where no single key is to blame.

use super::{Case, Finding, lapsed_lock};
use crate::metrics::Metric;
use crate::scenario::Scope;
use crate::study::layers::last_layers;
use crate::study::remedy;
use crate::study::short::limit;
use crate::text::{count, percent};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let duplicates = case.run.figure(Metric::DbDuplicates);
    let share = case.duplicate_share();
    let matters = match (&case.strain, case.surge()) {
        (None, _) => {
            let room = limit(case.scenario, case.run.evidence.peak_at);
            share >= 0.5 && duplicates >= 100.0 && case.run.figure(Metric::PeakDemand) >= room / 4.0
        }
        (_, Some(strain)) => {
            strain.herd().is_none() && (share >= 0.25 || strain.is_fed_by_duplicates())
        }
        // The queue of a pool that is too small breeds duplicates, and outlasts them.
        (Some(_), None) => false,
    };
    let mut layers = last_layers(case.scenario);
    let is_joinable = layers.any(|it| it.layer.bypass < 0.5);
    let settings = remedy::coalesce(case.scenario, Scope::Fleet);
    if !matters || !is_joinable || settings.is_empty() || lapsed_lock::find(case).is_some() {
        return None;
    }
    let at_peak = case.strain.as_ref().map_or_else(String::new, |it| {
        let (repeats, loads) = (count(it.demand - it.keys), count(it.demand));
        format!(", as were {repeats} of the {loads} loads at the peak")
    });
    Some(Finding {
        kind: "duplicate_loads",
        title: "wasted duplicate loads",
        run: case.number,
        evidence: format!(
            "{} queries ({}) were for a key that was being loaded already{at_peak}.",
            count(duplicates),
            percent(share),
        ),
        advice: "Coalescing lets them wait for the first.".to_owned(),
        settings,
    })
}
