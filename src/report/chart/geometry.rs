//! Points and rectangles.

/// `(x, y)`. In pixels, y grows downwards; in a panel's own units, as its axis says.
pub(crate) type Coords = (f64, f64);

/// An area in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn between(a: Coords, b: Coords) -> Self {
        Self {
            left: a.0.min(b.0),
            top: a.1.min(b.1),
            right: a.0.max(b.0),
            bottom: a.1.max(b.1),
        }
    }

    pub fn sized((left, top): Coords, width: f64, height: f64) -> Self {
        Self::between((left, top), (left + width, top + height))
    }

    pub fn around((x, y): Coords, width: f64, height: f64) -> Self {
        Self::sized((x - width / 2.0, y - height / 2.0), width, height)
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Coords {
        let x = f64::midpoint(self.left, self.right);
        (x, f64::midpoint(self.top, self.bottom))
    }

    pub fn touches(&self, other: &Rect) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    /// The same size, moved no further than it takes to lie within `bounds`.
    pub fn moved_into(&self, bounds: &Rect) -> Self {
        let left = self.left.min(bounds.right - self.width()).max(bounds.left);
        let top = self.top.min(bounds.bottom - self.height()).max(bounds.top);
        Self::sized((left, top), self.width(), self.height())
    }
}
