//! Charts within a page.

use maud::{Markup, PreEscaped, html};

use crate::report::chart::Chart;
use crate::report::plot::{self, Quantity, Series};

/// The style sheet shows one of the two, by the width of the screen.
const SIZES: [(&str, f64); 2] = [("wide", Chart::WIDTH), ("narrow", 350.0)];

pub(super) fn figure(description: &str, draw: impl Fn(&mut Chart)) -> Markup {
    html! {
        @for (class, width) in SIZES {
            @let (svg, ()) = drawn(description, width, &draw);
            figure class=(class) { (svg) }
        }
    }
}

/// A chart over time, which tells the read-out what it shows and where its plots lie.
pub(super) fn over_time(description: &str, all: &[Series], panels: &[(Quantity, f64)]) -> Markup {
    let quantities: Vec<_> = panels
        .iter()
        .map(|&(quantity, _)| super::read_out::label(quantity))
        .collect();
    html! {
        @for (class, width) in SIZES {
            @let (svg, (left, right)) = drawn(description, width, |chart| plot::over_time(chart, all, panels));
            figure class=(class) data-quantities=(quantities.join(" ")) data-left=(left / width) data-right=(right / width) {
                (svg)
            }
        }
    }
}

fn drawn<T>(description: &str, width: f64, draw: impl Fn(&mut Chart) -> T) -> (Markup, T) {
    let mut chart = Chart::inline(description, width);
    let result = draw(&mut chart);
    (PreEscaped(chart.finish()), result)
}
