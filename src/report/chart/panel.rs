//! One plot: two axes, and marks in their units.

use super::axis::Tick;
use super::label::{Placer, Target};
use super::{Align, Axis, Canvas, Color, Font, Pen, Point, Rect};

enum Mark {
    Line(Vec<Point>, Pen),
    Dot(Point, Color, bool),
    Text(Point, String, Font, Align),
}

/// Values beyond an axis are drawn at its end, so infinity means the edge. NaN is a missing value.
pub(crate) struct Panel {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) height: f64,
    pub(super) heading: String,
    pub(super) note: String,
    shades: Vec<(f64, f64, Color)>,
    fills: Vec<(Vec<Point>, Color)>,
    marks: Vec<Mark>,
    labels: Vec<(Target, String, Font)>,
}

impl Panel {
    /// `height` is that of the plot alone, in pixels.
    pub fn new(heading: impl Into<String>, x: Axis, y: Axis, height: f64) -> Self {
        let (note, shades, fills, marks, labels) = Default::default();
        let heading = heading.into();
        Self {
            x,
            y,
            height,
            heading,
            note,
            shades,
            fills,
            marks,
            labels,
        }
    }

    /// Adds smaller text under the heading.
    pub fn noted(self, note: impl Into<String>) -> Self {
        let note = note.into();
        Self { note, ..self }
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, pen: Pen) {
        self.marks.push(Mark::Line(points.into(), pen));
    }

    /// A limit over the whole width, with its name.
    pub fn limit(&mut self, level: f64, name: impl Into<String>) {
        self.line(
            [(f64::NEG_INFINITY, level), (f64::INFINITY, level)],
            Pen::LIMIT,
        );
        self.name_level(level, name);
    }

    pub fn name_level(&mut self, level: f64, name: impl Into<String>) {
        self.labels
            .push((Target::Level((0.0, level)), name.into(), Font::LABEL));
    }

    /// Fills a polygon. Fills lie beneath all other marks.
    pub fn fill(&mut self, corners: Vec<Point>, color: Color) {
        self.fills.push((corners, color));
    }

    /// Fills from a line down to the bottom.
    pub fn area(&mut self, line: &[Point], color: Color) {
        if let (Some(first), Some(last)) = (line.first(), line.last()) {
            let feet = [(last.0, f64::NEG_INFINITY), (first.0, f64::NEG_INFINITY)];
            self.fill([line, &feet].concat(), color);
        }
    }

    /// Fills the rectangle between two opposite corners.
    pub fn block(&mut self, a: Point, b: Point, color: Color) {
        self.fill(vec![a, (b.0, a.1), b, (a.0, b.1)], color);
    }

    /// Colours the background between two values of x.
    pub fn shade(&mut self, from: f64, to: f64, color: Color) {
        self.shades.push((from, to, color));
    }

    pub fn dot(&mut self, at: Point, color: Color, solid: bool) {
        self.marks.push(Mark::Dot(at, color, solid));
    }

    /// Text at a place known to be free. Unless centred, it starts a little way off.
    pub fn text(&mut self, at: Point, text: impl Into<String>, font: Font, align: Align) {
        self.marks.push(Mark::Text(at, text.into(), font, align));
    }

    /// Names a point, from wherever there is room near it.
    pub fn callout(&mut self, at: Point, text: impl Into<String>, color: Color) {
        self.labels
            .push((Target::Point(at), text.into(), Font::callout(color)));
    }

    /// Names something wide, from above the middle of its top.
    pub fn caption(&mut self, top: Point, text: impl Into<String>, color: Color) {
        self.labels
            .push((Target::Top(top), text.into(), Font::callout(color)));
    }

    /// Draws all that lies within the plot.
    pub(super) fn draw(&self, canvas: &mut Canvas, plot: Rect, grid: &[Tick]) {
        let across = |y| [(plot.left, y), (plot.right, y)];
        for &(from, to, color) in &self.shades {
            let (from, to) = ((from, f64::NEG_INFINITY), (to, f64::INFINITY));
            canvas.block(
                Rect::between(self.pixel(plot, from), self.pixel(plot, to)),
                color,
            );
        }
        for tick in grid {
            canvas.line(
                across(plot.bottom - tick.offset),
                Pen::solid(Color::GRID, 1.0),
            );
        }
        for (corners, color) in &self.fills {
            let known = corners.iter().filter(|point| is_known(point));
            canvas.polygon(
                known
                    .map(|&point| self.pixel(plot, point))
                    .collect::<Vec<_>>(),
                *color,
            );
        }
        canvas.line(across(plot.bottom), Pen::solid(Color::RULE, 1.0));
        let targets = self
            .labels
            .iter()
            .map(|(target, ..)| target.moved(|point| self.pixel(plot, point)));
        let mut placer = Placer::new(plot, targets.clone());
        for mark in &self.marks {
            self.draw_mark(canvas, plot, mark, &mut placer);
        }
        for (target, (_, text, font)) in targets.zip(&self.labels) {
            placer.place(canvas, target, text, *font);
        }
    }

    fn draw_mark(&self, canvas: &mut Canvas, plot: Rect, mark: &Mark, placer: &mut Placer) {
        match mark {
            Mark::Line(points, pen) => {
                for stretch in points.split(|point| !is_known(point)) {
                    let mut line: Vec<_> = stretch
                        .iter()
                        .map(|&point| self.pixel(plot, point))
                        .collect();
                    match line[..] {
                        [] => continue,
                        // A line of one point would not show.
                        [(x, y)] => line = vec![(x - 1.5, y), (x + 1.5, y)],
                        _ => {}
                    }
                    placer.avoid(&line);
                    canvas.line(line, *pen);
                }
            }
            Mark::Dot(at, color, solid) if is_known(at) => {
                let (x, y) = self.pixel(plot, *at);
                placer.avoid(&[(x - 4.0, y - 4.0), (x + 4.0, y + 4.0)]);
                canvas.dot((x, y), *color, *solid);
            }
            Mark::Dot(..) => {}
            Mark::Text(at, text, font, align) => {
                let (x, y) = self.pixel(plot, *at);
                let x = match align {
                    Align::Left => x + 7.0,
                    Align::Centre => x,
                    Align::Right => x - 7.0,
                };
                canvas.text((x, y), text, *font, *align);
            }
        }
    }

    fn pixel(&self, plot: Rect, (x, y): Point) -> Point {
        (
            plot.left + self.x.share(x) * plot.width(),
            plot.bottom - self.y.share(y) * plot.height(),
        )
    }
}

fn is_known(point: &Point) -> bool {
    !point.0.is_nan() && !point.1.is_nan()
}
