//! The report of `sweep` and `merge`.

use itertools::Itertools;
use maud::html;

use super::answer::{Tone, answer, remarks, verdict};
use super::{blocks, charts, document, reproduction};
use crate::report::format::counted;
use crate::report::outline::sweep as outline;
use crate::report::{Report, plot};
use crate::scenario::settings_to_toml;
use crate::study::{Point, Require, Sweep};

pub(crate) fn sweep(sweep: &Sweep) -> String {
    let plan = &sweep.plan;
    let (tone, headline) = match (plan.require, sweep.passed()) {
        _ if !sweep.has_checks() => (Tone::Neutral, "Nothing was checked."),
        (Require::All, true) => (Tone::Good, "The sweep passed at every point."),
        (Require::All, false) => (Tone::Bad, "The sweep failed: every point must pass."),
        (Require::Any, true) => (
            Tone::Good,
            "The sweep passed: one passing point for each variant is enough.",
        ),
        (Require::Any, false) => (Tone::Bad, "The sweep failed: a variant passed at no point."),
    };
    let settings = plan
        .variants
        .iter()
        .map(|it| (it.label.as_str(), settings_to_toml(&it.settings)));
    let verdicts = html! {
        @for (index, variant) in plan.variants.iter().enumerate().filter(|_| sweep.has_checks()) {
            (verdict(&variant.label, plot::pen(index, plan.variants.len()).color, &in_short(sweep, index)))
        }
    };
    let body = html! {
        (answer(tone, headline, verdicts))
        (remarks(&sweep.warnings(), &outline::conclusions(sweep)))
        h2 { "Comparison" }
        (blocks::blocks(&outline::points(sweep)))
        h2 { "Charts" }
        (charts::figure("Metrics against the varied settings", |chart| plot::sweep(chart, sweep)))
        (reproduction("Settings at the first point", settings, &plan.command))
    };
    document(&plan.title, body)
}

/// "the least `cache.jitter` that passes is 15%". The first varied setting decides, then the next.
fn in_short(sweep: &Sweep, variant: usize) -> String {
    let plan = &sweep.plan;
    let points = sweep.points_of(variant).collect_vec();
    if points.iter().all(|it| it.outcome.checks.is_empty()) {
        return "nothing was checked".to_owned();
    }
    // A word such as `never` comes after every number.
    let size = |point: &&Point| {
        let values = plan.values_at(&point.at);
        Vec::from_iter(values.map(|it| it.quantity.map_or(f64::INFINITY, |it| it.number)))
    };
    let rising = points.iter().copied().sorted_by(|a, b| {
        size(a)
            .partial_cmp(&size(b))
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut from_least = rising.skip_while(|it| !it.outcome.passed());
    let Some(least) = from_least.next() else {
        return format!(
            "no value passes, of {}",
            counted(points.len() as f64, "point")
        );
    };
    let (axis, values) = (&plan.axes[0], plan.values_at(&least.at).collect_vec());
    let which = match values[0].quantity {
        Some(_) => "least",
        None => "first",
    };
    let mut text = format!(
        "the {which} `{}` that passes is {}",
        axis.path, values[0].text
    );
    for (axis, value) in plan.axes.iter().zip(&values).skip(1) {
        text += &format!(", with `{}` at {}", axis.path, value.text);
    }
    // "The least" suggests that more is safe.
    let mut above = from_least.filter(|it| it.at[1..] == least.at[1..]);
    if let Some(failed) = above
        .find(|it| !it.outcome.passed())
        .filter(|_| which == "least")
    {
        text += &format!(", but {} fails", axis.values[failed.at[0]].text);
    }
    text
}
