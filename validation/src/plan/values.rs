//! The values of settings, read from the spelling that the library gives them.

use std::time::Duration;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use serde_json::Value;

/// No run is long enough to tell a year from never.
pub const NEVER: Duration = Duration::from_hours(24 * 365);

pub fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

pub fn duration(value: &Value) -> Option<Duration> {
    humantime::parse_duration(value.as_str()?).ok()
}

pub fn ttl(value: &Value) -> Option<Duration> {
    duration(value).or((value == "never").then_some(NEVER))
}

pub fn share(value: &Value) -> Option<f64> {
    percentage(value.as_str()?)
}

pub fn percentage(text: &str) -> Option<f64> {
    Some(text.strip_suffix('%')?.parse::<f64>().ok()? / 100.0)
}

/// The least and the greatest offset of a TTL.
#[derive(Clone, Copy)]
pub struct Jitter(Offset, Offset);

#[derive(Clone, Copy)]
enum Offset {
    Share(f64),
    Seconds(f64),
}

impl Jitter {
    pub fn read(value: &Value) -> Option<Self> {
        let text = value.as_str()?;
        let (low, high) = match (text.strip_prefix('±'), text.split_once("..")) {
            (Some(size), _) => (&*format!("-{size}"), size),
            (_, Some(ends)) => ends,
            _ => ("0%", text),
        };
        Some(Self(Offset::read(low)?, Offset::read(high)?))
    }

    pub fn apply(self, ttl: Duration, rng: &mut impl Rng) -> Duration {
        let ttl = ttl.as_secs_f64();
        let [low, high] = [self.0, self.1].map(|offset| match offset {
            Offset::Share(share) => share * ttl,
            Offset::Seconds(seconds) => seconds,
        });
        Duration::from_secs_f64((ttl + low + (high - low) * rng.random::<f64>()).max(0.0))
    }
}

impl Offset {
    fn read(text: &str) -> Option<Self> {
        percentage(text).map(Self::Share).or_else(|| {
            let (sign, size) = text.strip_prefix('-').map_or((1.0, text), |s| (-1.0, s));
            let size = humantime::parse_duration(size).ok()?;
            Some(Self::Seconds(sign * size.as_secs_f64()))
        })
    }
}

#[derive(Clone, Copy)]
pub enum Latency {
    Uniform { min: Duration, max: Duration },
    Exponential { mean: Duration },
    LogNormal { p50: Duration, p99: Duration },
}

impl Latency {
    pub fn draw(self, rng: &mut impl Rng) -> Duration {
        const Z_99: f64 = 2.326_348;
        match self {
            Self::Uniform { min, max } => rng.random_range(min..=max),
            Self::Exponential { mean } => mean.mul_f64(rng.sample(Exp1)),
            Self::LogNormal { p50, p99 } => {
                let z: f64 = rng.sample(StandardNormal);
                p50.mul_f64(p99.div_duration_f64(p50).powf(z / Z_99))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    use super::*;

    /// 100,000 draws in seconds, in order.
    fn sample(draw: impl Fn(&mut StdRng) -> Duration) -> Vec<f64> {
        let mut rng = StdRng::seed_from_u64(1);
        let mut draws: Vec<_> = (0..100_000).map(|_| draw(&mut rng)).collect();
        draws.sort();
        draws.iter().map(Duration::as_secs_f64).collect()
    }

    #[test]
    fn each_spelling_of_jitter_covers_its_range() {
        for (text, low, high) in [
            ("0%", 10.0, 10.0),
            ("20%", 10.0, 12.0),
            ("±30%", 7.0, 13.0),
            ("±1.5s", 8.5, 11.5),
            ("-10%..0%", 9.0, 10.0),
            ("-500ms..50%", 9.5, 15.0),
        ] {
            let jitter = Jitter::read(&text.into()).unwrap();
            let ttls = sample(|rng| jitter.apply(Duration::from_secs(10), rng));
            assert!((ttls[0] - low).abs() < 0.001, "{text}");
            assert!((ttls[99_999] - high).abs() < 0.001, "{text}");
        }
    }

    #[test]
    fn latencies_have_their_percentiles() {
        let [one, four] = [1, 4].map(Duration::from_secs);
        #[rustfmt::skip]
        let cases = [
            (Latency::Uniform { min: one, max: four }, 2.5, 3.97),
            (Latency::Exponential { mean: one }, 2f64.ln(), 100f64.ln()),
            (Latency::LogNormal { p50: one, p99: four }, 1.0, 4.0),
        ];
        for (latency, p50, p99) in cases {
            // The largest standard error here is 0.7%.
            let times = sample(|rng| latency.draw(rng));
            assert!((times[50_000] / p50 - 1.0).abs() < 0.03);
            assert!((times[99_000] / p99 - 1.0).abs() < 0.03);
        }
    }
}
