//! Shapes in pixels, and their way through plotters into SVG.

use maud::html;
use plotters::prelude::{DrawingBackend, RGBColor, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color as _, FontDesc, FontFamily, FontStyle};

use super::text::FAMILIES;
use super::{Color, Font, Pen, Point, Rect};
use crate::report::format::printable;

/// plotters takes whole coordinates only, so it draws this much larger and the view box scales back.
const UNITS_PER_PIXEL: f64 = 10.0;

/// plotters divides every font size by this.
const FONT_SHRINKAGE: f64 = 1.24;

/// Which part of a text lies at its position. Its middle always does, vertically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

enum Shape {
    Line(Vec<Point>, Pen),
    Polygon(Vec<Point>, Color),
    Block(Rect, Color),
    Disc(Point, f64, Color),
    Text(Point, String, Font, Align),
}

/// Shapes, each above those before it.
#[derive(Default)]
pub(crate) struct Canvas {
    shapes: Vec<Shape>,
}

impl Canvas {
    pub fn line(&mut self, points: impl Into<Vec<Point>>, pen: Pen) {
        self.shapes.push(Shape::Line(points.into(), pen));
    }

    pub fn polygon(&mut self, corners: impl Into<Vec<Point>>, fill: Color) {
        self.shapes.push(Shape::Polygon(corners.into(), fill));
    }

    pub fn block(&mut self, rect: Rect, fill: Color) {
        self.shapes.push(Shape::Block(rect, fill));
    }

    pub fn outline(&mut self, rect: Rect, pen: Pen) {
        let Rect {
            left,
            top,
            right,
            bottom,
        } = rect;
        let corners = [
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
            (left, top),
        ];
        self.line(corners, pen);
    }

    /// A data point, solid or hollow.
    pub fn dot(&mut self, centre: Point, color: Color, solid: bool) {
        self.shapes.push(Shape::Disc(centre, 4.0, color));
        if !solid {
            self.shapes.push(Shape::Disc(centre, 2.5, Color::PAPER));
        }
    }

    pub(super) fn pin(&mut self, centre: Point, color: Color) {
        self.shapes.push(Shape::Disc(centre, 2.8, color));
    }

    pub fn text(&mut self, at: Point, text: &str, font: Font, align: Align) {
        self.shapes
            .push(Shape::Text(at, printable(text), font, align));
    }

    /// Puts all of `other` on top.
    pub(super) fn append(&mut self, other: Canvas) {
        self.shapes.extend(other.shapes);
    }

    /// An `<svg>` element, fit both for a file of its own and for a page.
    pub(super) fn to_svg(&self, (width, height): Point, title: &str, lang: &str) -> String {
        let (right, bottom) = units((width, height));
        let title = html! { title { (printable(title)) } }.into_string();
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {right} {bottom}\" role=\"img\" xml:lang=\"{lang}\" \
             font-family=\"{FAMILIES}\" stroke-linejoin=\"round\">\n{title}\n"
        );
        write_shapes(
            &mut svg,
            &[Shape::Block(
                Rect::sized((0.0, 0.0), width, height),
                Color::PAPER,
            )],
        );
        for alike in self.shapes.chunk_by(|a, b| a.dashes() == b.dashes()) {
            write_shapes(&mut svg, alike);
        }
        svg + "</svg>\n"
    }
}

/// Appends shapes that have the same dashes. plotters cannot set dashes or the document's own
/// attributes, so its `<svg>` tags give way to a group's.
fn write_shapes(svg: &mut String, shapes: &[Shape]) {
    let mut document = String::new();
    let mut backend = SVGBackend::with_string(&mut document, (0, 0));
    for shape in shapes {
        shape.draw(&mut backend);
    }
    drop(backend);
    let elements = document.split_once('\n').map_or("", |(_, rest)| rest);
    let elements = elements.trim_end_matches("</svg>\n");
    match shapes[0].dashes() {
        [] => svg.push_str(elements),
        dashes => {
            let lengths: Vec<_> = dashes
                .iter()
                .map(|&length| unit(length).to_string())
                .collect();
            svg.extend([
                "<g stroke-dasharray=\"",
                &lengths.join(" "),
                "\">\n",
                elements,
                "</g>\n",
            ]);
        }
    }
}

impl Shape {
    fn dashes(&self) -> &'static [f64] {
        match self {
            Shape::Line(_, pen) => pen.dashes,
            _ => &[],
        }
    }

    fn draw(&self, backend: &mut SVGBackend<'_>) {
        let drawn = match self {
            Shape::Line(points, pen) => {
                let style = rgb(pen.color).stroke_width(unit(pen.width).unsigned_abs());
                backend.draw_path(corners(points), &style)
            }
            Shape::Polygon(points, fill) => backend.fill_polygon(corners(points), &rgb(*fill)),
            Shape::Block(rect, fill) => {
                let (from, to) = (
                    units((rect.left, rect.top)),
                    units((rect.right, rect.bottom)),
                );
                backend.draw_rect(from, to, &rgb(*fill), true)
            }
            Shape::Disc(centre, radius, fill) => backend.draw_circle(
                units(*centre),
                unit(*radius).unsigned_abs(),
                &rgb(*fill),
                true,
            ),
            Shape::Text(at, text, font, align) => {
                let size = font.size * UNITS_PER_PIXEL * FONT_SHRINKAGE;
                let weight = if font.bold {
                    FontStyle::Bold
                } else {
                    FontStyle::Normal
                };
                let side = match align {
                    Align::Left => HPos::Left,
                    Align::Centre => HPos::Center,
                    Align::Right => HPos::Right,
                };
                let style = FontDesc::new(FontFamily::Name("inherit"), size, weight)
                    .color(&rgb(font.color))
                    .pos(Pos::new(side, VPos::Top));
                // plotters would centre lower-case letters, but capitals and digits look right.
                let top = at.1 - 0.41 * font.size;
                backend.draw_text(text, &style, units((at.0, top)))
            }
        };
        drawn.expect("writing to a string cannot fail");
    }
}

/// The points in plotters' units, without those in the middle of a level stretch.
fn corners(points: &[Point]) -> Vec<(i32, i32)> {
    let mut corners: Vec<(i32, i32)> = Vec::with_capacity(points.len());
    for point in points.iter().copied().map(units) {
        if let [.., before, last] = corners[..]
            && (before.1, last.1) == (point.1, point.1)
            && (before.0 <= last.0) == (last.0 <= point.0)
        {
            corners.pop();
        }
        corners.push(point);
    }
    corners
}

fn unit(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL + 0.5) as i32
}

fn units((x, y): Point) -> (i32, i32) {
    (unit(x), unit(y))
}

fn rgb(Color([red, green, blue]): Color) -> RGBColor {
    RGBColor(red, green, blue)
}
