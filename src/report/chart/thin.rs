//! Fewer points than a series has, with none of its peaks lost.

use super::Point;

/// The end of a series' range that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extreme {
    Highest,
    Lowest,
}

impl Extreme {
    /// Whether `value` is further out than `other`. Anything is further than a missing value (NaN).
    pub fn prefers(self, value: f64, other: f64) -> bool {
        other.is_nan()
            || match self {
                Extreme::Highest => value > other,
                Extreme::Lowest => value < other,
            }
    }
}

/// The extreme point of each stretch of x that is `stride` long. Points come in the order of x.
pub(crate) fn thinned(
    points: impl Iterator<Item = Point>,
    stride: f64,
    keep: Extreme,
) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    let mut current = None;
    for point in points {
        let stretch = Some((point.0 / stride) as i64);
        match kept.last_mut() {
            Some(best) if stretch == current => {
                if keep.prefers(point.1, best.1) {
                    *best = point;
                }
            }
            _ => kept.push(point),
        }
        current = stretch;
    }
    kept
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
