//! A variant as charts show it.

use crate::metrics::{Detail, Run, TimelineRow};
use crate::report::chart::{Color, Font, Pen};
use crate::scenario::Scenario;
use crate::study::{Comparison, Variant};
use crate::time::{Instant, Span};

/// The widest name that goes inside a plot, in pixels.
const WIDEST_NAME: f64 = 170.0;

/// A variant's worst run, with the name and pen that it has in every chart.
pub(crate) struct Series<'a> {
    pub name: String,
    /// What it is called inside a plot.
    pub short_name: String,
    pub pen: Pen,
    pub scenario: &'a Scenario,
    /// The run's number.
    pub number: u32,
    pub run: &'a Run,
    pub detail: &'a Detail,
}

impl<'a> Series<'a> {
    pub fn new(variant: &'a Variant, name: String, pen: Pen) -> Self {
        let (number, run) = variant.worst_run();
        Self {
            short_name: name.clone(),
            name,
            pen,
            scenario: &variant.scenario,
            number,
            run,
            detail: variant.detail(),
        }
    }

    pub fn all(comparison: &'a Comparison) -> Vec<Self> {
        let series = |(index, variant): (usize, &'a Variant)| {
            let pen = super::pen(index, comparison.variants.len());
            let mut series = Self::new(variant, variant.label.clone(), pen);
            // Long names may differ anywhere, so a number stands for them, and not an excerpt.
            if Font::LABEL.width(&variant.label) > WIDEST_NAME {
                series.short_name = format!("#{}", index + 1);
                series.name = format!("{} {}", series.short_name, variant.label);
            }
            series
        };
        comparison.variants.iter().enumerate().map(series).collect()
    }

    /// Its row in a read-out.
    pub(super) fn row(&self) -> (String, Color) {
        (self.name.clone(), self.pen.color)
    }

    /// The timeline in steps of a whole number of rows: the start, length and rows of each.
    pub fn steps(
        &self,
        step: Span,
    ) -> impl Iterator<Item = (Instant, Span, &'a [TimelineRow])> + use<'a> {
        let ended = self.run.ended;
        let rows_per_step = (step.nanos() / self.detail.interval.nanos()) as usize;
        let rows = self.detail.timeline.chunks(rows_per_step);
        let starts = std::iter::successors(Some(Instant::START), move |&start| Some(start + step));
        let steps = starts.take_while(move |&start| start < ended).zip(rows);
        steps.map(move |(start, rows)| (start, step.min(ended - start), rows))
    }
}
