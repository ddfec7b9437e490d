//! Values older than any one layer allows, since each layer starts its own TTL.

use super::case::of_group;
use super::{Case, Finding};
use crate::metrics::Metric;
use crate::scenario::{Amendment, Group};
use crate::study::layers::layers;
use crate::study::remedy::{Ladder, lifetime};
use crate::text::duration;
use crate::time::Span;

/// A group whose values outlived its longest-lived layer.
struct Outlived<'a> {
    index: usize,
    group: &'a Group,
    age: Span,
    one_layer: Span,
}

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let scenario = case.scenario;
    let renewals: Vec<_> = (0..scenario.groups().len())
        .filter_map(|it| renewal(case, it))
        .collect();
    let worst = renewals.iter().max_by_key(|it| it.age - it.one_layer)?;
    let lives = worst.group.path().map(|(level, layer)| {
        format!(
            "{} in [{}]",
            duration(lifetime::longest(layer)),
            level.name()
        )
    });
    let mut amendments = Vec::new();
    for it in &renewals {
        amendments.extend(it.group.traffic.stale_budget.is_none().then(|| Amendment {
            group: it.index,
            section: "traffic",
            key: "stale_budget".to_owned(),
            value: it.one_layer.to_string(),
        }));
        let last = it.group.path().next_back().map(|(level, _)| level);
        let upper = layers(scenario).filter(|at| at.index == it.index && Some(at.level) != last);
        let heedless = upper.filter(|at| at.layer.age_limit.is_none());
        amendments.extend(heedless.map(|at| at.set("respect_budget", true)));
    }
    let evidence = format!(
        "Values{} were served up to {} old, though an entry lives at most {}.",
        of_group(worst.group),
        duration(worst.age),
        lives.collect::<Vec<_>>().join(" and "),
    );
    let says = "Let the upper ones count its age against a budget.";
    let finding = case.note("age_renewed", "age renewed from layer to layer", evidence);
    let finding =
        finding.warning_that("Each layer starts a full TTL on a value that is old already.");
    Some(finding.cured_by([Ladder::new(
        "respect_budget",
        says,
        [scenario.amended(amendments)],
    )]))
}

fn renewal<'a>(case: &Case<'a>, index: usize) -> Option<Outlived<'a>> {
    let group = &case.scenario.groups()[index];
    let phases = || {
        case.scenario
            .distinct_phases()
            .map(|phase| &phase.groups[index])
    };
    let lives = phases().flat_map(|group| group.path().map(|(_, layer)| lifetime::longest(layer)));
    let (one_layer, all_layers) = (lives.max()?, phases().map(lifetime::oldest).max()?);
    let metrics = &case.run.groups[index].metrics;
    let age = Span::from_seconds(metrics[Metric::AgeMaxS]?);
    // A value ages while it is loaded too.
    let loading = Span::from_seconds(2.0 * group.query_time.mean_seconds());
    let is_too_old = match group.traffic.stale_budget {
        Some(budget) => age > budget.max(one_layer + loading),
        None => age > one_layer.scaled(1.1) + loading,
    };
    let is_from_layers = all_layers > one_layer && age <= all_layers.scaled(1.05) + loading;
    (is_too_old && is_from_layers).then_some(Outlived {
        index,
        group,
        age,
        one_layer,
    })
}
