//! The headline figure: connections over time under fixed, random and dynamic TTL.

use itertools::Itertools;

use super::{POOL_COLUMNS, Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::Chart;
use crate::report::format::percent;
use crate::report::lang::{Lang, say};
use crate::report::plot::{self, Series};
use crate::study::Comparison;

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let names = [
        words::fixed(lang),
        words::random(lang),
        say!(lang, "Dynamic TTL", "动态 TTL"),
    ];
    let all = words::named(comparison, names);
    let [fixed, random, dynamic] = &all;
    let mut chart = Chart::titled(&title(fixed, random, dynamic, lang), lang);
    chart.note(&words::setup(fixed.scenario, lang));
    chart.note(&strategies(random, dynamic, lang));
    plot::over_time(&mut chart, &all, &plot::POOL);
    plot::close_ups(&mut chart, &all);
    let csv = timeline_csv(comparison, .., &POOL_COLUMNS);
    Plate::new("connections", chart, csv)
}

fn title(fixed: &Series, random: &Series, dynamic: &Series, lang: Lang) -> String {
    let waiting = words::measured(fixed, Metric::PeakQueue);
    let [random, dynamic] =
        [random, dynamic].map(|series| words::measured(series, Metric::PeakConnections));
    say!(
        lang,
        "A fixed TTL fills the pool and leaves {waiting} loads waiting; a random TTL peaks at {random} connections, \
         a dynamic one at {dynamic}",
        "固定 TTL 打满连接池，{waiting} 个回源请求排队；随机 TTL 最多占用 {random} 个连接，动态 TTL 为 {dynamic} 个",
    )
}

fn strategies(random: &Series, dynamic: &Series, lang: Lang) -> String {
    let random = words::jitter_of(random.scenario, lang);
    let rules = words::policy(dynamic.scenario).rules.iter();
    let mut rules = rules.filter_map(|rule| {
        let jitter = words::jitter(rule.jitter?, lang);
        Some(match rule.load_below.map(percent) {
            Some(load) => say!(
                lang,
                "{jitter} below {load} pool load",
                "低于 {load} 时 {jitter}"
            ),
            None => say!(lang, "else {jitter}", "否则 {jitter}"),
        })
    });
    let rules = rules.join(&say!(lang, ", ", "，"));
    say!(
        lang,
        "Random: {random}. Dynamic: {rules}. The pool is idle during the batch write, so the first wave gets the \
         least jitter.",
        "随机 TTL 的偏移为 {random}；动态 TTL 看连接池负载：{rules}。批量写入时连接池空闲，所以第一波只得到最小的偏移。",
    )
}
