//! A variant as charts show it.

use crate::metrics::{Detail, Run, TimelineRow};
use crate::report::chart::{Font, Pen};
use crate::scenario::Scenario;
use crate::study::{Comparison, Variant};
use crate::time::{Instant, Span};

/// A variant's first run, with the name and pen that it has in every chart.
pub(crate) struct Series<'a> {
    pub name: String,
    pub pen: Pen,
    pub scenario: &'a Scenario,
    pub run: &'a Run,
    pub detail: &'a Detail,
}

impl<'a> Series<'a> {
    pub fn new(variant: &'a Variant, name: String, pen: Pen) -> Self {
        Self {
            name,
            pen,
            scenario: &variant.scenario,
            run: &variant.runs[0],
            detail: variant.detail(),
        }
    }

    pub fn all(comparison: &'a Comparison) -> Vec<Self> {
        let variants = comparison.variants.iter().enumerate();
        variants
            .map(|(index, variant)| Self::new(variant, variant.label.clone(), Pen::series(index)))
            .collect()
    }

    /// The name, short enough to go inside a plot.
    pub fn short_name(&self) -> String {
        Font::LABEL.shortened(&self.name, 130.0)
    }

    /// The timeline in steps of a whole number of rows: the start, length and rows of each.
    pub fn steps(
        &self,
        step: Span,
    ) -> impl Iterator<Item = (Instant, Span, &'a [TimelineRow])> + use<'a> {
        let ended = self.run.ended;
        let rows = self
            .detail
            .timeline
            .chunks((step.nanos() / self.detail.interval.nanos()) as usize);
        let starts = std::iter::successors(Some(Instant::START), move |&start| Some(start + step));
        let steps = starts.take_while(move |&start| start < ended).zip(rows);
        steps.map(move |(start, rows)| (start, step.min(ended - start), rows))
    }
}
