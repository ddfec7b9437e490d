//! Where requests were answered: a bar for each variant, split by layer.

use super::{Series, is_nameless};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Color, Key, Rect};
use crate::report::format;

/// The layers as `answered_by` orders them, then the requests that got no value.
const SOURCES: [(&str, Color); 6] = [
    ("edge", Color::SKY),
    ("local", Color::TEAL),
    ("shared cache", Color::BLUE),
    ("database", Color::GOLD),
    ("failed", Color::RED),
    ("pending", Color::GRID),
];

/// Any run ends with a few requests under way. A share below this is not worth a mention.
const FEW_PENDING: f64 = 0.001;

pub(crate) fn answered_by_layer(chart: &mut Chart, all: &[Series]) {
    let counts: Vec<_> = all.iter().map(counts).collect();
    let used =
        (0..SOURCES.len()).filter(|&source| counts.iter().any(|counts| counts[source] > 0.0));
    let keys = used.map(|source| (Key::Fill(SOURCES[source].1), SOURCES[source].0.to_owned()));
    chart.heading("Where requests were answered");
    chart.legend(&keys.collect::<Vec<_>>());
    for (series, counts) in all.iter().zip(counts) {
        let requests: f64 = counts.iter().sum();
        let parts = SOURCES
            .into_iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0.0);
        let parts: Vec<_> = parts
            .map(|(source, count)| (source, count / requests))
            .collect();
        let shares = parts
            .iter()
            .map(|((source, _), share)| format!("{source}\u{a0}{}", format::percent(*share)));
        let shares = match parts.len() {
            0 => "no requests".to_owned(),
            _ => shares.collect::<Vec<_>>().join(", "),
        };
        chart.gap();
        if !is_nameless(all) {
            chart.subheading(&series.name);
        }
        chart.note(&shares);
        let (canvas, bar) = chart.strip(14.0);
        let mut left = bar.left;
        for ((_, color), share) in parts {
            let part = Rect::sized((left, bar.top), bar.width() * share, bar.height());
            canvas.block(part, color);
            left = part.right;
        }
    }
}

fn counts(series: &Series) -> [f64; 6] {
    let answered = |source: usize| {
        series
            .run
            .groups
            .iter()
            .map(|group| group.answered_by[source] as f64)
            .sum()
    };
    let [requests, failed, pending] =
        [Metric::Requests, Metric::Failed, Metric::Pending].map(|metric| series.run.figure(metric));
    let pending = if pending < FEW_PENDING * requests {
        0.0
    } else {
        pending
    };
    [
        answered(0),
        answered(1),
        answered(2),
        answered(3),
        failed,
        pending,
    ]
}
