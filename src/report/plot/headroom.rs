//! How much traffic each drill bears: a bar for each, over multiples of today's on a logarithmic scale.

use crate::report::chart::{Chart, Color, Panel, Pen, PlotAxis, Readings, Stop, Swatch};
use crate::report::format::number;
use crate::report::outline::drill::times;
use crate::scenario::BASE;
use crate::study::{Card, Headroom, Verdict};

const ZONES: [(Verdict, Color); 3] = [
    (Verdict::Holds, Color::TEAL),
    (Verdict::Recovers, Color::GOLD),
    (Verdict::Collapses, Color::RED),
];
const ROW_HEIGHT: f64 = 24.0;

pub(crate) fn headroom(chart: &mut Chart, cards: &[Card]) {
    let zones = ZONES.map(|(verdict, color)| (Swatch::Fill(color), verdict.name()));
    let today = (Swatch::Line(Pen::LIMIT), "today");
    chart.legend(&Vec::from_iter(zones.into_iter().chain([today])));
    let all = cards.iter().flat_map(rows);
    let multiples = all.flat_map(|(_, it)| [it.holds.multiple(), it.recovers.multiple()]);
    let least = multiples.filter(|&it| it > 0.0).fold(1.0, f64::min);
    let lowest = if least <= 0.1 { -2 } else { -1 };
    let cards = cards.iter().filter(|it| !rows(it).is_empty());
    chart.grid(cards.map(|it| panel(it, lowest)), 1);
}

fn rows(card: &Card) -> Vec<(&str, &Headroom)> {
    let played = card.played();
    played
        .filter_map(|(name, it)| Some((name, it.headroom.as_ref()?)))
        .collect()
}

/// It spans the powers of ten from `lowest` to 2.
fn panel(card: &Card, lowest: i32) -> Panel {
    let (rows, left, right) = (rows(card), f64::from(lowest), 2.0);
    let multiples = (lowest..=2).flat_map(|power| [1.0, 3.0].map(|it| it * 10_f64.powi(power)));
    let marks =
        (multiples.filter(|&it| it <= 100.0)).map(|it| (it.log10(), format!("{}×", number(it))));
    let x = PlotAxis::marked(left, right, marks.collect()).titled("multiple of today's traffic");
    let y = PlotAxis::named(rows.iter().map(|it| it.0)).reversed();
    let heading = if card.label == BASE {
        "Verdict by traffic"
    } else {
        &card.label
    };
    let mut panel = Panel::new(heading, x, y, ROW_HEIGHT * rows.len() as f64);
    let mut stops = Vec::new();
    for (row, (name, it)) in (0..).map(f64::from).zip(&rows) {
        let [holds, recovers] = [&it.holds, &it.recovers].map(|it| it.multiple().log10().max(left));
        // Nothing is known of the traffic that could not be simulated.
        let known = if it.recovers.is_open() {
            recovers
        } else {
            right
        };
        let stretches = [(left, holds), (holds, recovers), (recovers, known)];
        for ((_, color), stretch) in ZONES
            .into_iter()
            .zip(stretches)
            .filter(|(_, it)| it.0 < it.1)
        {
            panel.bar(row, 0.32, stretch, color);
        }
        stops.push(Stop {
            at: (holds, row),
            name: (*name).to_owned(),
            values: vec![times(&it.holds), times(&it.recovers)],
            weight: -recovers,
        });
    }
    panel.line([(0.0, -0.5), (0.0, rows.len() as f64 - 0.5)], Pen::LIMIT);
    let named = |(verdict, color): (Verdict, _)| (format!("{} up to", verdict.name()), color);
    panel.offer(Readings {
        rows: ZONES.into_iter().take(2).map(named).collect(),
        stops,
    });
    panel
}
