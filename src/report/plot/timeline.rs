//! Charts over the whole of a run.

use super::{Series, pool_limit};
use crate::metrics::{Status, TimelineRow};
use crate::report::chart::{Axis, Chart, Color, Extreme, Key, Measure, Panel, Pen, Point, thinned};
use crate::report::format;
use crate::report::lang::{Lang, say};
use crate::time::Span;

/// Pixels from one point of a line to the next. Closer points would blur into a band.
const STRIDE: f64 = 2.0;

/// Something that the timeline has a value of for each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Connections,
    Queue,
    Demand,
    Queries,
    Expiries,
    Misses,
    Failures,
    HitRatio,
}

impl Quantity {
    /// NaN where there is none.
    pub fn of(self, row: &TimelineRow, length: Span) -> f64 {
        let per_second = |count: u64| count as f64 / length.seconds();
        match self {
            Quantity::Connections => row.connections_max as f64,
            Quantity::Queue => row.queue_max as f64,
            Quantity::Demand => row.demand_max as f64,
            Quantity::Queries => per_second(row.db_queries),
            Quantity::Expiries => per_second(row.expiries),
            Quantity::Misses => per_second(row.requests.saturating_sub(row.hits)),
            Quantity::Failures => per_second(row.failed),
            Quantity::HitRatio => row.hits as f64 / row.requests as f64,
        }
    }

    pub fn worst(self) -> Extreme {
        match self {
            Quantity::HitRatio => Extreme::Lowest,
            _ => Extreme::Highest,
        }
    }

    pub fn name(self, lang: Lang) -> String {
        match self {
            Quantity::Connections => say!(lang, "Database connections in use", "数据库连接数"),
            Quantity::Queue => say!(
                lang,
                "Loads waiting for a connection",
                "排队等待连接的回源请求数"
            ),
            Quantity::Demand => say!(
                lang,
                "Loads running or waiting",
                "同时回源的请求数（含排队）"
            ),
            Quantity::Queries => say!(lang, "Queries per second", "每秒查询数"),
            Quantity::Expiries => say!(lang, "Expiries per second", "每秒过期的 key 数"),
            Quantity::Misses => say!(lang, "Cache misses per second", "每秒回源请求数"),
            Quantity::Failures => say!(lang, "Failed requests per second", "每秒失败的请求数"),
            Quantity::HitRatio => say!(lang, "Hit ratio", "命中率"),
        }
    }

    /// Whether it counts what holds at an instant, so that the timeline has its exact peak.
    pub fn is_level(self) -> bool {
        matches!(
            self,
            Quantity::Connections | Quantity::Queue | Quantity::Demand
        )
    }

    fn meets_pool_limit(self) -> bool {
        matches!(self, Quantity::Connections | Quantity::Demand)
    }
}

/// Draws a panel of the given height for each quantity, over one time axis. More variants than can
/// be told apart are split into bands with the same scales. Returns the plots' left and right edge.
pub(crate) fn over_time(
    chart: &mut Chart,
    all: &[Series],
    panels: &[(Quantity, f64)],
) -> (f64, f64) {
    let timelines: Vec<_> = panels
        .iter()
        .map(|&(quantity, height)| Timeline::new(chart, all, quantity, height))
        .collect();
    let mut edges = (0.0, 0.0);
    for band in super::bands(all.len()) {
        let mut legend = super::legend(
            all[band.clone()]
                .iter()
                .map(|series| (series.pen, series.name.as_str())),
        );
        if all[band.clone()]
            .iter()
            .any(|series| series.scenario.warmup > Span::ZERO)
        {
            legend.push((
                Key::Fill(Color::GRID),
                say!(chart.lang(), "warm-up", "预热"),
            ));
        }
        chart.legend(&legend);
        let panels: Vec<_> = timelines
            .iter()
            .map(|timeline| timeline.panel(band.clone()))
            .collect();
        edges = chart.grid(&panels, 1)[0];
    }
    edges
}

/// When the longest of the runs was to end, in seconds.
pub(crate) fn horizon(all: &[Series]) -> f64 {
    let ends = all.iter().map(|series| series.scenario.duration.seconds());
    ends.fold(0.0, f64::max)
}

/// One quantity of every variant, thinned to a chart's width.
pub(crate) struct Timeline<'a> {
    all: &'a [Series<'a>],
    lines: Vec<Vec<Point>>,
    quantity: Quantity,
    height: f64,
    lang: Lang,
}

impl<'a> Timeline<'a> {
    pub fn new(chart: &Chart, all: &'a [Series], quantity: Quantity, height: f64) -> Self {
        let stride = horizon(all) * STRIDE / chart.room();
        let lines = all
            .iter()
            .map(|series| line(series, quantity, stride))
            .collect();
        Self {
            all,
            lines,
            quantity,
            height,
            lang: chart.lang(),
        }
    }

    /// The panel of the variants in `band`.
    pub fn panel(&self, band: std::ops::Range<usize>) -> Panel {
        let (shown, lines) = (&self.all[band.clone()], &self.lines[band]);
        let time = Axis::linear(Measure::Seconds, 0.0, horizon(self.all));
        let mut panel = Panel::new(
            self.quantity.name(self.lang),
            time,
            self.y_axis(),
            self.height,
        );
        let warmup = shown.iter().map(|series| series.scenario.warmup).max();
        if let Some(warmup) = warmup.filter(|&warmup| warmup > Span::ZERO) {
            panel.shade(0.0, warmup.seconds(), Color::GRID.tint(0.7));
        }
        // The first variant goes on top: it is usually the one that the others try to improve on.
        for (series, line) in shown.iter().zip(lines).rev() {
            panel.line(
                line.clone(),
                Pen {
                    width: 1.5,
                    ..series.pen
                },
            );
        }
        if self.quantity.is_level() {
            self.name_peaks(&mut panel, shown, lines);
        }
        if self.quantity == Quantity::Queue {
            self.name_the_calm(&mut panel, shown, lines);
        }
        if self.quantity.meets_pool_limit() {
            pool_limit::draw(&mut panel, shown, self.lang);
        }
        panel
    }

    fn y_axis(&self) -> Axis {
        let highest = self
            .lines
            .iter()
            .flatten()
            .map(|point| point.1)
            .fold(0.0, f64::max);
        match self.quantity {
            Quantity::HitRatio => {
                let lowest = self
                    .lines
                    .iter()
                    .flatten()
                    .map(|point| point.1)
                    .fold(1.0, f64::min);
                Axis::shares(lowest, 1.0)
            }
            quantity if quantity.meets_pool_limit() => {
                Axis::up_to(Measure::Count, highest.max(pool_limit::highest(self.all)))
            }
            Quantity::Queue => Axis::up_to(Measure::Count, highest),
            _ => Axis::up_to(Measure::Number, highest),
        }
    }

    fn name_peaks(&self, panel: &mut Panel, shown: &[Series], lines: &[Vec<Point>]) {
        let lang = self.lang;
        for (series, line) in shown.iter().zip(lines) {
            let measured = line
                .iter()
                .filter(|point| point.0 >= series.scenario.warmup.seconds());
            let peak = measured
                .copied()
                .reduce(|peak, point| if point.1 > peak.1 { point } else { peak });
            let Some(peak) = peak.filter(|peak| peak.1 > 0.0) else {
                continue;
            };
            let (name, most) = (series.short_name(), format::count(peak.1));
            let text = match (self.quantity, series.run.status) {
                (Quantity::Queue, Status::Overloaded) => {
                    say!(
                        lang,
                        "{name}: {most}, stopped as overloaded",
                        "{name}：{most}，过载中止"
                    )
                }
                _ if self.all.len() == 1 => say!(lang, "peak {most}", "峰值 {most}"),
                _ => say!(lang, "{name}: {most}", "{name}：{most}"),
            };
            panel.callout(peak, text, series.pen.color);
        }
    }

    /// Lines that stay at zero hide each other, so words say whose they are.
    fn name_the_calm(&self, panel: &mut Panel, shown: &[Series], lines: &[Vec<Point>]) {
        let lang = self.lang;
        let calm = shown
            .iter()
            .zip(lines)
            .filter(|(_, line)| line.iter().all(|point| point.1 == 0.0));
        let calm: Vec<_> = calm.map(|(series, _)| series.short_name()).collect();
        let names = calm.join(&say!(lang, ", ", "、"));
        match calm.len() {
            0 => {}
            all if all == shown.len() => {
                panel.name_level(0.0, say!(lang, "no load ever waited", "始终无需排队"))
            }
            _ => panel.name_level(0.0, say!(lang, "{names}: none", "{names}：无需排队")),
        }
    }
}

/// Steps wide enough to see are drawn as steps. Of narrower ones, the worst in each `stride` is kept.
fn line(series: &Series, quantity: Quantity, stride: f64) -> Vec<Point> {
    let steps = series
        .steps()
        .map(|(start, length, row)| (start.seconds(), length.seconds(), quantity.of(row, length)));
    if series.detail.interval.seconds() > 2.0 * stride {
        steps
            .flat_map(|(start, length, value)| [(start, value), (start + length, value)])
            .collect()
    } else {
        let middles = steps.map(|(start, length, value)| (start + length / 2.0, value));
        thinned(middles, stride, quantity.worst())
    }
}
