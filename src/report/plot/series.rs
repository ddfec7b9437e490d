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

    /// Each row of the timeline, after its start and length.
    pub fn steps(&self) -> impl Iterator<Item = (Instant, Span, &'a TimelineRow)> + use<'a> {
        let (interval, ended) = (self.detail.interval, self.run.ended);
        let starts =
            std::iter::successors(Some(Instant::START), move |&start| Some(start + interval));
        let rows = starts
            .take_while(move |&start| start < ended)
            .zip(&self.detail.timeline);
        rows.map(move |(start, row)| (start, interval.min(ended - start), row))
    }
}
