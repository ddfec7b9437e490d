//! The spread of one metric over runs.

use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stats {
    /// The runs in which the metric had a value, at least 1.
    pub count: usize,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    squared_deviations: f64,
}

impl Stats {
    /// `None` with no values.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Stats> {
        let min = values.clone().reduce(f64::min)?;
        let max = values.clone().reduce(f64::max)?;
        let count = values.clone().count();
        // Rounding must not carry the mean of equal values away from them.
        let mean = (values.clone().sum::<f64>() / count as f64).clamp(min, max);
        Some(Stats {
            count,
            mean,
            min,
            max,
            squared_deviations: values.map(|value| (value - mean).powi(2)).sum(),
        })
    }

    /// Student's 95% interval for the mean; one value gives none.
    pub fn ci95(&self) -> Option<(f64, f64)> {
        let margin = self.margin(0.025)?;
        Some((self.mean - margin, self.mean + margin))
    }

    /// How far the mean strays to one side of the true one, with the probability `tail`.
    pub fn margin(&self, tail: f64) -> Option<f64> {
        let count = self.count as f64;
        let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
        let standard_error = (self.squared_deviations / (count - 1.0) / count).sqrt();
        Some(t.inverse_cdf(1.0 - tail) * standard_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        // The variance is 2.5, and tables give t = 2.7764 for four degrees of freedom.
        let stats = Stats::of([1.0, 2.0, 3.0, 4.0, 5.0].into_iter()).unwrap();
        let margin = 2.7764 * (2.5_f64 / 5.0).sqrt();
        let (low, high) = stats.ci95().unwrap();
        assert_eq!((stats.min, stats.mean, stats.max), (1.0, 3.0, 5.0));
        assert!((low - (3.0 - margin)).abs() < 1e-4 && (high - (3.0 + margin)).abs() < 1e-4);
    }

    #[test]
    fn equal_values_have_no_spread_and_one_has_no_interval() {
        let equal = Stats::of([0.1; 3].into_iter()).unwrap();
        assert_eq!(equal.ci95(), Some((0.1, 0.1)));
        assert_eq!(Stats::of([7.0].into_iter()).unwrap().ci95(), None);
        assert_eq!(Stats::of([].into_iter()), None);
    }
}
