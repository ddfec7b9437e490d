//! XFetch (Vattani, Chierichetti and Lowenstein, "Optimal Probabilistic Cache Stampede Prevention",
//! VLDB 2015): a read of a fresh entry loads it anew if now − Δ·β·ln U ≥ expiry.

use rand::SeedableRng;

use crate::sim::random::{Draw, Rng};
use crate::sim::traffic::RateCurve;
use crate::time::{Instant, Span};

/// A stream may sleep while fewer of its reads than this are chosen. Counting those as hits too
/// overstates the hits of the last Δ·β before it wakes by less than this share.
const SLIGHT: f64 = 1e-3;

/// A read at time t is chosen with probability e^−(expires − t)/scale.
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

    pub fn chooses(self, now: Instant, rng: &mut Rng) -> bool {
        rng.exponential() >= self.scales_left(now)
    }

    pub fn slight_until(self) -> Instant {
        self.expires - self.scale.scaled(-SLIGHT.ln())
    }

    /// The first read from `from` on that is chosen while the chance is slight, of a stream with
    /// this `share` of `rate`. Candidates come at the rate's ceiling, and are thinned to the true one.
    pub fn first_chosen(
        self,
        rate: &RateCurve,
        share: f64,
        from: Instant,
        rng: &mut Rng,
    ) -> Option<Instant> {
        // Further from expiry than this, no rate within the limits has a read chosen.
        const REACH: f64 = 80.0;
        let mut from = from.max(self.expires - self.scale.scaled(REACH));
        // The number of draws depends on rates to come, which must not disturb other streams.
        let mut rng = Rng::from_rng(rng);
        while from < self.slight_until() {
            let (ceiling, to) = rate.ceiling(from);
            let to = to.min(self.slight_until());
            let [mut chance, last] = [from, to].map(|time| (-self.scales_left(time)).exp());
            loop {
                chance += rng.exponential() / (ceiling * share * self.scale.seconds());
                if chance >= last {
                    break;
                }
                let time = (self.expires + self.scale.scaled(chance.ln())).clamp(from, to);
                if rng.fraction() * ceiling < rate.at(time) && time < to {
                    return Some(time);
                }
            }
            from = to;
        }
        None
    }
}
