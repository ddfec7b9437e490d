//! The script that shows the values under the pointer, and the data that it reads.

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use crate::report::chart::{Extreme, thinned};
use crate::report::format::printable;
use crate::report::plot::{self, Quantity, Series};

/// More steps than this cannot be pointed at, so neighbours are merged into their worst.
const MOST_STEPS: f64 = 1_500.0;

#[derive(Serialize)]
struct TimelineJson {
    horizon: f64,
    quantities: Vec<QuantityJson>,
    variants: Vec<SeriesJson>,
}

#[derive(Serialize)]
struct QuantityJson {
    name: &'static str,
    lowest: bool,
    share: bool,
    /// Values are sent as whole numbers, this many times too large.
    scale: f64,
}

#[derive(Serialize)]
struct SeriesJson {
    name: String,
    color: String,
    /// For each of the quantities.
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    /// Seconds.
    step: f64,
    values: Vec<Option<u64>>,
}

/// One word, for the head of a narrow column.
pub(super) fn label(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Connections => "connections",
        Quantity::Queue => "waiting",
        Quantity::Workers => "workers",
        Quantity::Backlog => "backlog",
        Quantity::Demand => "loads",
        Quantity::Queries => "queries/s",
        Quantity::Expiries => "expiries/s",
        Quantity::Misses => "misses/s",
        Quantity::Failures => "failed/s",
        Quantity::HitRatio => "hits",
    }
}

fn scale(quantity: Quantity) -> f64 {
    match quantity {
        Quantity::HitRatio => 1e4,
        _ if quantity.is_level() => 1.0,
        _ => 1e2,
    }
}

pub(super) fn script(all: &[Series], quantities: &[Quantity]) -> Markup {
    let columns = quantities.iter().map(|&quantity| QuantityJson {
        name: label(quantity),
        lowest: quantity.worst() == Extreme::Lowest,
        share: quantity == Quantity::HitRatio,
        scale: scale(quantity),
    });
    let timeline = TimelineJson {
        horizon: plot::horizon(all),
        quantities: columns.collect(),
        variants: all
            .iter()
            .map(|series| variant(series, quantities))
            .collect(),
    };
    let json = serde_json::to_string(&timeline).expect("the timeline is plain data");
    html! {
        // Within a script, only `<` can begin something that ends it.
        script #timeline type="application/json" { (PreEscaped(json.replace('<', "\\u003c"))) }
        script { (PreEscaped(include_str!("read_out.js"))) }
    }
}

fn variant(series: &Series, quantities: &[Quantity]) -> SeriesJson {
    SeriesJson {
        name: printable(&series.name),
        color: series.pen.color.to_string(),
        lines: quantities
            .iter()
            .map(|&quantity| line(series, quantity))
            .collect(),
    }
}

fn line(series: &Series, quantity: Quantity) -> Line {
    let step = quantity.step(series).seconds();
    let merged = (series.run.ended.seconds() / step / MOST_STEPS)
        .ceil()
        .max(1.0);
    let values = quantity
        .values(series)
        .map(|(.., value)| value * scale(quantity));
    let worst = thinned((0..).map(f64::from).zip(values), merged, quantity.worst());
    let whole = |(_, value): (f64, f64)| (!value.is_nan()).then_some((value + 0.5) as u64);
    Line {
        step: step * merged,
        values: worst.into_iter().map(whole).collect(),
    }
}
