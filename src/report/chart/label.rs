//! Annotations inside a plot, each put where it hides the least.

use super::{Align, Canvas, Color, Font, Pen, Point, Rect};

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

    /// Draws the label where it crosses the fewest lines, which is nearly always none. It is left
    /// out rather than put on another label.
    pub fn place(&mut self, canvas: &mut Canvas, target: Target, text: &str, font: Font) {
        let text = font.shortened(text, self.plot.width());
        let Some(spot) = self.best_spot(target, (font.width(&text), font.line_height())) else {
            return;
        };
        // Widths are overestimated, so hold on to the end that faces the target.
        let (x, align) = match target {
            Target::Point((x, _)) if x <= spot.left => (spot.left, Align::Left),
            Target::Point((x, _)) if x >= spot.right => (spot.right, Align::Right),
            _ => (spot.centre().0, Align::Centre),
        };
        canvas.text((x, spot.centre().1), &text, font, align);
        if let Some(point) = target
            .point()
            .filter(|point| point.1 - spot.bottom > 2.0 * CLEARANCE)
        {
            let leader = [(point.0, point.1 - 3.0), (x, spot.bottom - 3.0)];
            self.avoid(&leader);
            canvas.line(leader, Pen::solid(Color::RULE, 0.7));
        }
        self.labels.push(spot);
    }

    fn best_spot(&self, target: Target, (width, height): Point) -> Option<Rect> {
        let centres = self.centres(target, (width, height)).into_iter();
        let mut free = centres
            .map(|centre| Rect::around(centre, width, height).moved_into(&self.plot))
            .filter(|spot| !self.labels.iter().any(|label| label.touches(spot)));
        let faults = |spot: &Rect| {
            let crossed = self.strokes.iter().filter(|stroke| stroke.touches(spot));
            (crossed.count(), self.misleads(target, spot))
        };
        let fallback = free.clone();
        free.find(|spot| faults(spot) == (0, false))
            .or_else(|| fallback.min_by_key(faults))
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
                let higher = (1..4).map(|row| -above - f64::from(row) * (height + 0.5));
                let rows = [-above, 0.0, above].into_iter().chain(higher);
                let spots = rows.flat_map(|down| {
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
                let rows = [y - above, y + above, y - above - CLEARANCE].into_iter();
                rows.flat_map(|y| along.map(|x| (x, y))).collect()
            }
        }
    }
}
