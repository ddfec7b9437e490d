//! The reports of `drill` and `advise --drill`.

use maud::{Markup, html};

use super::answer::{Tone, answer, remarks};
use super::blocks::blocks;
use super::prose::prose;
use super::{charts, document, reproduction, table};
use crate::report::format::{counted, printable};
use crate::report::outline::drill as outline;
use crate::report::outline::drill_advice;
use crate::report::plot::{self, Series};
use crate::report::{Report, chart::Pen};
use crate::study::{Card, DrillAdvice, Drilled, Scorecard, Verdict};

pub(crate) fn drill(scorecard: &Scorecard) -> String {
    let cards = &scorecard.cards;
    let (tone, headline) = headline(cards);
    let summaries = html! {
        @for card in cards {
            p { strong { (printable(&card.label)) } ": " (outline::summary(card)) "." }
        }
    };
    let settings = (cards.iter()).map(|it| (&*it.label, it.premises.scenario.to_toml()));
    let body = html! {
        (answer(tone, &headline, summaries))
        (remarks(&scorecard.warnings(), &[]))
        h2 { "Scorecard" }
        (scorecards(cards))
        (troubles(cards))
        (reproduction("Settings before the fault", settings, &scorecard.command))
    };
    document(&scorecard.title, body)
}

pub(crate) fn drill_advice(advice: &DrillAdvice) -> String {
    let (base, scenario) = (
        std::slice::from_ref(&advice.base),
        &advice.base.premises.scenario,
    );
    let (tone, _) = headline(std::slice::from_ref(advice.answer()));
    let settings = std::iter::once((&*advice.base.label, scenario.to_toml()));
    let body = html! {
        (answer(tone, &drill_advice::headline(advice), html! {}))
        (remarks(&advice.warnings(), &drill_advice::conclusion(advice)))
        h2 { "As given" }
        (scorecards(base))
        @if !advice.remedies.is_empty() {
            h2 { "Remedies" }
            (blocks(&drill_advice::remedies(advice)))
        }
        (reproduction("Settings before the fault", settings, &advice.command))
    };
    document(&scenario.title, body)
}

fn headline(cards: &[Card]) -> (Tone, String) {
    let count = |verdict| {
        cards
            .iter()
            .map(|it| it.drills_that(verdict).len())
            .sum::<usize>()
    };
    let all: usize = cards.iter().map(|it| it.played().count()).sum();
    let drills = counted(all as f64, "drill");
    match (count(Verdict::Collapses), count(Verdict::Recovers)) {
        _ if all == 0 => (Tone::Neutral, "No drill applies.".to_owned()),
        (0, 0) => (Tone::Good, "Every drill holds.".to_owned()),
        (0, some) => (
            Tone::Neutral,
            format!("Nothing collapses, but {some} of {drills} did not hold."),
        ),
        (some, _) => (Tone::Bad, format!("{some} of {drills} collapsed.")),
    }
}

fn scorecards(cards: &[Card]) -> Markup {
    html! {
        @for card in cards { (table::table(&outline::table(card))) }
        p.muted {
            "A drill holds if its checks pass, recovers if the system is well again by itself after "
            "the fault, and otherwise collapses. The limit is what gives way first."
        }
        @for premise in outline::premises(cards) { p.muted { (prose(&premise)) } }
        @if cards.iter().any(outline::has_headroom) {
            h2 { "Headroom" }
            p.muted { "Between holding and collapsing, a system looks healthy until something nudges it." }
            (charts::figure("Headroom in each drill", |chart| plot::headroom(chart, cards)))
        }
    }
}

fn troubles(cards: &[Card]) -> Markup {
    let played = cards.iter().flat_map(Card::played).map(|(_, it)| it);
    let troubled = Vec::from_iter(played.filter(|it| it.verdict != Verdict::Holds));
    html! {
        @if !troubled.is_empty() { h2 { "The drills that did not hold" } }
        @for played in troubled { (trouble(played)) }
    }
}

fn trouble(played: &Drilled) -> Markup {
    let label = &played.variant.label;
    let series = [Series::new(&played.variant, label.clone(), Pen::ALONE)];
    let levels = plot::levels(&series);
    html! {
        h3 { (printable(label)) }
        (blocks(&outline::story(played, usize::MAX)))
        details open[played.verdict == Verdict::Collapses] {
            summary { "Its worst run over time" }
            (charts::figure("Connections and waiting loads over time", |chart| plot::over_time(chart, &series, &levels)))
        }
    }
}
