//! The report of `sweep` and `merge`.

use maud::html;

use super::answer::{Tone, answer};
use super::{blocks, charts, document, reproduction};
use crate::report::outline::sweep as outline;
use crate::report::plot;
use crate::scenario::settings_to_toml;
use crate::study::{Require, Sweep};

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
    let body = html! {
        (answer(sweep, tone, headline, blocks::blocks(&outline::conclusions(sweep))))
        h2 { "Comparison" }
        (blocks::blocks(&outline::points(sweep)))
        h2 { "Charts" }
        (charts::figure("Metrics against the varied settings", |chart| plot::sweep(chart, sweep)))
        (reproduction("Settings at the first point", settings, &plan.command))
    };
    document(&plan.title, body)
}
