//! When a batch's keys expire, under each of the ranges that the chapter gives.

use itertools::chain;

use super::{Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Measure, Panel, Pen, PlotAxis, extent};
use crate::report::format::count;
use crate::report::lang::{Lang, say};
use crate::report::plot::{Quantity, Series};
use crate::study::{Comparison, ExpiryWave, Variant};
use crate::time::{Instant, Span};

/// Seconds shown before the first expiry and after the last.
const MARGIN: f64 = 60.0;

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let [example, recommended, sample] =
        [1, 2, 3].map(|index| words::jitter_of(&comparison.variants[index].scenario, lang));
    let all = words::named(
        comparison,
        [
            words::fixed(lang),
            say!(lang, "Random TTL, {example}", "随机 TTL：{example}"),
            say!(
                lang,
                "Random TTL, {recommended} (the recommended range)",
                "随机 TTL：{recommended}（推荐范围）"
            ),
            say!(
                lang,
                "Random TTL, {sample} (the sample code)",
                "随机 TTL：{sample}（示例代码）"
            ),
        ],
    );
    let wave = |it: &Variant| {
        it.expiry_wave()
            .expect("every batch expires within its run")
    };
    let waves: Vec<_> = comparison.variants.iter().map(wave).collect();
    let ends = waves.iter().flat_map(|wave| [wave.from, wave.to]);
    let (first, last) = extent(ends.map(Instant::seconds));
    let (from, to) = (first - MARGIN, last + MARGIN);

    let highest = all[0].run.figure(Metric::PeakExpiriesPerS);
    let together = words::how_many(highest, lang);
    let spread = words::measured(&all[1], Metric::PeakExpiriesPerS);
    let example = example.trim_start_matches('+');
    let title = say!(
        lang,
        "With a fixed TTL, {together} keys expire in the same second; with {example} of jitter, at most {spread} do",
        "固定 TTL 让 {together}个 key 在同一秒过期；加上 {example}的随机偏移后，每秒最多 {spread} 个",
    );
    let mut chart = Chart::titled(&title, lang);
    chart.note(&words::setup(all[0].scenario, lang));
    chart.note(&say!(
        lang,
        "Height: keys expiring per second, on a logarithmic scale.",
        "纵轴为每秒过期的 key 数（对数刻度）。"
    ));
    let lanes = all.iter().enumerate().map(|(index, series)| {
        let mut time = PlotAxis::linear(Measure::Count, from, to);
        if index + 1 == all.len() {
            time = time.titled(say!(
                lang,
                "seconds since the keys were written",
                "写入后经过的时间（秒）"
            ));
        }
        let mut panel = Panel::new(&series.name, time, PlotAxis::log(highest), 100.0);
        plot(&mut panel, series, waves[index], lang);
        panel
    });
    chart.grid(lanes, 1);
    let csv = timeline_csv(comparison, from..to, &[("expiries", |row| row.expiries)]);
    Plate::new("expiries", chart, csv)
}

fn plot(panel: &mut Panel, series: &Series, wave: ExpiryWave, lang: Lang) {
    let steps = Quantity::Expiries
        .values(series)
        .filter(|(start, ..)| (wave.from..wave.to).contains(start));
    let rates = steps.map(|(start, _, rate)| (start.seconds(), rate));
    let (from, to) = (wave.from.seconds(), wave.to.seconds());
    let is_instant = wave.to - wave.from <= Span::SECOND;
    let outline: Vec<_> = chain!([(from, 0.0)], rates, [(to, 0.0)]).collect();
    let color = series.pen.color;
    let peak = series.run.figure(Metric::PeakExpiriesPerS);
    let (first, last, most) = (count(from), count(to), count(peak));
    panel.area(&outline, color.tint(0.45));
    let width = if is_instant { 3.0 } else { 1.2 };
    panel.line(outline, Pen::solid(color, width));
    if is_instant {
        let most = words::how_many(peak, lang);
        let text = say!(
            lang,
            "all {most} at {first} s",
            "{most}个全部在第 {first} 秒过期"
        );
        panel.callout((to, peak), text, color);
    } else {
        let text = say!(
            lang,
            "{first}–{last} s, at most {most} a second",
            "{first}–{last} 秒，每秒最多 {most} 个"
        );
        panel.caption((f64::midpoint(from, to), peak), text, color);
    }
}
