//! Annotations inside a plot, each put where it hides the least.

use itertools::iproduct;

use super::{Align, Canvas, Color, Coords, Font, Pen, Rect};

/// Between a label and what it names.
const CLEARANCE: f64 = 6.0;

/// A label further than this from its point is tied to it by a line.
const NEAR: f64 = 2.0 * CLEARANCE;

/// What a label names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Anchor {
    Point,
    /// The top of something wide.
    Top,
    /// A level line through the point.
    Level,
}

/// The parts of a plot that are taken.
#[derive(Default)]
pub(super) struct Placer {
    plot: Rect,
    strokes: Vec<Rect>,
    labels: Vec<Rect>,
    /// What the lines from labels to their points cover.
    ties: Vec<Rect>,
    /// Points that have a label, or will.
    named: Vec<Coords>,
}

impl Placer {
    pub fn new(plot: Rect, named: Vec<Coords>) -> Self {
        Self {
            plot,
            named,
            ..Self::default()
        }
    }

    pub fn avoid(&mut self, line: &[Coords]) {
        let strokes = line.windows(2).map(|ends| Rect::between(ends[0], ends[1]));
        self.strokes.extend(strokes);
    }

    /// Draws the label where it crosses the fewest lines, which is nearly always none, and clears
    /// the ground if it crosses any. It is left out rather than put on another label.
    pub fn place(
        &mut self,
        canvas: &mut Canvas,
        anchor: Anchor,
        at: Coords,
        text: &str,
        font: Font,
    ) {
        let text = font.shortened(text, self.plot.width());
        let Some(spot) = self.best_spot(anchor, at, (font.width(&text), font.line_height())) else {
            return;
        };
        // Widths are overestimated, so hold on to the end that faces the point.
        let (x, align) = match anchor {
            Anchor::Point if at.0 <= spot.left => (spot.left, Align::Left),
            Anchor::Point if at.0 >= spot.right => (spot.right, Align::Right),
            _ => (spot.centre().0, Align::Center),
        };
        let ink = Rect::around(spot.centre(), spot.width(), font.size);
        if self.strokes.iter().any(|stroke| stroke.touches(&ink)) {
            canvas.block(ink, Color::PAPER);
        }
        canvas.text((x, spot.centre().1), &text, font, align);
        if let Some(end) = tie(anchor, at, &spot) {
            self.ties.extend(pieces(at, end));
            canvas.line([at, end], Pen::solid(font.color, 0.6));
        }
        self.labels.push(spot);
    }

    /// The stretches of a level line across the plot that run through no label.
    pub fn clear_stretches(&self, y: f64) -> Vec<[Coords; 2]> {
        let is_met = |label: &&Rect| (label.top + 2.0..label.bottom - 2.0).contains(&y);
        let mut met: Vec<_> = self.labels.iter().filter(is_met).collect();
        met.sort_by(|a, b| a.left.total_cmp(&b.left));
        let starts = std::iter::once(self.plot.left).chain(met.iter().map(|it| it.right + 2.0));
        let ends = met.iter().map(|it| it.left - 2.0).chain([self.plot.right]);
        let stretches = starts.zip(ends).filter(|(from, to)| from < to);
        stretches.map(|(from, to)| [(from, y), (to, y)]).collect()
    }

    fn best_spot(&self, anchor: Anchor, at: Coords, (width, height): Coords) -> Option<Rect> {
        let centres = self.centres(anchor, at, (width, height)).into_iter();
        let mut free = centres
            .map(|centre| Rect::around(centre, width, height).moved_into(&self.plot))
            .filter(|spot| !self.labels.iter().any(|label| label.touches(spot)));
        let is_tangled = |spot: &Rect| {
            let mut own = tie(anchor, at, spot)
                .into_iter()
                .flat_map(|end| pieces(at, end));
            self.ties.iter().any(|piece| piece.touches(spot))
                || own.any(|piece| self.labels.iter().any(|label| label.touches(&piece)))
        };
        let own = (anchor == Anchor::Point).then_some(at);
        let faults = |spot: &Rect| {
            let crossed = self.strokes.iter().filter(|stroke| stroke.touches(spot));
            (is_tangled(spot), crossed.count(), self.misleads(own, spot))
        };
        let fallback = free.clone();
        free.find(|spot| faults(spot) == (false, 0, false))
            .or_else(|| fallback.min_by_key(faults))
    }

    /// Whether a label here would seem to name another point than its `own`.
    fn misleads(&self, own: Option<Coords>, spot: &Rect) -> bool {
        let mut others = self.named.iter().filter(|&&point| Some(point) != own);
        others.any(|&point| Rect::around(point, CLEARANCE, 2.0 * CLEARANCE).touches(spot))
    }

    /// Where the centre of a label might go, the best place first.
    fn centres(&self, anchor: Anchor, (x, y): Coords, (width, height): Coords) -> Vec<Coords> {
        let (aside, above) = (width / 2.0 + CLEARANCE, height / 2.0 + 1.5);
        match anchor {
            Anchor::Point => {
                let over = (x, y - above - 2.0);
                let next_to =
                    [y - above, y, y + above].map(|y| [(x + aside, y), (x - aside, y), over]);
                let mut centres = next_to.concat();
                // A spike rises steeply and falls slowly, so a line to the right crosses less.
                for (side, rows) in [(1.0, 0..3), (-1.0, 0..3), (1.0, -2..5), (-1.0, -2..5)] {
                    for (row, away) in iproduct!(rows, [12.0, 36.0]) {
                        let up = above + f64::from(row) * (height + 0.5);
                        centres.push((x + side * (aside + away), y - up));
                    }
                }
                // In a crowd, far away is better than nowhere.
                for (away, row, side) in iproduct!([70.0, 120.0, 180.0], -3..4, [1.0, -1.0]) {
                    let down = f64::from(row) * (height + 0.5);
                    centres.push((x + side * (aside + away), y + down));
                }
                centres
            }
            Anchor::Top => vec![(x, y - above)],
            Anchor::Level => {
                let along = [1.0, 0.0, 0.8, 0.6, 0.4, 0.2]
                    .map(|share| self.plot.left + share * self.plot.width());
                let beyond = [1.0, 2.0].map(|rows| above + rows * (height + CLEARANCE / 2.0));
                let rows = [-above, above, -above - CLEARANCE].into_iter();
                let rows = rows.chain(beyond).map(|down| y + down);
                rows.flat_map(|y| along.map(|x| (x, y))).collect()
            }
        }
    }
}

/// Where the line from a point ends at its label, if that is far enough away to need one.
fn tie(anchor: Anchor, at: Coords, spot: &Rect) -> Option<Coords> {
    let x = at.0.clamp(spot.left - 2.0, spot.right + 2.0);
    let y = at.1.clamp(spot.top + 3.0, spot.bottom - 3.0);
    (anchor == Anchor::Point && (x - at.0).hypot(y - at.1) > NEAR).then_some((x, y))
}

/// Boxes along a sloping line, which one box around it all would overstate.
fn pieces(from: Coords, to: Coords) -> impl Iterator<Item = Rect> {
    const COUNT: u8 = 12;
    let along = move |piece: u8| {
        let share = f64::from(piece) / f64::from(COUNT);
        (
            from.0 + (to.0 - from.0) * share,
            from.1 + (to.1 - from.1) * share,
        )
    };
    (0..COUNT).map(move |piece| Rect::between(along(piece), along(piece + 1)))
}
