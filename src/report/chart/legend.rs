//! Legends, which take lines of their own and so cover no data.

use super::{Align, Canvas, Color, Coords, Font, Pen, Rect};

const SAMPLE_WIDTH: f64 = 24.0;
const SAMPLE_GAP: f64 = 6.0;
const ENTRY_GAP: f64 = 14.0;

/// The sample in front of a legend's entry.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Swatch {
    Line(Pen),
    Fill(Color),
    Dot { solid: bool },
}

impl Swatch {
    fn draw(self, canvas: &mut Canvas, (left, y): Coords) {
        let centre = (left + SAMPLE_WIDTH / 2.0, y);
        match self {
            Swatch::Line(pen) => {
                let ends = [(left, y), (left + SAMPLE_WIDTH, y)];
                canvas.line(ends, pen.with_width(pen.width * 1.4));
            }
            Swatch::Fill(color) => canvas.block(Rect::around(centre, SAMPLE_WIDTH, 12.0), color),
            Swatch::Dot { solid } => canvas.dot((centre.0 + 6.0, y), Color::INK, solid),
        }
    }
}

/// Draws the entries in rows of `width` from the top left `corner`, and returns their height.
pub(super) fn draw(
    canvas: &mut Canvas,
    entries: &[(Swatch, impl AsRef<str>)],
    corner: Coords,
    width: f64,
) -> f64 {
    let font = Font::BODY;
    let indent = SAMPLE_WIDTH + SAMPLE_GAP;
    let (mut x, mut top) = (0.0, 0.0);
    for (swatch, name) in entries {
        let name = font.shortened(name.as_ref(), width - indent);
        let needed = indent + font.width(&name);
        if x > 0.0 && x + needed > width {
            (x, top) = (0.0, top + font.line_height());
        }
        let (left, y) = (corner.0 + x, corner.1 + top + font.line_height() / 2.0);
        swatch.draw(canvas, (left, y));
        canvas.text((left + indent, y), &name, font, Align::Left);
        x += needed + ENTRY_GAP;
    }
    top + font.line_height()
}
