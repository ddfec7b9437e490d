//! Fewer points than a series has, with none of its peaks lost.

use itertools::Itertools;

use super::Coords;

/// The end of a series' range that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extreme {
    Highest,
    Lowest,
}

/// The least and greatest of the values that are not NaN; NaN if there are none.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(min, max): (f64, f64), value| (min.min(value), max.max(value));
    values.into_iter().fold((f64::NAN, f64::NAN), widen)
}

/// The extreme point of each stretch of x that is `stride` long. Points come in the order of x.
pub(crate) fn thinned(
    points: impl Iterator<Item = Coords>,
    stride: f64,
    keep: Extreme,
) -> Vec<Coords> {
    let further = |best: Coords, next: Coords| match keep {
        // Anything is further out than a missing value.
        _ if best.1.is_nan() => next,
        Extreme::Highest if next.1 > best.1 => next,
        Extreme::Lowest if next.1 < best.1 => next,
        _ => best,
    };
    let stretches = points.chunk_by(|point| (point.0 / stride) as i64);
    let kept = stretches.into_iter().map(|(_, all)| all.reduce(further));
    kept.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_odd_point_in_a_hundred_thousand_survives_in_its_place() {
        for (keep, odd) in [(Extreme::Highest, 9.0), (Extreme::Lowest, 1.0)] {
            let points = (0..100_000).map(|x| (f64::from(x), if x == 86_401 { odd } else { 5.0 }));
            let kept = thinned(points, 1_000.0, keep);
            assert_eq!(kept.len(), 100);
            assert_eq!(kept[86], (86_401.0, odd));
        }
    }
}
