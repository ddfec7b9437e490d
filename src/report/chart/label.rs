//! Annotations inside a plot, each put where it hides the least.

use super::{Align, Canvas, Font, Pen, Point, Rect};

/// Between a label and what it names.
const CLEARANCE: f64 = 6.0;

/// A label further than this from its point is tied to it by a line.
const NEAR: f64 = 2.0 * CLEARANCE;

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
        if let Some(point) = target.point() {
            let end = (
                point.0.clamp(spot.left - 2.0, spot.right + 2.0),
                point.1.clamp(spot.top + 3.0, spot.bottom - 3.0),
            );
            if (end.0 - point.0).hypot(end.1 - point.1) > NEAR {
                self.avoid(&[point, end]);
                canvas.line([point, end], Pen::solid(font.color, 0.6));
            }
        }
        self.labels.push(spot);
    }

    /// The stretches of a level line across the plot that run through no label.
    pub fn clear_stretches(&self, y: f64) -> Vec<[Point; 2]> {
        let labels = self.labels.iter();
        let mut met: Vec<_> = labels
            .filter(|label| (label.top + 2.0..label.bottom - 2.0).contains(&y))
            .collect();
        met.sort_by(|a, b| a.left.total_cmp(&b.left));
        let starts = std::iter::once(self.plot.left).chain(met.iter().map(|it| it.right + 2.0));
        let ends = met.iter().map(|it| it.left - 2.0).chain([self.plot.right]);
        let stretches = starts.zip(ends).filter(|(from, to)| from < to);
        stretches.map(|(from, to)| [(from, y), (to, y)]).collect()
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
                let beside =
                    |side: f64, away: f64, down: f64| (x + side * (aside + away), y + down);
                let next_to = [-above, 0.0, above].into_iter().flat_map(|down| {
                    [
                        beside(1.0, 0.0, down),
                        beside(-1.0, 0.0, down),
                        (x, y - above - 2.0),
                    ]
                });
                // A spike rises steeply and falls slowly, so a line to the right crosses less.
                let further = [(1.0, 0..3), (-1.0, 0..3), (1.0, -2..5), (-1.0, -2..5)];
                let further = further.into_iter().flat_map(|(side, rows)| {
                    rows.flat_map(move |row| {
                        let down = -above - f64::from(row) * (height + 0.5);
                        [12.0, 36.0].map(|away| beside(side, away, down))
                    })
                });
                next_to.chain(further).collect()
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
