//! The chart toolkit, which knows nothing about caches.
//!
//! A [`Chart`] stacks titles, legends and grids of [`Panel`]s from top to bottom. A panel holds
//! marks in the units of its two [`PlotAxis`] values. Everything ends up as shapes on a
//! [`Canvas`], which plotters writes out as SVG.

mod axis;
mod canvas;
mod geometry;
mod label;
mod layout;
mod legend;
mod panel;
mod readings;
mod style;
mod text;
mod thin;

pub(super) use axis::{Measure, PlotAxis};
pub(super) use canvas::Canvas;
pub(super) use geometry::{Coords, Rect};
pub(super) use layout::Chart;
pub(super) use legend::Swatch;
pub(super) use panel::Panel;
pub(super) use plotters::style::text_anchor::HPos as Align;
pub(super) use readings::{PlacedReadings, Readings, Stop};
pub(super) use style::{Color, Font, Pen};
pub(super) use thin::{Extreme, extent, thinned};
