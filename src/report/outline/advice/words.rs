//! The advice, in sentences.

use super::tables::cell;
use crate::metrics::Metric;
use crate::metrics::Unplayed;
use crate::report::metric_table::Figure;
use crate::scenario::Override;
use crate::study::{Advice, Effect, Need, Remedy, Variant};
use crate::text::{count, duration, percent};

pub(in crate::report) fn effect(effect: Effect) -> &'static str {
    match effect {
        Effect::Enough => "enough",
        Effect::Helps => "helps",
        Effect::NoRelief => "no relief",
        Effect::Worse => "worse",
    }
}

pub(in crate::report) fn headline(advice: &Advice) -> String {
    let base = advice.base();
    let has_findings = !base.findings.is_empty();
    let see_findings = if has_findings {
        " See the findings."
    } else {
        ""
    };
    let Some((best, remedy)) = advice.best() else {
        return match advice.need {
            Need::Nothing => format!(
                "Nothing is needed: nothing queues, and no request or check \
                 fails.{see_findings}"
            ),
            Need::LongerRun => base.unplayed().map_or_else(String::new, |it| {
                let Unplayed { cause, needs } = it;
                format!("No advice: the run ends {cause}. It needs a `duration` above {needs}.")
            }),
            Need::PassChecks | Need::Calm => {
                format!("Nothing helps, of the known remedies.{see_findings}")
            }
        };
    };
    let label = &best.label;
    match (remedy.effect, advice.need) {
        (Effect::Enough, Need::PassChecks) => {
            format!("Advice: {label}. With it, every check passes.")
        }
        (Effect::Enough, _) => {
            format!("Advice: {label}. With it, no request fails and no load waits.")
        }
        _ if advice.ranked().any(|(_, it)| it.effect == Effect::Enough) => {
            let [after, before] = [best, base].map(|it| it.failed_requests().ceil());
            format!(
                "Advice: {label}. With it, the failed requests are {} instead of {}.",
                count(after),
                count(before)
            )
        }
        _ => format!("No remedy is enough, and {label} helps most."),
    }
}

pub(super) fn about_best(advice: &Advice, best: &Variant, remedy: &Remedy) -> String {
    let change = |metric| {
        let [from, to] = [advice.base(), best].map(|it| cell(it, Figure::whole(metric)));
        match from == to {
            true => format!("stays at {to}"),
            false => format!("goes from {from} to {to}"),
        }
    };
    let mut sentences = vec![format!(
        "Peak demand {}, the number of queries {}, and the oldest value's age in seconds {}.",
        change(Metric::PeakDemand),
        change(Metric::DbQueries),
        change(Metric::AgeMaxS),
    )];
    sentences.extend(over_budget(best, remedy));
    let mut ahead = advice.ranked().take_while(|(it, _)| it.label != best.label);
    sentences.extend(ahead.next().map(|(first, it)| {
        let flaw = if it.effect > remedy.effect {
            "is not enough"
        } else if it.breaks_budget && !remedy.breaks_budget {
            "breaks the staleness budget"
        } else if it.effect < remedy.effect {
            "ends the trouble, but is a larger change"
        } else {
            "is more than it takes"
        };
        format!("The remedy that ranks first, {}, {flaw}.", first.label)
    }));
    sentences.push("Append this to the file to run it:".to_owned());
    sentences.join(" ")
}

/// What a reader of the tables must also know of one remedy.
pub(super) fn remarks((variant, remedy): (&Variant, &Remedy)) -> impl Iterator<Item = String> {
    let settings: Vec<_> = remedy.settings.iter().map(Override::to_string).collect();
    let outcome = match remedy.effect {
        _ if remedy.dodges_fault => Some(
            "only moves the expiries out of the fault's way, and is ranked as it does with the fault at another time",
        ),
        Effect::Enough | Effect::Helps => None,
        Effect::NoRelief => Some("does nothing here"),
        Effect::Worse => Some("makes it worse"),
    };
    let in_vain = outcome.map(|it| format!("{} {it} ({}).", variant.label, settings.join(", ")));
    in_vain.into_iter().chain(over_budget(variant, remedy))
}

fn over_budget(variant: &Variant, remedy: &Remedy) -> Option<String> {
    let excess = remedy.excess?;
    let group = variant.scenario.groups()[excess.group].mention("in");
    Some(format!(
        "Warning: {} {} the staleness budget of {}{}: {} of the values are older, by up to {}.",
        variant.label,
        if remedy.breaks_budget {
            "breaks"
        } else {
            "still breaks"
        },
        excess.budget,
        group,
        percent(excess.share),
        duration(excess.age - excess.budget),
    ))
}
