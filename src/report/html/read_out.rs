//! The data from which `read_out.js` shows the values of a chart. That file has the same types.

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use crate::report::chart::{PlacedReadings, Stop};
use crate::report::format::printable;

#[derive(Serialize)]
struct PlotJson<'a> {
    heading: String,
    /// Left, top, right and bottom.
    edges: [f64; 4],
    rows: Vec<(String, String)>,
    /// Each one's x, y, name and values.
    stops: Vec<(f64, Option<f64>, String, &'a [String])>,
    start: usize,
}

/// Nothing, for a chart with no values to read.
pub(super) fn data(plots: &[PlacedReadings]) -> Markup {
    let json = serde_json::to_string(&Vec::from_iter(plots.iter().map(plot)));
    let json = json.expect("readings are plain data");
    html! {
        @if !plots.is_empty() {
            // Within a script, only `<` can begin something that ends it.
            script type="application/json" { (PreEscaped(json.replace('<', "\\u003c"))) }
        }
    }
}

fn plot(placed: &PlacedReadings) -> PlotJson<'_> {
    let PlacedReadings {
        heading,
        plot,
        readings,
    } = placed;
    let rows = readings.rows.iter();
    let stops = readings.stops.iter().map(
        |Stop {
             at, name, values, ..
         }| {
            let y = (!at.1.is_nan()).then(|| rounded(at.1));
            (rounded(at.0), y, printable(name), &values[..])
        },
    );
    let weights = readings.stops.iter().map(|stop| stop.weight).enumerate();
    let heaviest = weights.rev().max_by(|a, b| a.1.total_cmp(&b.1));
    PlotJson {
        heading: printable(heading),
        edges: [plot.left, plot.top, plot.right, plot.bottom].map(rounded),
        rows: rows
            .map(|(name, color)| (printable(name), color.to_string()))
            .collect(),
        stops: stops.collect(),
        start: heaviest.map_or(0, |(index, _)| index),
    }
}

fn rounded(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}
