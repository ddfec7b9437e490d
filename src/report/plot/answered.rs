//! Where requests were answered: a bar for each variant, split by layer.

use itertools::{Itertools, izip};

use super::{Series, is_nameless};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Color, Rect, Swatch};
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
    let entries = used.map(|source| (Swatch::Fill(SOURCES[source].1), SOURCES[source].0));
    chart.heading("Where requests were answered");
    chart.legend(&entries.collect_vec());
    for (series, counts) in all.iter().zip(counts) {
        let requests: f64 = counts.iter().sum();
        let parts = izip!(SOURCES, counts)
            .filter(|&(_, count)| count > 0.0)
            .map(|((name, color), count)| (name, color, count / requests));
        let shares = (parts.clone())
            .map(|(name, _, share)| format!("{name}\u{a0}{}", format::percent(share)))
            .join(", ");
        chart.gap();
        if !is_nameless(all) {
            chart.subheading(&series.name);
        }
        chart.note(if shares.is_empty() {
            "no requests"
        } else {
            &shares
        });
        let (canvas, bar) = chart.strip(14.0);
        let mut left = bar.left;
        for (_, color, share) in parts {
            let part = Rect::sized((left, bar.top), bar.width() * share, bar.height());
            canvas.block(part, color);
            left = part.right;
        }
    }
}

fn counts(series: &Series) -> [f64; 6] {
    let [edge, local, cache, database] = std::array::from_fn(|source| {
        let groups = series.run.groups.iter();
        groups.map(|group| group.answered_by[source] as f64).sum()
    });
    let [requests, failed, mut pending] =
        [Metric::Requests, Metric::Failed, Metric::Pending].map(|metric| series.run.figure(metric));
    if pending < FEW_PENDING * requests {
        pending = 0.0;
    }
    [edge, local, cache, database, failed, pending]
}
