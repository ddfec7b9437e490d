//! The Zipf exponent that best describes a trace.

/// Keys read less often are ranked mostly by luck, and many of their like were never seen.
const TELLING_READS: u64 = 5;
const FEWEST_TELLING_KEYS: usize = 10;

/// The slope of log reads against log rank, by least squares; `None` if only one key is read.
///
/// A key weighs 1/rank, so that each tenfold range of ranks counts alike and the long tail does
/// not drown the keys that take most of the traffic.
pub(super) fn fit(reads_by_key: &[u64]) -> Option<f64> {
    let at_least = |least| reads_by_key.iter().copied().filter(move |&it| it >= least);
    let has_head = at_least(TELLING_READS).count() >= FEWEST_TELLING_KEYS;
    let mut ranked: Vec<_> = at_least(if has_head { TELLING_READS } else { 1 }).collect();
    ranked.sort_unstable_by(|a, b| b.cmp(a));

    let [mut total, mut x, mut y, mut xx, mut xy] = [0.0; 5];
    for (rank, &reads) in (1..).map(f64::from).zip(&ranked) {
        let (weight, log_rank, log_reads) = (rank.recip(), rank.ln(), (reads as f64).ln());
        total += weight;
        x += weight * log_rank;
        y += weight * log_reads;
        xx += weight * log_rank * log_rank;
        xy += weight * log_rank * log_reads;
    }
    (ranked.len() > 1).then(|| ((total * xy - x * y) / (total * xx - x * x)).abs())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand_distr::{Distribution, Zipf};

    use super::*;

    #[test]
    fn an_exact_law_is_fitted_exactly() {
        assert!((fit(&[20, 60, 0, 12, 30, 15, 10]).unwrap() - 1.0).abs() < 1e-12);
        assert!(fit(&[7; 100]).unwrap() < 1e-12);
        assert_eq!(fit(&[9, 0]), None);
    }

    /// The hottest key gets 400 reads or more, so its log is off by about 0.05; over the six or
    /// more e-folds of rank in the fit, that moves the slope by about 0.01.
    #[test]
    fn a_sample_that_misses_most_keys_still_shows_its_exponent() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for exponent in [0.6, 0.8, 1.0, 1.3] {
            let mut reads = vec![0; 100_000];
            for rank in Zipf::new(1e5, exponent)
                .unwrap()
                .sample_iter(&mut random)
                .take(100_000)
            {
                reads[rank as usize - 1] += 1;
            }
            let fitted = fit(&reads).unwrap();
            assert!((fitted - exponent).abs() < 0.04, "{fitted} for {exponent}");
        }
    }
}
