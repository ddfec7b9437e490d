//! A sweep of one path: a panel for each metric, with a line for each variant.

use std::ops::Range;

use indexmap::IndexMap;

use super::sweep::{Bin, bins, extent};
use crate::metrics::Unit;
use crate::report::chart::{Axis, Chart, Color, Key, Measure, Panel, Pen};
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
    axis: Axis,
    /// Each value's index and place, from left to right.
    places: Vec<(usize, f64)>,
    /// Whether there are values in between, so that a line may join neighbours.
    is_continuous: bool,
}

struct Lines<'a> {
    sweep: &'a Sweep,
    positions: Positions,
    /// The middle of each bin along the axis.
    x: Vec<f64>,
    /// By variant, then along the axis.
    bins: Vec<Vec<Bin<'a>>>,
    has_checks: bool,
}

pub(super) fn draw(chart: &mut Chart, sweep: &Sweep, figures: &[Figure]) {
    let lines = Lines::new(sweep);
    let columns = match figures.len() % 3 {
        0 if chart.columns_of(230.0) >= 3 => 3,
        _ => chart.columns_of(300.0),
    };
    for band in super::bands(sweep.plan.variants.len()) {
        chart.legend(&lines.legend(band.clone()));
        let panels = figures
            .iter()
            .map(|&figure| lines.panel(figure, band.clone()));
        chart.grid(&panels.collect::<Vec<_>>(), columns);
    }
    if lines.has_checks && sweep.plan.variants.len() > 1 {
        chart.grid(&[lines.verdicts()], 1);
    }
}

impl Positions {
    /// Numbers go in order, and to scale unless that would crowd some together, as 1, 10, 1000 does.
    fn new(values: &[VaryValue]) -> Self {
        let unit = values[0].quantity.map(|quantity| quantity.unit);
        let number = |value: &VaryValue| {
            value
                .quantity
                .filter(|it| Some(it.unit) == unit)
                .map(|it| it.number)
        };
        let numbers: Option<Vec<f64>> = values.iter().map(number).collect();
        let mut places: Vec<_> = numbers.iter().flatten().copied().enumerate().collect();
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (low, high) = extent(places.iter().map(|place| place.1));
        let is_crowded = places
            .windows(2)
            .any(|pair| pair[1].1 - pair[0].1 < (high - low) / 60.0);
        if high > low && (values.len() > MOST_DOTS || !is_crowded) {
            let measure = match unit {
                Some(QuantityUnit::Share) => Measure::Share,
                Some(QuantityUnit::Seconds) => Measure::Seconds,
                _ if places.iter().all(|place| place.1.fract() == 0.0) => Measure::Count,
                _ => Measure::Number,
            };
            let margin = (high - low) * MARGIN;
            let axis = Axis::linear(measure, low - margin, high + margin);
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
            axis: Axis::named(order.iter().map(|&index| values[index].text.clone())),
            places: order.into_iter().zip((0..).map(f64::from)).collect(),
            is_continuous: numbers.is_some(),
        }
    }
}

impl<'a> Lines<'a> {
    fn new(sweep: &'a Sweep) -> Self {
        let positions = Positions::new(&sweep.plan.axes[0].values);
        let ranges = bins(positions.places.len(), MOST_BINS);
        let binned = || ranges.iter().map(|range| &positions.places[range.clone()]);
        let bins_of = |variant| {
            let points: Vec<_> = sweep.points_of(variant).collect();
            binned()
                .map(|places| Bin(places.iter().map(|place| points[place.0]).collect()))
                .collect()
        };
        Self {
            sweep,
            x: binned()
                .map(|places| f64::midpoint(places[0].1, places[places.len() - 1].1))
                .collect(),
            bins: (0..sweep.plan.variants.len()).map(bins_of).collect(),
            has_checks: sweep.has_checks(),
            positions,
        }
    }

    fn pen(&self, variant: usize) -> Pen {
        match self.bins.len() {
            1 => Pen::ALONE,
            _ => Pen::series(variant),
        }
    }

    fn legend(&self, band: Range<usize>) -> Vec<(Key, String)> {
        let variants = &self.sweep.plan.variants;
        let is_alone = variants.len() == 1;
        let name = |variant: usize| {
            if is_alone {
                "mean"
            } else {
                variants[variant].label.as_str()
            }
        };
        let mut entries = super::legend(
            band.clone()
                .map(|variant| (self.pen(variant), name(variant))),
        );
        let mut add = |key, text: &str| entries.push((key, text.to_owned()));
        if self
            .sweep
            .points
            .iter()
            .any(|point| point.outcome.trials.len() > 1)
        {
            let color = if is_alone {
                self.pen(0).color
            } else {
                Color::MUTED
            };
            add(Key::Fill(color.tint(0.25)), "range over runs");
        }
        if self.has_checks {
            add(
                Key::Fill(Color::PASS),
                if band.len() == 1 {
                    "passes"
                } else {
                    "all of these pass"
                },
            );
            add(Key::Dot { solid: false }, "fails a check");
        }
        entries
    }

    fn x_axis(&self) -> Axis {
        self.positions
            .axis
            .clone()
            .titled(&self.sweep.plan.axes[0].path)
    }

    fn panel(&self, figure: Figure, band: Range<usize>) -> Panel {
        let bounds = self.bounds(figure);
        let ranges = self.bins.iter().flatten().map(|bin| bin.range(figure));
        let (low, high) = extent(
            ranges
                .flat_map(<[f64; 2]>::from)
                .chain(bounds.values().copied()),
        );
        let y = match figure.metric.unit() {
            Unit::Ratio => Axis::shares(low, high),
            Unit::Count => Axis::up_to(Measure::Count, high),
            _ => Axis::up_to(Measure::Number, high),
        };
        let mut panel = Panel::new(figure.name(), self.x_axis(), y, HEIGHT)
            .noted(figure.metric.meaning().replace('`', ""));
        let passed = |bin: usize| {
            self.has_checks
                && self.bins[band.clone()]
                    .iter()
                    .all(|bins| bins[bin].passed())
        };
        for (from, to) in self.stretches(passed) {
            panel.shade(from, to, Color::PASS);
        }
        for (text, bound) in bounds {
            panel.limit(bound, text);
        }
        for variant in band.clone().rev() {
            // Named values have room for their variants side by side.
            let offset = (variant - band.start) as f64 - (band.len() - 1) as f64 / 2.0;
            let shift = if self.positions.is_continuous {
                0.0
            } else {
                offset * 0.16
            };
            self.plot(&mut panel, figure, variant, shift);
        }
        if high.is_nan() {
            panel.name_level(0.0, "no samples");
        }
        panel
    }

    fn plot(&self, panel: &mut Panel, figure: Figure, variant: usize, shift: f64) {
        let pen = self.pen(variant);
        let tint = pen.color.tint(0.25);
        let bins = || self.x.iter().map(|x| x + shift).zip(&self.bins[variant]);
        let ranges: Vec<_> = bins().map(|(x, bin)| (x, bin.range(figure))).collect();
        if self.positions.is_continuous {
            for known in ranges.split(|(_, range)| range.0.is_nan()) {
                let upper = known.iter().map(|&(x, (_, max))| (x, max));
                panel.fill(
                    upper
                        .chain(known.iter().rev().map(|&(x, (min, _))| (x, min)))
                        .collect(),
                    tint,
                );
            }
            panel.line(
                bins()
                    .map(|(x, bin)| (x, bin.mean(figure)))
                    .collect::<Vec<_>>(),
                pen,
            );
        } else {
            for (x, (min, max)) in ranges {
                panel.line([(x, min), (x, max)], Pen::solid(tint, 8.0));
            }
        }
        if self.x.len() <= MOST_DOTS || !self.positions.is_continuous {
            for (x, bin) in bins() {
                panel.dot((x, bin.mean(figure)), pen.color, bin.passed());
            }
        }
    }

    /// The checks on a figure, by their text.
    fn bounds(&self, figure: Figure) -> IndexMap<&'a str, f64> {
        let checks = self
            .sweep
            .points
            .iter()
            .flat_map(|point| &point.outcome.checks);
        let own = checks.filter(|check| {
            (check.group.as_deref(), check.metric) == (figure.group, figure.metric)
        });
        let bounds: IndexMap<_, _> = own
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
        let names = self
            .sweep
            .plan
            .variants
            .iter()
            .map(|variant| variant.label.clone());
        let height = 22.0 * self.bins.len() as f64;
        let mut panel = Panel::new(
            "Where each variant passes",
            self.x_axis(),
            Axis::named(names).reversed(),
            height,
        );
        for (variant, bins) in self.bins.iter().enumerate() {
            let (top, bottom) = (variant as f64 - 0.3, variant as f64 + 0.3);
            panel.block(
                (f64::NEG_INFINITY, top),
                (f64::INFINITY, bottom),
                Color::WASH,
            );
            for (from, to) in self.stretches(|bin| bins[bin].passed()) {
                panel.block((from, top), (to, bottom), Color::GREEN);
            }
        }
        panel
    }

    /// The stretches of the axis that cover the bins that `hold`. They reach only a little past
    /// their last bin, since nothing is known about the values on the way to the next.
    fn stretches(&self, hold: impl Fn(usize) -> bool) -> Vec<(f64, f64)> {
        let (low, high) = extent(self.x.iter().copied());
        let gaps = self.x.windows(2).map(|pair| (pair[1] - pair[0]) / 2.0);
        let reach = match self.positions.is_continuous && high > low {
            true => gaps.fold((high - low) * MARGIN, f64::min),
            false => 0.5,
        };
        let held: Vec<_> = (0..self.x.len()).filter(|&bin| hold(bin)).collect();
        let runs = held.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| (self.x[run[0]] - reach, self.x[run[run.len() - 1]] + reach))
            .collect()
    }
}
