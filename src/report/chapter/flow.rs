//! The architecture diagram, with the rates of each variant's worst second on its arrows.

use itertools::{chain, izip};

use super::{CsvColumn, Plate, rows_csv, words};
use crate::metrics::TimelineRow;
use crate::report::chart::{Align, Canvas, Chart, Color, Font, Pen, Rect};
use crate::report::format::count;
use crate::report::lang::{Lang, say};
use crate::report::plot::Series;
use crate::study::Comparison;
use crate::time::Instant;

const COLUMN_GAP: f64 = 36.0;
const HEADING_HEIGHT: f64 = 50.0;
const ARROW_LENGTH: f64 = 58.0;
/// The shaft of the arrow that carries every request.
const WIDEST_ARROW: f64 = 34.0;
/// Of clients, cache, pool and database.
const BOX_HEIGHTS: [f64; 4] = [36.0, 56.0, 112.0, 56.0];

const COLUMNS: [CsvColumn; 7] = [
    ("requests", |row| row.requests),
    ("hits", |row| row.hits),
    ("misses", |row| row.requests - row.hits),
    ("expiries", |row| row.expiries),
    ("db_queries", TimelineRow::db_queries),
    ("connections_max", |row| row.connections_max),
    ("queue_max", |row| row.queue_max),
];

/// One variant's half of the diagram.
struct Half<'a> {
    series: &'a Series<'a>,
    at: Instant,
    row: TimelineRow,
    lang: Lang,
}

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let jitter = words::jitter_of(&comparison.variants[1].scenario, lang);
    let random = say!(lang, "Random TTL, {jitter}", "随机 TTL：{jitter}");
    let all = words::named(comparison, [words::fixed(lang), random]);
    let halves = [0, 1].map(|index| {
        let (at, row) = comparison.variants[index].worst_row();
        Half {
            series: &all[index],
            at,
            row,
            lang,
        }
    });
    let [fixed, random] = halves.each_ref().map(Half::summary);
    let title = say!(
        lang,
        "The worst second: a fixed TTL has {fixed}; a random TTL has {random}",
        "压力最大的一秒：固定 TTL 下 {fixed}；随机 TTL 下 {random}",
    );
    let mut chart = Chart::titled(&title, lang);
    let setup = words::setup(all[0].scenario, lang);
    chart.note(&say!(
        lang,
        "{setup} The worst second is the one with the most misses. An arrow's width is its rate.",
        "{setup}图中为各自回源最多的那一秒，箭头的宽度与流量成正比。"
    ));

    chart.gap();
    let (canvas, area) =
        chart.strip(HEADING_HEIGHT + BOX_HEIGHTS.iter().sum::<f64>() + 3.0 * ARROW_LENGTH);
    let width = (area.width() - COLUMN_GAP) / 2.0;
    let loads = halves
        .iter()
        .map(|half| half.row.queue_max as f64)
        .fold(words::pool_size(all[0].scenario), f64::max);
    for (half, left) in halves.iter().zip([area.left, area.right - width]) {
        let area = Rect::sized((left, area.top), width, area.height());
        half.draw(canvas, area, loads);
    }
    let rows = izip!(&comparison.variants, &halves)
        .map(|(variant, half)| (variant.label.as_str(), half.at, &half.row));
    Plate::new("flow", chart, rows_csv(rows, &COLUMNS))
}

impl Half<'_> {
    fn misses(&self) -> u64 {
        self.row.requests - self.row.hits
    }

    fn summary(&self) -> String {
        let [misses, waiting] = [self.misses(), self.row.queue_max].map(|it| count(it as f64));
        match self.row.queue_max {
            0 => say!(
                self.lang,
                "{misses} misses and none waiting",
                "{misses} 个请求回源，无需排队"
            ),
            _ => say!(
                self.lang,
                "{misses} misses and up to {waiting} loads waiting",
                "{misses} 个请求回源，最多 {waiting} 个排队"
            ),
        }
    }

    /// `loads` is what the full length of the pool's gauges stands for.
    fn draw(&self, canvas: &mut Canvas, area: Rect, loads: f64) {
        let (lang, middle) = (self.lang, area.centre().0);
        let at = lang.moment(self.at);
        let Series { name, pen, .. } = self.series;
        let mut heading = Font::TITLE.colored(pen.color.legible());
        heading.size = 16.0;
        canvas.text((middle, area.top + 12.0), name, heading, Align::Center);
        let when = say!(lang, "the second from {at}", "{at}起的一秒");
        canvas.text((middle, area.top + 34.0), &when, Font::NOTE, Align::Center);

        let mut top = area.top + HEADING_HEIGHT;
        let boxes = BOX_HEIGHTS.map(|height| {
            let part = Rect::sized((area.left, top), area.width(), height);
            top = part.bottom + ARROW_LENGTH;
            part
        });
        self.parts(canvas, boxes, loads);
        self.arrows(canvas, boxes);
    }

    fn parts(&self, canvas: &mut Canvas, [clients, cache, pool, database]: [Rect; 4], loads: f64) {
        let (lang, scenario) = (self.lang, self.series.scenario);
        let expired = count(self.row.expiries as f64);
        let query = words::query_time(scenario, lang);
        let capacity = count(words::capacity(scenario));
        part(canvas, clients, &say!(lang, "Clients", "客户端"), None);
        let expiries = say!(lang, "{expired} keys expire", "{expired} 个 key 过期");
        part(canvas, cache, &say!(lang, "Cache", "缓存"), Some(&expiries));
        let limit = say!(
            lang,
            "{query} a query, so at most {capacity} a second",
            "单次查询 {query}，每秒最多 {capacity} 次"
        );
        let name = say!(lang, "Database", "数据库");
        part(canvas, database, &name, Some(&limit));
        part(canvas, pool, &say!(lang, "Connection pool", "连接池"), None);

        let size = words::pool_size(scenario);
        let (busy, waiting) = (self.row.connections_max as f64, self.row.queue_max as f64);
        let [most, of, queued] = [busy, size, waiting].map(count);
        let queue = say!(
            lang,
            "up to {queued} loads waiting",
            "最多 {queued} 个回源请求排队"
        );
        let in_use = say!(
            lang,
            "up to {most} of {of} connections in use",
            "最多占用 {most} 个连接（上限 {of}）"
        );
        let (left, length) = (pool.left + 14.0, pool.width() - 28.0);
        for (top, level, room, mut text) in [
            (pool.top + 40.0, waiting, 0.0, queue),
            (pool.top + 78.0, busy, size, in_use),
        ] {
            let bar = |count: f64| Rect::sized((left, top + 11.0), length * count / loads, 12.0);
            if level == 0.0 {
                text = say!(lang, "no load waits", "无需排队");
            }
            canvas.text((left, top), &text, Font::LABEL, Align::Left);
            canvas.block(bar(room), Color::RULE.tint(0.5));
            canvas.block(bar(level), self.series.pen.color);
        }
    }

    fn arrows(&self, canvas: &mut Canvas, [clients, cache, pool, _]: [Rect; 4]) {
        let (lang, row) = (self.lang, self.row);
        let down = |part: Rect| (part.bottom + 3.0, part.bottom + ARROW_LENGTH - 3.0);
        let up = |part: Rect| (down(part).1, down(part).0);
        let (x, color) = (clients.left + 56.0, self.series.pen.color);
        let requests = say!(lang, "requests/s", "次请求/秒");
        let hits = say!(lang, "hits/s", "次命中/秒");
        let misses = say!(lang, "misses/s", "次回源/秒");
        let queries = say!(lang, "queries/s", "次查询/秒");
        for (x, (from, to), rate, unit, color) in [
            (x, down(clients), row.requests, requests, Color::RULE),
            (x + 165.0, up(clients), row.hits, hits, Color::RULE),
            (x, down(cache), self.misses(), misses, color),
            (x, down(pool), row.db_queries(), queries, color),
        ] {
            let shaft = WIDEST_ARROW * rate as f64 / row.requests as f64;
            draw_arrow(canvas, x, (from, to), shaft, color);
            let (left, middle) = (x + WIDEST_ARROW / 2.0 + 14.0, f64::midpoint(from, to));
            let rate = count(rate as f64);
            canvas.text((left, middle - 10.0), &rate, Font::HEADING, Align::Left);
            canvas.text((left, middle + 10.0), &unit, Font::NOTE, Align::Left);
        }
    }
}

/// A box with its name, and a line beneath it.
fn part(canvas: &mut Canvas, area: Rect, name: &str, detail: Option<&str>) {
    canvas.block(area, Color::WASH);
    canvas.outline(area, Pen::solid(Color::RULE, 1.0));
    let x = area.centre().0;
    canvas.text((x, area.top + 18.0), name, Font::HEADING, Align::Center);
    if let Some(detail) = detail {
        canvas.text((x, area.top + 39.0), detail, Font::LABEL, Align::Center);
    }
}

/// An upright arrow, `from` one height `to` another.
fn draw_arrow(canvas: &mut Canvas, x: f64, (from, to): (f64, f64), shaft: f64, color: Color) {
    let (half, barb) = (shaft / 2.0, shaft / 2.0 + 7.0);
    let neck = to - 16.0_f64.copysign(to - from);
    let side = |sign: f64| {
        [
            (x + sign * half, from),
            (x + sign * half, neck),
            (x + sign * barb, neck),
        ]
    };
    let corners = chain!(side(-1.0), [(x, to)], side(1.0).into_iter().rev());
    canvas.polygon(corners, color);
}
