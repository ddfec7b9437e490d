//! A group's traffic, roughly, for choosing its pace.

use crate::scenario::Scenario;
use crate::sim::traffic::RateCurve;

/// Of keys, in a second.
pub(super) fn peak_reads(scenario: &Scenario, index: usize) -> f64 {
    RateCurve::of(scenario, index, |it| it.traffic.fan_out.reads()).peak()
}

/// The first rank and the number of each run of keys that are nearly as popular.
pub(super) fn like_keys(keys: u32) -> impl Iterator<Item = (u32, u32)> {
    let firsts = std::iter::successors(Some(0), move |&first| {
        Some(first + first / 16 + 1).filter(|&next| next < keys)
    });
    firsts.map(move |first| (first, (first / 16 + 1).min(keys - first)))
}
