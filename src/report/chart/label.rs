//! Annotations inside a plot, each put where it hides the least.

use super::{Align, Canvas, Color, Font, Point, Rect};

/// Between a label and what it names.
const CLEARANCE: f64 = 6.0;

/// What a label names.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Point(Point),
    /// The top of something wide.
    Top(Point),
    /// A level line through this point.
    Level(Point),
}

impl Target {
    fn point(self) -> Option<Point> {
        match self {
            Target::Point(point) => Some(point),
            Target::Top(_) | Target::Level(_) => None,
        }
    }

    pub fn moved(self, to: impl Fn(Point) -> Point) -> Self {
        match self {
            Target::Point(point) => Target::Point(to(point)),
            Target::Top(point) => Target::Top(to(point)),
            Target::Level(point) => Target::Level(to(point)),
        }
    }
}

/// The parts of a plot that are taken.
pub(super) struct Placer {
    plot: Rect,
    strokes: Vec<Rect>,
    labels: Vec<Rect>,
    /// Points that have a label, or will.
    named: Vec<Point>,
}

impl Placer {
    pub fn new(plot: Rect, targets: impl Iterator<Item = Target>) -> Self {
        let named = targets.filter_map(Target::point).collect();
        let (strokes, labels) = Default::default();
        Self {
            plot,
            strokes,
            labels,
            named,
        }
    }

    pub fn avoid(&mut self, line: &[Point]) {
        let strokes = line.windows(2).map(|ends| Rect::between(ends[0], ends[1]));
        self.strokes.extend(strokes);
    }

    /// Draws the label clear of all lines if it can, else on a patch of paper. It is left out
    /// rather than put on another label.
    pub fn place(&mut self, canvas: &mut Canvas, target: Target, text: &str, font: Font) {
        let text = font.shortened(text, self.plot.width());
        let size = (font.width(&text), font.line_height());
        let spots = self.centres(target, size).into_iter();
        let free = spots
            .map(|centre| Rect::around(centre, size.0, size.1).moved_into(&self.plot))
            .filter(|spot| !self.labels.iter().any(|label| label.touches(spot)));
        let hidden = |spot: &Rect| {
            self.strokes
                .iter()
                .filter(|stroke| stroke.touches(spot))
                .count()
        };
        let mut clear = free.clone().filter(|spot| hidden(spot) == 0);
        let unambiguous = clear.clone().find(|spot| !self.misleads(target, spot));
        let clear = unambiguous.or_else(|| clear.next());
        let Some(spot) = clear.or_else(|| free.min_by_key(hidden)) else {
            return;
        };
        if clear.is_none() {
            canvas.block(
                Rect::around(spot.centre(), size.0, font.size + 2.0),
                Color::PAPER,
            );
        }
        // Widths are overestimated, so hold on to the end that faces the target.
        let (x, align) = match target {
            Target::Point((x, _)) if x <= spot.left => (spot.left, Align::Left),
            Target::Point((x, _)) if x >= spot.right => (spot.right, Align::Right),
            _ => (spot.centre().0, Align::Centre),
        };
        canvas.text((x, spot.centre().1), &text, font, align);
        self.labels.push(spot);
    }

    /// Whether a label here would seem to name another point than its own.
    fn misleads(&self, target: Target, spot: &Rect) -> bool {
        let mut others = self
            .named
            .iter()
            .filter(|&&point| Some(point) != target.point());
        others.any(|&point| Rect::around(point, CLEARANCE, 2.0 * CLEARANCE).touches(spot))
    }

    /// Where the centre of a label might go, the best place first.
    fn centres(&self, target: Target, (width, height): Point) -> Vec<Point> {
        let (aside, above) = (width / 2.0 + CLEARANCE, height / 2.0 + 1.5);
        match target {
            Target::Point((x, y)) => {
                let rows = [-above, 0.0, above, -above - height, above + height];
                let spots = rows.into_iter().flat_map(|down| {
                    let centred = (down < 0.0).then_some((x, y + down - 2.0));
                    [(x + aside, y + down), (x - aside, y + down)]
                        .into_iter()
                        .chain(centred)
                });
                spots.collect()
            }
            Target::Top((x, y)) => vec![(x, y - above)],
            Target::Level((_, y)) => {
                let along = [1.0, 0.0, 0.8, 0.6, 0.4, 0.2]
                    .map(|share| self.plot.left + share * self.plot.width());
                let rows = [y - above, y + above].into_iter();
                rows.flat_map(|y| along.map(|x| (x, y))).collect()
            }
        }
    }
}
