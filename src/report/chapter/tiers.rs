//! TTLs by heat: nearly all keys are cold, and together they get most of the requests.

use super::{CsvColumn, Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::{Align, Chart, Color, Font, Panel, PlotAxis, Swatch};
use crate::report::format::{count, significant};
use crate::report::lang::{Lang, say};
use crate::report::plot::{Quantity, Series, TimePlot};
use crate::study::{self, Comparison, Tier};

const COLUMNS: [CsvColumn; 3] = [
    ("requests", |row| row.requests),
    ("misses", |row| row.requests - row.hits),
    ("queue_max", |row| row.queue_max),
];

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let tiers = |variant: usize| -> [Tier; 3] {
        let tiers = study::tiers(&comparison.variants[variant].scenario);
        tiers
            .try_into()
            .expect("the rules make hot, warm and cold keys")
    };
    let jitter = jitter(tiers(2)[2], lang);
    let names = [
        say!(lang, "Cold keys not cached", "冷数据不缓存"),
        say!(lang, "Cold keys with a fixed TTL", "冷数据用固定 TTL"),
        say!(
            lang,
            "Cold keys with {jitter} too",
            "冷数据也加 {jitter} 偏移"
        ),
    ];
    let all = words::named(comparison, names);
    let tiers = tiers(0);
    let share = whole_percent(tiers[2].share);
    let capacity = words::capacity(all[0].scenario);
    let most = count(capacity);
    let title = say!(
        lang,
        "Cold keys get {share} of all requests: left uncached, they exceed the {most} queries a second that the \
         database can serve",
        "冷数据共占 {share} 的请求：若不缓存，回源量将超过数据库每秒 {most} 次的上限",
    );
    let mut chart = Chart::titled(&title, lang);
    chart.note(&words::setup(all[0].scenario, lang));
    chart.grid([shares(tiers, lang)], 1);

    let mut misses = TimePlot::new(&chart, &all, Quantity::Misses, 220.0).panel(0..all.len());
    let limit = say!(lang, "database limit {most}", "数据库上限 {most}");
    misses.limit(capacity, limit);
    explain_the_rise(&mut misses, &all[0], tiers[1], lang);
    chart.heading(&say!(
        lang,
        "Three choices for the cold keys",
        "冷数据的三种处理方式"
    ));
    let entry = |series: &Series| (Swatch::Line(series.pen), outcome(series, lang));
    chart.legend(&all.each_ref().map(entry));
    chart.grid([misses], 1);
    Plate::new("tiers", chart, timeline_csv(comparison, .., &COLUMNS))
}

/// Misses rise once the `warm` keys begin to expire, since nothing gets through the queue in time.
fn explain_the_rise(panel: &mut Panel, uncached: &Series, warm: Tier, lang: Lang) {
    let policy = words::policy(uncached.scenario);
    let all_expired = warm.lifetime.map(|lifetime| policy.jittered(lifetime, 1.0));
    let mut steps = Quantity::Misses.values(uncached);
    if let Some((at, _, misses)) = steps.find(|(at, ..)| Some(at.since_start()) >= all_expired) {
        let text = say!(
            lang,
            "warm and hot keys expire, and queue behind the cold",
            "温、热数据过期后，回源也堵在队列里"
        );
        panel.callout((at.seconds(), misses), text, uncached.pen.color);
    }
}

fn whole_percent(share: f64) -> String {
    significant(share * 100.0, 2) + "%"
}

fn jitter(tier: Tier, lang: Lang) -> String {
    tier.lifetime
        .map_or_else(String::new, |lifetime| words::jitter(lifetime.jitter, lang))
}

/// The variant's name, and what became of the pool.
fn outcome(series: &Series, lang: Lang) -> String {
    let (name, waiting) = (&series.name, words::measured(series, Metric::PeakQueue));
    let end = lang.span(series.run.ended.since_start());
    match series.run.evidence.pool.worst {
        None => say!(lang, "{name}: no load waits", "{name}：无需排队"),
        Some((stretch, _)) if stretch.to >= series.run.ended => say!(
            lang,
            "{name}: the queue never drains, and holds {waiting} loads after {end}",
            "{name}：队列持续增长，{end}后积压 {waiting} 个请求",
        ),
        Some(_) => say!(
            lang,
            "{name}: they expire together, and {waiting} loads wait",
            "{name}：集中过期，{waiting} 个请求排队"
        ),
    }
}

/// A bar for each tier's share of the requests.
fn shares([hot, warm, cold]: [Tier; 3], lang: Lang) -> Panel {
    let [high, low] = [hot, warm].map(|tier| count(tier.rate_above.unwrap_or(0.0)));
    let names = [
        say!(
            lang,
            "Hot: over {high} requests/s",
            "热数据：每秒 {high} 次以上"
        ),
        say!(
            lang,
            "Warm: {low}–{high} requests/s",
            "温数据：每秒 {low}–{high} 次"
        ),
        say!(
            lang,
            "Cold: under {low} requests/s",
            "冷数据：每秒不足 {low} 次"
        ),
    ];
    let heading = say!(
        lang,
        "Share of all requests, by the heat of the key",
        "各热度的 key 占全部请求的比例"
    );
    let x = PlotAxis::bare(1.0).labelled(false);
    let mut panel = Panel::new(heading, x, PlotAxis::named(names).reversed(), 84.0);
    for (y, tier) in (0..).map(f64::from).zip([hot, warm, cold]) {
        let (share, keys) = (whole_percent(tier.share), count(tier.keys.into()));
        let jitter = jitter(tier, lang);
        let text = match tier.lifetime {
            Some(_) => say!(
                lang,
                "{share}: {keys} keys, with a jitter of {jitter}",
                "{share}：{keys} 个 key，偏移 {jitter}"
            ),
            None => say!(lang, "{share}: {keys} keys", "{share}：{keys} 个 key"),
        };
        let color = if tier.rate_above.is_some() {
            Color::RULE.tint(0.6)
        } else {
            Color::MUTED
        };
        panel.bar(y, 0.32, (0.0, tier.share), color);
        panel.text((tier.share, y), text, Font::LABEL, Align::Left);
    }
    panel
}
