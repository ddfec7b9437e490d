//! XFetch (Vattani, Chierichetti and Lowenstein, "Optimal Probabilistic Cache Stampede Prevention",
//! VLDB 2015): a read of a fresh entry loads it anew if now − Δ·β·ln U ≥ expiry.

use crate::sim::random::{Draw, Rng};
use crate::sim::traffic::RateCurve;
use crate::time::{Instant, Span};

/// A stream may sleep while fewer of its reads than this are struck. Counting those as hits too
/// overstates the hits of the last Δ·β before it wakes by less than this share.
const SLIGHT: f64 = 1e-3;

/// A read at time t is struck with probability e^−(expires − t)/scale.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Hazard {
    expires: Instant,
    scale: Span,
}

impl Hazard {
    pub fn new(expires: Instant, load_time: Span, beta: f64) -> Option<Self> {
        let scale = load_time.scaled(beta);
        (scale > Span::ZERO && expires < Instant::NEVER).then_some(Self { expires, scale })
    }

    fn scales_left(self, time: Instant) -> f64 {
        (self.expires - time).nanos() as f64 / self.scale.nanos() as f64
    }

    pub fn strikes(self, now: Instant, rng: &mut Rng) -> bool {
        rng.exponential() >= self.scales_left(now)
    }

    pub fn slight_until(self) -> Instant {
        self.expires - self.scale.scaled(-SLIGHT.ln())
    }

    /// The first read from `from` until `to` that is struck, of a stream with this `share` of
    /// `rate`. Candidates come at the peak rate, and are thinned to the true one.
    pub fn first_strike(
        self,
        rate: &RateCurve,
        share: f64,
        from: Instant,
        to: Instant,
        rng: &mut Rng,
    ) -> Option<Instant> {
        // Further from expiry than this, no rate within the limits meets a strike.
        const REACH: f64 = 80.0;
        let from = from.max(self.expires - self.scale.scaled(REACH));
        if from >= to {
            return None;
        }
        let peak = rate.peak(from, to);
        let reads_per_scale = peak * share * self.scale.seconds();
        let (mut probability, last) = (
            (-self.scales_left(from)).exp(),
            (-self.scales_left(to)).exp(),
        );
        loop {
            probability += rng.exponential() / reads_per_scale;
            if probability >= last {
                return None;
            }
            let time = (self.expires + self.scale.scaled(probability.ln())).clamp(from, to);
            if rng.fraction() * peak < rate.at(time) && time < to {
                return Some(time);
            }
        }
    }
}
