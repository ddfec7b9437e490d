//! What each range of jitter buys and costs, under both readings of "a range of 10–30%".

use std::iter::chain;

use super::{Plate, words};
use crate::metrics::Metric;
use crate::report::chart::{Align, Chart, Color, Font, Panel, PlotAxis};
use crate::report::csv::{self, Sheet};
use crate::report::format::{count, significant};
use crate::report::lang::{Lang, say};
use crate::study::{Comparison, Variant};

const METRICS: [Metric; 3] = [Metric::PeakDemand, Metric::HitRatio, Metric::AgeP99S];
const ROW_HEIGHT: f64 = 27.0;
/// The length of an axis, of the longest bar's: the rest is for the figure at its end.
const ROOM_FOR_FIGURES: f64 = 1.45;

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let fixed = &comparison.variants[0];
    let reading = |prefix: &str| {
        let is_read_so = |variant: &&Variant| variant.label.starts_with(prefix);
        Vec::from_iter(chain(
            [fixed],
            comparison.variants.iter().filter(is_read_so),
        ))
    };
    let (offsets, widths) = (reading("offset"), reading("width"));
    let panels = |rows| METRICS.map(|metric| panel(comparison, rows, metric, lang));
    let mut chart = Chart::titled(&title(fixed, widths[widths.len() - 1], lang), lang);
    let (setup, runs) = (words::setup(&fixed.scenario, lang), fixed.runs.len());
    chart.note(&setup);
    chart.note(&say!(
        lang,
        "Each figure is the mean of {runs} runs. A value's age is the time since it was read from the database.",
        "数值为 {runs} 次模拟的平均。数据年龄指数据从数据库读出后经过的时间。"
    ));

    chart.heading(&say!(
        lang,
        "First reading: the offset lies in the range",
        "第一种理解：偏移量落在给定范围内"
    ));
    chart.note(&say!(
        lang,
        "Only the width of a range spreads the keys, so two ranges of one width have much the same peak.",
        "起分散作用的只是范围的宽度，因此宽度相同的两档峰值相差无几。",
    ));
    chart.grid(panels(&offsets), METRICS.len());
    chart.heading(&say!(
        lang,
        "Second reading: the offset starts at 0, and its greatest value lies in the range",
        "第二种理解：偏移量从 0 起，其上限落在给定范围内",
    ));
    chart.grid(panels(&widths), METRICS.len());
    Plate::new("jitter-range", chart, data(comparison))
}

fn mean(variant: &Variant, metric: Metric) -> f64 {
    let stats = variant.outcome.stats(metric);
    stats.map_or(f64::NAN, |stats| stats.mean)
}

fn title(fixed: &Variant, widest: &Variant, lang: Lang) -> String {
    let [high, low] = [fixed, widest].map(|variant| count(mean(variant, Metric::PeakDemand)));
    let [young, old] = [fixed, widest].map(|variant| count(mean(variant, Metric::AgeP99S)));
    let range = words::jitter_of(&widest.scenario, lang);
    say!(
        lang,
        "Jitter costs freshness, not hits: {range} cuts the peak from {high} loads to {low}, and ages the data \
         from {young}\u{a0}s to {old}\u{a0}s",
        "随机偏移的代价是数据变旧，命中率反而略升：{range} 把回源峰值从 {high} 降到 {low}，数据年龄从 {young} 秒升到 {old} 秒",
    )
}

/// One metric for each of `rows`, on the scale of all variants. The first row is the fixed TTL.
fn panel(comparison: &Comparison, rows: &[&Variant], metric: Metric, lang: Lang) -> Panel {
    let means = comparison.variants.iter().map(|it| mean(it, metric));
    let x = PlotAxis::bare(means.fold(0.0, f64::max) * ROOM_FOR_FIGURES);
    let heading = match metric {
        Metric::PeakDemand => say!(lang, "Most loads at once", "同时回源数峰值"),
        Metric::HitRatio => say!(lang, "Hit ratio", "命中率"),
        _ => say!(lang, "Value age, p99 (s)", "数据年龄 P99（秒）"),
    };
    let names = rows[1..]
        .iter()
        .map(|it| words::jitter_of(&it.scenario, lang));
    let y = PlotAxis::named(chain([words::fixed(lang)], names)).reversed();
    let height = ROW_HEIGHT * rows.len() as f64;
    let y = y.labelled(metric == METRICS[0]);
    let mut panel = Panel::new("", x.labelled(false), y, height).noted(heading);
    for (y, variant) in (0..).map(f64::from).zip(rows) {
        let value = mean(variant, metric);
        let color = if y == 0.0 { Color::RED } else { Color::BLUE };
        let text = match metric {
            Metric::HitRatio => format!("{:.2}%", value * 100.0),
            _ => count(value),
        };
        panel.bar(y, 0.3, (0.0, value), color);
        panel.text((value, y), text, Font::LABEL, Align::Left);
    }
    panel
}

fn data(comparison: &Comparison) -> Vec<u8> {
    let mut sheet = Sheet::new(chain(["variant", "metric"], csv::SUMMARY_COLUMNS));
    for variant in &comparison.variants {
        for metric in METRICS {
            let figures = csv::summary_figures(&variant.outcome, metric).map(rounded);
            let labels = [csv::name(&variant.label), metric.name().to_owned()];
            sheet.row(chain(labels, figures));
        }
    }
    sheet.finish()
}

/// The last digits of a mean may differ from one platform's mathematics to another's.
fn rounded(value: Option<f64>) -> String {
    value.map_or_else(String::new, |value| significant(value, 6))
}
