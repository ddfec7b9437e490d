//! The values that a reader can take off a plot, already in words, and where each lies.

use super::{Color, Coords, Rect};

/// A table for each of a plot's stops, all with the same rows.
pub(crate) struct Readings {
    /// The name and colour of each line.
    pub rows: Vec<(String, Color)>,
    /// In the order in which the arrow keys visit them.
    pub stops: Vec<Stop>,
}

pub(crate) struct Stop {
    /// In the panel's units. A stop whose y is NaN covers the plot's whole height.
    pub at: Coords,
    pub name: String,
    /// For each of the rows.
    pub values: Vec<String>,
    /// The keyboard begins at the first stop that has the most of this.
    pub weight: f64,
}

/// Readings whose stops are in the chart's pixels.
pub(crate) struct PlacedReadings {
    pub heading: String,
    pub plot: Rect,
    pub readings: Readings,
}

impl Stop {
    /// One that covers the plot's whole height.
    pub fn across(x: f64, name: String, values: Vec<String>, weight: f64) -> Self {
        Self {
            at: (x, f64::NAN),
            name,
            values,
            weight,
        }
    }
}
