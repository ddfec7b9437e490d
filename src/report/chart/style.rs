//! Colours, pens and fonts.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Color(pub [u8; 3]);

impl Color {
    pub const PAPER: Self = Self::hex(0xFFFFFF);
    pub const INK: Self = Self::hex(0x1B1F24);
    pub const MUTED: Self = Self::hex(0x57606A);
    pub const RULE: Self = Self::hex(0x8C959F);
    pub const GRID: Self = Self::hex(0xDADEE3);
    pub const WASH: Self = Self::hex(0xF3F4F6);
    pub const PASS: Self = Self::hex(0xE3F4E8);
    pub const RED: Self = Self::hex(0xE2573A);
    pub const BLUE: Self = Self::hex(0x0A3575);
    /// `report.css` names this one, for its dark mode.
    pub const GOLD: Self = Self::hex(0xEBB438);
    pub const TEAL: Self = Self::hex(0x2F9E9B);
    pub const GREEN: Self = Self::hex(0x4A9D68);
    pub const SKY: Self = Self::hex(0x6DB8EA);
    pub const PLUM: Self = Self::hex(0xAA4499);
    pub const BROWN: Self = Self::hex(0x8C7A5B);

    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// The colour `share` of the way from this one to `other`.
    pub fn towards(self, other: Color, share: f64) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f64::from(self.0[channel]), f64::from(other.0[channel]));
            (from + (to - from) * share).round() as u8
        }))
    }

    /// This colour at `strength`, on paper.
    pub fn tint(self, strength: f64) -> Self {
        Self::PAPER.towards(self, strength)
    }

    /// Its shade in a grey print, from 0 for black to 1 for white.
    pub fn grey(self) -> f64 {
        let [red, green, blue] = self.0.map(f64::from);
        (0.299 * red + 0.587 * green + 0.114 * blue) / 255.0
    }

    /// Darkened until it can be read as text on paper.
    pub fn legible(self) -> Self {
        const LIGHTEST: f64 = 0.42;
        self.towards(Self([0; 3]), (1.0 - LIGHTEST / self.grey()).max(0.0))
    }

    /// The colour for text on top of this one.
    pub fn contrast(self) -> Self {
        if self.grey() > 0.52 {
            Self::INK
        } else {
            Self::PAPER
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02X}{green:02X}{blue:02X}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pen {
    pub color: Color,
    pub width: f64,
    /// Lengths of dashes and gaps in turn; empty for a solid line.
    pub dashes: &'static [f64],
}

impl Pen {
    /// A limit or bound that the data is held against.
    pub const LIMIT: Self = Self::solid(Color::INK, 1.1).dashed(&[6.0, 4.0]);

    /// For a series with no other beside it, where red would read as a failure.
    pub const ALONE: Self = Self::solid(Color::BLUE, 1.8);

    /// How many series in a row differ in grey as well as in colour.
    pub const DISTINCT: usize = 4;

    pub const fn solid(color: Color, width: f64) -> Self {
        Self {
            color,
            width,
            dashes: &[],
        }
    }

    pub const fn dashed(self, dashes: &'static [f64]) -> Self {
        Self { dashes, ..self }
    }

    pub const fn with_width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    /// The pen of the series at `index`. Neighbours differ in lightness, which every kind of colour
    /// blindness preserves. Thin lines carry few shades, so the second is heavier and the fourth dashed.
    pub fn series(index: usize) -> Self {
        const COLORS: [Color; 8] = [
            Color::RED,
            Color::BLUE,
            Color::GOLD,
            Color::TEAL,
            Color::PLUM,
            Color::hex(0x14452F),
            Color::SKY,
            Color::BROWN,
        ];
        let pen = Self::solid(COLORS[index % COLORS.len()], 1.8);
        match (index + 1) % Self::DISTINCT {
            0 => pen.dashed(&[5.0, 2.5]),
            2 => pen.with_width(2.3),
            _ => pen,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Font {
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}

impl Font {
    pub const TITLE: Self = Self::plain(19.0, Color::INK).bold();
    pub const HEADING: Self = Self::BODY.bold();
    pub const BODY: Self = Self::plain(14.0, Color::INK);
    pub const NOTE: Self = Self::plain(13.0, Color::MUTED);
    pub const SMALL: Self = Self::plain(12.0, Color::INK);
    pub const LABEL: Self = Self::plain(13.0, Color::INK);

    const fn plain(size: f64, color: Color) -> Self {
        let bold = false;
        Self { size, bold, color }
    }

    /// For the label of something drawn in `color`.
    pub fn callout(color: Color) -> Self {
        Self::LABEL.bold().colored(color.legible())
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn colored(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Roomy enough for Chinese fonts, whose lines are taller than Latin ones.
    pub fn line_height(self) -> f64 {
        (self.size * 1.45).ceil()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_that_share_a_panel_differ_in_a_grey_print() {
        for first in 0..16 {
            for second in first + 1..first + Pen::DISTINCT {
                let (a, b) = (Pen::series(first), Pen::series(second));
                let shades_apart = (a.color.grey() - b.color.grey()).abs();
                assert!(
                    shades_apart > 0.15 || a.dashes != b.dashes,
                    "{first} and {second}"
                );
            }
        }
    }
}
