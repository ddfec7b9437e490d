//! When a batch's keys expire, under each of the ranges that the chapter gives.

use super::{Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::{Axis, Chart, Measure, Panel, Pen};
use crate::report::format::count;
use crate::report::lang::{Lang, say};
use crate::report::plot::{Quantity, Series};
use crate::study::{Comparison, ExpiryWave};
use crate::time::Span;

/// Seconds shown before the first expiry and after the last.
const MARGIN: f64 = 60.0;

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let jitter = |index: usize| {
        words::jitter(
            words::policy(&comparison.variants[index].scenario).jitter,
            lang,
        )
    };
    let [example, recommended, sample] = [1, 2, 3].map(jitter);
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
    let waves = comparison
        .variants
        .iter()
        .map(|variant| variant.expiry_wave());
    let waves: Vec<_> = waves
        .collect::<Option<_>>()
        .expect("every batch expires within its run");
    let from = waves
        .iter()
        .map(|wave| wave.from.seconds())
        .fold(f64::INFINITY, f64::min)
        - MARGIN;
    let to = waves
        .iter()
        .map(|wave| wave.to.seconds())
        .fold(0.0, f64::max)
        + MARGIN;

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
    let lanes = all
        .iter()
        .zip(waves)
        .enumerate()
        .map(|(index, (series, wave))| {
            let mut time = Axis::linear(Measure::Count, from, to);
            if index + 1 == all.len() {
                time = time.titled(say!(
                    lang,
                    "seconds since the keys were written",
                    "写入后经过的时间（秒）"
                ));
            }
            let mut panel = Panel::new(&series.name, time, Axis::log(highest), 100.0);
            plot(&mut panel, series, wave, lang);
            panel
        });
    chart.grid(&lanes.collect::<Vec<_>>(), 1);
    Plate::new(
        "expiries",
        chart,
        timeline_csv(comparison, from..to, &[("expiries", |row| row.expiries)]),
    )
}

fn plot(panel: &mut Panel, series: &Series, wave: ExpiryWave, lang: Lang) {
    let steps = Quantity::Expiries
        .values(series)
        .filter(|(start, ..)| (wave.from..wave.to).contains(start));
    let rates = steps.map(|(start, _, rate)| (start.seconds(), rate));
    let (from, to) = (wave.from.seconds(), wave.to.seconds());
    let is_instant = wave.to - wave.from <= Span::SECOND;
    let outline: Vec<_> = [(from, 0.0)]
        .into_iter()
        .chain(rates)
        .chain([(to, 0.0)])
        .collect();
    let color = series.pen.color;
    let peak = series.run.figure(Metric::PeakExpiriesPerS);
    let (first, last, most) = (count(from), count(to), count(peak));
    panel.area(&outline, color.tint(0.45));
    panel.line(
        outline,
        Pen::solid(color, if is_instant { 3.0 } else { 1.2 }),
    );
    if is_instant {
        let most = words::how_many(peak, lang);
        panel.callout(
            (to, peak),
            say!(
                lang,
                "all {most} at {first} s",
                "{most}个全部在第 {first} 秒过期"
            ),
            color,
        );
    } else {
        let text = say!(
            lang,
            "{first}–{last} s, at most {most} a second",
            "{first}–{last} 秒，每秒最多 {most} 个"
        );
        panel.caption((f64::midpoint(from, to), peak), text, color);
    }
}
