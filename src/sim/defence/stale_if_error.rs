//! `stale_if_error`: an attempt that fails or times out is answered with the old value.

use crate::sim::engine::Simulation;
use crate::sim::request::{Answer, Fetch};
use crate::time::Span;

impl Simulation<'_> {
    /// What the layers can offer a failed attempt now, the deepest first. An entry that XFetch
    /// passed over while fresh answers too, and that is no rescue.
    pub fn fallback(&self, fetch: &Fetch) -> Option<Answer> {
        fetch.path.iter().rev().find_map(|level| {
            let (layer, place) = (&self.layers[level as usize], fetch.place(level));
            let window = layer.settings(fetch.key).stale_if_error;
            let (value, stale) = layer.within(place, window, self.now())?;
            let passed_over = fetch.struck.contains(level) && !stale;
            (passed_over || window > Span::ZERO).then_some(Answer {
                value,
                from: Some(level),
                stale,
                rescued: !passed_over,
            })
        })
    }
}
