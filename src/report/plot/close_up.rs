//! Each variant's worst moment, side by side. The moments may lie hours apart, so time counts from
//! each one's peak, and the panels share their scales wherever that hides no shape.

use itertools::Itertools;

use super::limit::Limit;
use super::{Series, is_nameless};
use crate::metrics::{CloseUp, PoolLevel};
use crate::report::chart::{
    Chart, Color, Coords, Extreme, Measure, Panel, Pen, PlotAxis, Swatch, thinned,
};
use crate::report::format;
use crate::report::lang::{Lang, say};

const HEIGHT: f64 = 150.0;
const LEAST_WIDTH: f64 = 170.0;
/// Spikes further apart in length than this cannot both be read on one time scale.
const COMPARABLE: f64 = 5.0;
/// With fewer steps in view, a close-up has no shape.
const FEWEST_STEPS: f64 = 3.0;
/// The least number of steps that the time in which loads waited counts for.
const SHORTEST_WAIT: f64 = 20.0;
/// The share of a view that a line may leave empty at either end.
const UNNOTICED: f64 = 0.02;
const WAITING_TINT: f64 = 0.3;
const RUNNING_TINT: f64 = 0.8;

/// Seconds before (negative) and after a peak.
type View = (f64, f64);

struct Spike<'a> {
    close_up: &'a CloseUp,
    /// The first step with the most demand.
    peak: usize,
}

pub(crate) fn close_ups(chart: &mut Chart, all: &[Series]) {
    let lang = chart.lang;
    let spikes: Vec<_> = all.iter().map(Spike::of).collect();
    let known = spikes.iter().flatten();
    let Some(worst) = known.clone().max_by_key(|spike| spike.top().demand()) else {
        chart.gap();
        chart.note(&say!(
            lang,
            "The database was never asked, so there is no worst moment to show.",
            "没有发生回源。"
        ));
        return;
    };
    chart.heading(&say!(
        lang,
        "The worst moment, close up",
        "峰值前后的放大图"
    ));
    let running = say!(lang, "loads with a connection", "占用连接的回源");
    let waiting = say!(lang, "loads waiting", "排队中的回源");
    let limit = say!(lang, "pool limit", "连接池上限");
    chart.legend(&[
        (Swatch::Fill(Color::MUTED.tint(RUNNING_TINT)), running),
        (Swatch::Fill(Color::MUTED.tint(WAITING_TINT)), waiting),
        (Swatch::Line(Pen::LIMIT), limit),
    ]);
    let shared = shared_view(worst, known);
    let highest = f64::from(worst.top().demand()).max(Limit::Pool.highest(all));
    let rows = all.len().div_ceil(chart.columns_of(LEAST_WIDTH));
    let columns = all.len().div_ceil(rows);
    let width = chart.room() / columns as f64;
    let panels = all.iter().enumerate().map(|(index, series)| {
        let loads = PlotAxis::up_to(Measure::Count, highest).labelled(index % columns == 0);
        let panel = match &spikes[index] {
            Some(spike) => spike.panel(series, shared, loads, width, lang),
            None => Panel::new("", PlotAxis::bare(1.0), loads, HEIGHT).noted(say!(
                lang,
                "no loads at all",
                "没有回源"
            )),
        };
        panel.headed(if is_nameless(all) { "" } else { &series.name })
    });
    chart.grid(panels, columns);
}

/// Wide enough for the worst spike, and for every other of a similar length in which loads waited.
fn shared_view<'a>(worst: &Spike, spikes: impl Iterator<Item = &'a Spike<'a>>) -> View {
    let alike =
        spikes.filter(|spike| spike.top().queue > 0 && comparable(spike.view(), worst.view()));
    alike
        .map(Spike::view)
        .fold(worst.view(), |a, b| (a.0.min(b.0), a.1.max(b.1)))
}

fn comparable(a: View, b: View) -> bool {
    (COMPARABLE.recip()..=COMPARABLE).contains(&((a.1 - a.0) / (b.1 - b.0)))
}

impl<'a> Spike<'a> {
    fn of(series: &Series<'a>) -> Option<Self> {
        let close_up = series.detail.close_up.as_ref()?;
        let levels = close_up.levels.iter().enumerate();
        let (peak, _) = levels.rev().max_by_key(|(_, level)| level.demand())?;
        Some(Self { close_up, peak })
    }

    fn top(&self) -> PoolLevel {
        self.close_up.levels[self.peak]
    }

    /// Seconds from the peak to the start of a step.
    fn offset(&self, step: usize) -> f64 {
        (step as f64 - self.peak as f64) * self.close_up.step.seconds()
    }

    fn recorded(&self) -> View {
        (self.offset(0), self.offset(self.close_up.levels.len()))
    }

    /// The time in which loads waited, with its run-up and aftermath; if none did, all there is.
    fn view(&self) -> View {
        let (levels, recorded) = (&self.close_up.levels, self.recorded());
        let waits = |level: &PoolLevel| level.queue > 0;
        let Some((first, last)) = levels.iter().positions(waits).minmax().into_option() else {
            return recorded;
        };
        let (from, to) = (self.offset(first).min(0.0), self.offset(last + 1).max(0.0));
        let length = (to - from).max(SHORTEST_WAIT * self.close_up.step.seconds());
        (
            (from - length / 2.0).max(recorded.0),
            (to + 1.5 * length).min(recorded.1),
        )
    }

    /// Whether the `shared` view shows this spike fairly.
    fn suits(&self, shared: View) -> bool {
        let own = self.view();
        let has_shape = shared.1 - shared.0 >= FEWEST_STEPS * self.close_up.step.seconds();
        // Where no load waited there is no spike to cut short, only a level to compare.
        let may_be_cut = self.top().queue == 0 && own.1 - own.0 > shared.1 - shared.0;
        // A line that stopped short would seem to fall to zero, unless it does.
        let (levels, recorded) = (&self.close_up.levels, self.recorded());
        let slack = (shared.1 - shared.0) * UNNOTICED;
        let is_whole = (recorded.0 <= shared.0 + slack || levels[0].demand() == 0)
            && (recorded.1 >= shared.1 - slack || levels[levels.len() - 1].demand() == 0);
        own == shared || has_shape && is_whole && (may_be_cut || comparable(own, shared))
    }

    fn panel(
        &self,
        series: &Series,
        shared: View,
        loads: PlotAxis,
        width: f64,
        lang: Lang,
    ) -> Panel {
        let (view, title) = match self.suits(shared) {
            true => (shared, say!(lang, "time from the peak", "距峰值的时间")),
            false => (
                self.view(),
                say!(
                    lang,
                    "time from the peak (own\u{a0}scale)",
                    "距峰值的时间（刻度不同）"
                ),
            ),
        };
        let time = PlotAxis::linear(Measure::Offset, view.0, view.1).titled(title);
        let top = self.top();
        let most = format::count(top.demand().into());
        let loads_at_once = format::counted(top.demand().into(), "load");
        let at = lang.moment(series.run.evidence.peak_at);
        let note = say!(lang, "{loads_at_once} at {at}", "峰值 {most}（{at}）");
        let mut panel = Panel::new("", time, loads, HEIGHT).noted(note);

        let color = series.pen.color;
        let outline = self.line(view, width, |level| level.demand());
        let running = self.line(view, width, |level| level.connections);
        panel.area(&outline, color.tint(WAITING_TINT));
        panel.area(&running, color.tint(RUNNING_TINT));
        panel.line(outline, Pen::solid(color, 1.5));
        let peak_at = self.close_up.start.seconds() - self.offset(0);
        let limit = Limit::Pool.within(series.scenario, peak_at, view);
        panel.line(limit, Pen::LIMIT);
        if top.queue > 0 {
            let waiting = format::count(top.queue.into());
            let text = say!(lang, "{waiting} waiting", "{waiting} 个排队");
            panel.callout((0.0, top.demand().into()), text, color);
        }
        panel
    }

    fn line(&self, (from, to): View, width: f64, value: fn(&PoolLevel) -> u32) -> Vec<Coords> {
        let step = self.close_up.step.seconds();
        let levels = self.close_up.levels.iter().enumerate();
        let points = levels
            .map(|(index, level)| (self.offset(index), f64::from(value(level))))
            .filter(|&(offset, _)| offset + step > from && offset < to);
        let stride = (to - from) / width;
        if step > 2.0 * stride {
            points
                .flat_map(|(offset, value)| [(offset, value), (offset + step, value)])
                .collect()
        } else {
            thinned(points, stride, Extreme::Highest)
        }
    }
}
