//! Values served past their `stale_budget`, in any run.

use super::Finding;
use super::case::of_group;
use crate::metrics::Metric;
use crate::study::Variant;
use crate::study::layers::layers;
use crate::study::remedy::{Ladder, round};
use crate::text::{counted, duration, percent};
use crate::time::Span;

/// The run in which one group went furthest past its budget.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Excess {
    /// Index into the groups.
    pub group: usize,
    run: u32,
    pub budget: Span,
    pub age: Span,
    /// Of the values served.
    pub share: f64,
}

/// The groups that went past their budgets, the furthest first.
pub(in crate::study) fn excesses(variant: &Variant) -> Vec<Excess> {
    let groups = variant.scenario.groups().iter().enumerate();
    let excesses = groups.filter_map(|(index, group)| {
        let runs = variant.outcome.trials.iter().zip(&variant.runs);
        let excesses = runs.filter_map(|(trial, run)| {
            let metrics = &run.groups[index].metrics;
            Some(Excess {
                group: index,
                run: trial.run,
                budget: group.traffic.stale_budget?,
                age: Span::from_seconds(metrics[Metric::AgeMaxS]?),
                share: metrics[Metric::OverBudgetRatio].filter(|&share| share > 0.0)?,
            })
        });
        excesses.max_by_key(|it| it.age)
    });
    let mut excesses: Vec<_> = excesses.collect();
    excesses.sort_by(|one, other| other.share.total_cmp(&one.share));
    excesses
}

pub(super) fn find(variant: &Variant) -> Option<Finding> {
    let (scenario, excesses) = (&variant.scenario, excesses(variant));
    let worst = excesses.first()?;
    let mut amendments = Vec::new();
    for excess in &excesses {
        let path = || layers(scenario).filter(|it| it.index == excess.group);
        // With every layer heeding the budget, the excess is the time that an answer takes.
        let margins = path().map(|it| Some(excess.budget - it.layer.age_limit?));
        match margins.collect::<Option<Vec<_>>>() {
            Some(margins) => {
                let margin = margins.into_iter().max().unwrap_or_default();
                let wider = round::span_up(2.0 * (margin + excess.age - excess.budget).seconds());
                let path = path().filter(|_| wider < excess.budget);
                amendments.extend(path.map(|it| it.set("respect_budget", wider)));
            }
            None => {
                let heedless = path().filter(|it| it.layer.age_limit.is_none());
                amendments.extend(heedless.map(|it| it.set("respect_budget", true)));
            }
        }
    }
    let others = match excesses.len() - 1 {
        0 => String::new(),
        others => format!(
            " So it went with {}.",
            counted(others as f64, "other group")
        ),
    };
    let caution = match amendments[..] {
        [] => {
            "Loading a value takes about as long as `stale_budget` allows, so no TTL can keep it."
        }
        _ => "",
    };
    let evidence = format!(
        "{} of the values{} were older than the budget of {}, by up to {}.{others}",
        percent(worst.share),
        of_group(&scenario.groups()[worst.group]),
        worst.budget,
        duration(worst.age - worst.budget),
    );
    let says =
        "Cutting each TTL to what is left of the budget keeps it, at the price of more loads.";
    let finding = Finding::new(
        "budget_exceeded",
        "staleness budget exceeded",
        worst.run,
        evidence,
    );
    Some(finding.warning_that(caution).cured_by([Ladder::new(
        "respect_budget",
        says,
        [scenario.amended(amendments)],
    )]))
}
