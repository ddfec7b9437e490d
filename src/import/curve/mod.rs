//! Request rates over time, as dashboards export them.

use std::path::Path;

use super::error::Problem;
use super::{ImportError, Summary};
use crate::time::{Instant, Span};

#[derive(Debug)]
pub(crate) struct RateCurve {
    /// Requests per second from the first row on: never empty, in time order, finite, not negative.
    pub points: Vec<(Instant, f64)>,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CurveOptions<'a> {
    /// A series by name or label, or `"sum"`.
    pub column: Option<&'a str>,
    /// The values are counts per this period, which is positive.
    pub per: Option<Span>,
    /// Finite and not negative.
    pub scale: f64,
}

impl RateCurve {
    pub fn read(path: &Path, _options: CurveOptions<'_>) -> Result<Self, ImportError> {
        Err(Problem::new("rate curves cannot be read yet").in_file(path))
    }
}
