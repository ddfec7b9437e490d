//! A sweep of one path: a panel for each metric, with a line for each variant.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;

use super::sweep::{Bin, bins};
use crate::metrics::Unit;
use crate::report::chart::{
    Chart, Color, Measure, Panel, Pen, PlotAxis, Readings, Stop, Swatch, extent,
};
use crate::report::metric_table::Figure;
use crate::scenario::{QuantityUnit, VaryValue};
use crate::study::Sweep;

const HEIGHT: f64 = 150.0;
/// Beside the first and last value, as a share of their distance.
const MARGIN: f64 = 0.03;
const MOST_BINS: usize = 200;
/// With more values than this, dots would run into each other.
const MOST_DOTS: usize = 30;
/// More different bounds than this are a swept setting themselves, and would fill the plot.
const MOST_BOUNDS: usize = 4;

/// The swept values, laid along an axis.
struct Positions {
    axis: PlotAxis,
    /// Each value's index and place, from left to right.
    places: Vec<(usize, f64)>,
    /// Whether there are values in between, so that a line may join neighbours.
    is_continuous: bool,
}

struct Curves<'a> {
    sweep: &'a Sweep,
    axis: PlotAxis,
    is_continuous: bool,
    /// The middle of each bin along the axis.
    x: Vec<f64>,
    /// By variant, then along the axis.
    bins: Vec<Vec<Bin<'a>>>,
    has_checks: bool,
}

pub(super) fn draw(chart: &mut Chart, sweep: &Sweep, figures: &[Figure]) {
    let curves = Curves::new(sweep);
    let columns = match figures.len() % 3 {
        0 if chart.columns_of(230.0) >= 3 => 3,
        _ => chart.columns_of(300.0),
    };
    for band in super::bands(sweep.plan.variants.len()) {
        chart.legend(&curves.legend(band.clone()));
        let panel = |&figure| curves.panel(figure, band.clone());
        chart.grid(figures.iter().map(panel), columns);
    }
    if curves.has_checks && sweep.plan.variants.len() > 1 {
        chart.grid([curves.verdicts()], 1);
    }
}

impl Positions {
    /// Numbers go in order, and to scale unless that would crowd some together, as 1, 10, 1000 does.
    fn new(values: &[VaryValue]) -> Self {
        let unit = values[0].quantity.map(|quantity| quantity.unit);
        let number = |value: &VaryValue| {
            let quantity = value.quantity?;
            (Some(quantity.unit) == unit).then_some(quantity.number)
        };
        let numbers: Option<Vec<f64>> = values.iter().map(number).collect();
        let mut places: Vec<_> = numbers.iter().flatten().copied().enumerate().collect();
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (low, high) = extent(places.iter().map(|place| place.1));
        let mut gaps = places.array_windows().map(|[a, b]| b.1 - a.1);
        let is_crowded = gaps.any(|gap| gap < (high - low) / 60.0);
        if high > low && (values.len() > MOST_DOTS || !is_crowded) {
            let measure = match unit {
                Some(QuantityUnit::Share) => Measure::Share,
                Some(QuantityUnit::Seconds) => Measure::Seconds,
                _ if places.iter().all(|place| place.1.fract() == 0.0) => Measure::Count,
                _ => Measure::Number,
            };
            let margin = (high - low) * MARGIN;
            let axis = PlotAxis::linear(measure, low - margin, high + margin);
            return Self {
                axis,
                places,
                is_continuous: true,
            };
        }
        let order: Vec<usize> = match numbers {
            Some(_) => places.iter().map(|place| place.0).collect(),
            None => (0..values.len()).collect(),
        };
        Self {
            axis: PlotAxis::named(order.iter().map(|&index| &values[index].text)),
            places: order.into_iter().zip((0..).map(f64::from)).collect(),
            is_continuous: numbers.is_some(),
        }
    }
}

impl<'a> Curves<'a> {
    fn new(sweep: &'a Sweep) -> Self {
        let positions = Positions::new(&sweep.plan.axes[0].values);
        let ranges = bins(positions.places.len(), MOST_BINS);
        let binned = ranges.iter().map(|range| &positions.places[range.clone()]);
        let bins_of = |variant| {
            let points = sweep.points_of(variant).collect_vec();
            let bin = |places: &[(usize, f64)]| Bin(places.iter().map(|it| points[it.0]).collect());
            binned.clone().map(bin).collect()
        };
        let middle = |places: &[(usize, f64)]| places[0].1.midpoint(places[places.len() - 1].1);
        Self {
            sweep,
            axis: positions.axis.titled(&sweep.plan.axes[0].path),
            is_continuous: positions.is_continuous,
            x: binned.clone().map(middle).collect(),
            bins: (0..sweep.plan.variants.len()).map(bins_of).collect(),
            has_checks: sweep.has_checks(),
        }
    }

    fn pen(&self, variant: usize) -> Pen {
        super::pen(variant, self.bins.len())
    }

    fn legend(&self, band: Range<usize>) -> Vec<(Swatch, &str)> {
        let Sweep { plan, points, .. } = self.sweep;
        let entry = |at: usize| (Swatch::Line(self.pen(at)), plan.variants[at].label.as_str());
        let (mut entries, color) = match plan.variants.len() {
            1 => (vec![(Swatch::Line(Pen::ALONE), "mean")], Pen::ALONE.color),
            _ => (band.clone().map(entry).collect(), Color::MUTED),
        };
        if points.iter().any(|point| point.outcome.trials.len() > 1) {
            entries.push((Swatch::Fill(color.tint(0.25)), "range over runs"));
        }
        if self.has_checks {
            let passes = match band.len() {
                1 => "passes",
                _ => "all of these pass",
            };
            entries.push((Swatch::Fill(Color::PASS), passes));
            entries.push((Swatch::Dot { solid: false }, "fails a check"));
        }
        entries
    }

    fn panel(&self, figure: Figure, band: Range<usize>) -> Panel {
        let bounds = self.bounds(figure);
        let ranges = self.bins.iter().flatten().map(|bin| bin.range(figure));
        let ends = ranges.flat_map(<[f64; 2]>::from);
        let (low, high) = extent(ends.chain(bounds.values().copied()));
        let y = match figure.metric.unit() {
            Unit::Ratio => PlotAxis::shares(low, high),
            Unit::Count => PlotAxis::up_to(Measure::Count, high),
            _ => PlotAxis::up_to(Measure::Number, high),
        };
        let mut panel = Panel::new(figure.name(), self.axis.clone(), y, HEIGHT)
            .noted(figure.metric.meaning().replace('`', ""));
        let shown = &self.bins[band.clone()];
        let passed = |bin: usize| self.has_checks && shown.iter().all(|bins| bins[bin].passed());
        for (from, to) in self.stretches(passed) {
            panel.shade(from, to, Color::PASS);
        }
        for (text, bound) in bounds {
            panel.limit(bound, text);
        }
        for variant in band.clone().rev() {
            // Named values have room for their variants side by side.
            let offset = (variant - band.start) as f64 - (band.len() - 1) as f64 / 2.0;
            let shift = if self.is_continuous {
                0.0
            } else {
                offset * 0.16
            };
            self.plot(&mut panel, figure, variant, shift);
        }
        if high.is_nan() {
            panel.name_level(0.0, "no samples");
        }
        panel.offer(self.readings(figure, band));
        panel
    }

    fn readings(&self, figure: Figure, band: Range<usize>) -> Readings {
        let shown = &self.bins[band.clone()];
        let stops = self.x.iter().enumerate().map(|(bin, &x)| {
            let values = shown.iter().map(|bins| bins[bin].reading(figure));
            Stop::across(x, shown[0][bin].name(self.sweep), values.collect(), 0.0)
        });
        let row = |at: usize| {
            (
                self.sweep.plan.variants[at].label.clone(),
                self.pen(at).color,
            )
        };
        Readings {
            rows: band.map(row).collect(),
            stops: stops.collect(),
        }
    }

    fn plot(&self, panel: &mut Panel, figure: Figure, variant: usize, shift: f64) {
        let pen = self.pen(variant);
        let tint = pen.color.tint(0.25);
        let bins = || self.x.iter().map(|x| x + shift).zip(&self.bins[variant]);
        let ranges: Vec<_> = bins().map(|(x, bin)| (x, bin.range(figure))).collect();
        if self.is_continuous {
            for known in ranges.split(|(_, range)| range.0.is_nan()) {
                let upper = known.iter().map(|&(x, (_, max))| (x, max));
                let lower = known.iter().map(|&(x, (min, _))| (x, min));
                panel.fill(upper.chain(lower.rev()).collect(), tint);
            }
            panel.line(bins().map(|(x, bin)| (x, bin.mean(figure))), pen);
        } else {
            for (x, (min, max)) in ranges {
                panel.line([(x, min), (x, max)], Pen::solid(tint, 8.0));
            }
        }
        if self.x.len() <= MOST_DOTS || !self.is_continuous {
            for (x, bin) in bins() {
                panel.dot((x, bin.mean(figure)), pen.color, bin.passed());
            }
        }
    }

    /// The checks on a figure, by their text.
    fn bounds(&self, figure: Figure) -> IndexMap<&'a str, f64> {
        let points = self.sweep.points.iter();
        let bounds: IndexMap<_, _> = points
            .flat_map(|point| &point.outcome.checks)
            .filter(|check| (check.group.as_deref(), check.metric) == (figure.group, figure.metric))
            .map(|check| (check.text.as_str(), check.bound))
            .collect();
        if bounds.len() > MOST_BOUNDS {
            IndexMap::new()
        } else {
            bounds
        }
    }

    /// A row for each variant, coloured where it passes.
    fn verdicts(&self) -> Panel {
        let names = self.sweep.plan.variants.iter().map(|it| &it.label);
        let (x, y) = (self.axis.clone(), PlotAxis::named(names).reversed());
        let height = 22.0 * self.bins.len() as f64;
        let mut panel = Panel::new("Where each variant passes", x, y, height);
        for (variant, bins) in self.bins.iter().enumerate() {
            let mut bar = |from, to, color| panel.bar(variant as f64, 0.3, (from, to), color);
            bar(f64::NEG_INFINITY, f64::INFINITY, Color::WASH);
            for (from, to) in self.stretches(|bin| bins[bin].passed()) {
                bar(from, to, Color::GREEN);
            }
        }
        panel
    }

    /// The stretches of the axis that cover the bins that `hold`. They reach only a little past
    /// their last bin, since nothing is known about the values on the way to the next.
    fn stretches(&self, hold: impl Fn(usize) -> bool) -> Vec<(f64, f64)> {
        let (low, high) = extent(self.x.iter().copied());
        let gaps = self.x.windows(2).map(|pair| (pair[1] - pair[0]) / 2.0);
        let reach = match self.is_continuous && high > low {
            true => gaps.fold((high - low) * MARGIN, f64::min),
            false => 0.5,
        };
        let held: Vec<_> = (0..self.x.len()).filter(|&bin| hold(bin)).collect();
        let runs = held.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| (self.x[run[0]] - reach, self.x[run[run.len() - 1]] + reach))
            .collect()
    }
}
