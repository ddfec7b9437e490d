//! A request rate over a whole run, as a change of time scale: the integral of the rate, called
//! its mass, turns a Poisson stream of any varying rate into one of rate 1.

use crate::scenario::{Demand, Group, Scenario};
use crate::time::{Instant, Span};

#[derive(Clone, Debug)]
pub(in crate::sim) struct RateCurve {
    /// Never empty. The last lasts for ever.
    segments: Vec<Segment>,
    /// The rate and its inverse, if it never changes.
    flat: Option<(f64, f64)>,
}

/// Rates are per nanosecond.
#[derive(Clone, Copy, Debug)]
struct Segment {
    from: Instant,
    rate: f64,
    slope: f64,
    mass_before: f64,
}

impl Segment {
    #[inline]
    fn rate_at(&self, time: Instant) -> f64 {
        (self.rate + self.slope * (time - self.from).nanos() as f64).max(0.0)
    }

    #[inline]
    fn mass(&self, from: Instant, to: Instant) -> f64 {
        (self.rate_at(from) + self.rate_at(to)) / 2.0 * (to - from).nanos() as f64
    }

    fn after(&self, from: Instant, mass: f64) -> Instant {
        let rate = self.rate_at(from);
        let final_rate = (rate * rate + 2.0 * self.slope * mass).max(0.0).sqrt();
        later(from, mass / ((rate + final_rate) / 2.0))
    }
}

#[inline]
fn later(from: Instant, nanos: f64) -> Instant {
    // A rate of zero gives infinity or, for no mass, NaN.
    if nanos < i64::MAX as f64 {
        Instant::from_nanos(from.nanos().saturating_add((nanos + 0.5) as i64))
    } else {
        Instant::NEVER
    }
}

impl RateCurve {
    /// A Poisson group's rate through all phases, scaled in each by `part`.
    pub fn of(scenario: &Scenario, group: usize, part: impl Fn(&Group) -> f64) -> Self {
        let ends = (scenario.phases().skip(1).map(|(from, _)| from)).chain([scenario.end()]);
        let mut points = Vec::new();
        for ((from, phase), to) in scenario.phases().zip(ends) {
            let settings = &phase.groups[group];
            let (Demand::Poisson(rate), true) = (&settings.traffic.demand, from < to) else {
                continue;
            };
            let first = rate.points.partition_point(|&(at, _)| at <= from);
            let inner = rate.points[first..].iter().take_while(|&&(at, _)| at < to);
            let ending = (to, rate.at(to - Span::from_nanos(1)));
            let all = [(from, rate.at(from))]
                .into_iter()
                .chain(inner.copied())
                .chain([ending]);
            points.extend(all.map(|(at, rate)| (at, rate * part(settings))));
        }
        Self::through(&points)
    }

    /// Straight lines between `points`, in requests per second, from the start of the run.
    fn through(points: &[(Instant, f64)]) -> Self {
        let mut segments: Vec<Segment> = Vec::new();
        for &[(from, rate), (to, final_rate)] in points.array_windows() {
            let (rate, final_rate) = (rate / 1e9, final_rate / 1e9);
            let last = segments.last();
            let continues =
                |last: &Segment| (last.slope, last.rate, final_rate) == (0.0, rate, rate);
            if from < to && !last.is_some_and(continues) {
                segments.push(Segment {
                    from,
                    rate,
                    slope: (final_rate - rate) / (to - from).nanos() as f64,
                    mass_before: last
                        .map_or(0.0, |last| last.mass_before + last.mass(last.from, from)),
                });
            }
        }
        // A slope must not run on past the last point, where it could turn the rate negative.
        if let (Some(&last), Some(&(from, _))) = (segments.last(), points.last())
            && last.slope != 0.0
        {
            segments.push(Segment {
                from,
                rate: last.rate_at(from),
                slope: 0.0,
                mass_before: last.mass_before + last.mass(last.from, from),
            });
        }
        let flat = (segments.len() == 1).then(|| (segments[0].rate, segments[0].rate.recip()));
        Self { segments, flat }
    }

    fn position(&self, time: Instant) -> usize {
        self.segments[1..].partition_point(|segment| segment.from <= time)
    }

    /// Requests per second.
    pub fn at(&self, time: Instant) -> f64 {
        self.segments[self.position(time)].rate_at(time) * 1e9
    }

    /// The greatest rate from `from` to `to`, in requests per second.
    pub fn peak(&self, from: Instant, to: Instant) -> f64 {
        let corners = self.segments[self.position(from)..=self.position(to)].array_windows();
        let rates = corners.map(|[before, after]| before.rate_at(after.from).max(after.rate) * 1e9);
        rates.fold(self.at(from).max(self.at(to)), f64::max)
    }

    /// The requests expected from `from` to `to`.
    #[inline(always)]
    pub fn mass(&self, from: Instant, to: Instant) -> f64 {
        match self.flat {
            Some((rate, _)) => rate * (to.nanos() - from.nanos()) as f64,
            None => self.sum(from, to),
        }
    }

    fn sum(&self, from: Instant, to: Instant) -> f64 {
        let (first, last) = (self.position(from), self.position(to));
        let (head, tail) = (&self.segments[first], &self.segments[last]);
        if first == last {
            return head.mass(from, to);
        }
        let second = &self.segments[first + 1];
        head.mass(from, second.from)
            + (tail.mass_before - second.mass_before)
            + tail.mass(tail.from, to)
    }

    /// When `mass` requests are expected since `from`.
    #[inline(always)]
    pub fn after(&self, from: Instant, mass: f64) -> Instant {
        match self.flat {
            Some((_, mean_gap)) => later(from, mass * mean_gap),
            None => self.search(from, mass),
        }
    }

    fn search(&self, from: Instant, mass: f64) -> Instant {
        let first = self.position(from);
        let (head, rest) = (&self.segments[first], &self.segments[first + 1..]);
        // Working from `from` rather than from the start keeps small masses precise.
        let beyond = rest
            .first()
            .map(|second| mass - head.mass(from, second.from));
        let Some(beyond) = beyond.filter(|&beyond| beyond >= 0.0) else {
            return head.after(from, mass);
        };
        let target = rest[0].mass_before + beyond;
        let last = &rest[rest.partition_point(|segment| segment.mass_before <= target) - 1];
        last.after(last.from, target - last.mass_before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Instant {
        Instant::START + Span::from_secs(seconds)
    }

    /// A ramp from 0 to 10/s over 10 s, 10 s of silence, then 2/s.
    fn curve() -> RateCurve {
        let points = [
            (0, 0.0),
            (10, 10.0),
            (10, 0.0),
            (20, 0.0),
            (20, 2.0),
            (30, 2.0),
        ];
        RateCurve::through(&points.map(|(second, rate)| (at(second), rate)))
    }

    #[test]
    fn mass_is_the_area_under_the_rate() {
        for (from, to, area) in [(0, 4, 8.0), (4, 15, 42.0), (12, 18, 0.0), (6, 25, 42.0)] {
            assert!((curve().mass(at(from), at(to)) - area).abs() < 1e-9);
        }
    }

    #[test]
    fn after_inverts_mass_and_skips_silence() {
        for (from, mass, to) in [(0, 8.0, 4), (4, 10.0, 6), (6, 42.0, 25), (12, 2.0, 21)] {
            assert_eq!(curve().after(at(from), mass), at(to));
        }
        let silence = RateCurve::through(&[(at(0), 0.0), (at(9), 0.0)]);
        assert_eq!(silence.after(at(1), 1.0), Instant::NEVER);
    }

    #[test]
    fn the_peak_may_lie_at_a_corner() {
        assert!((curve().peak(at(5), at(25)) - 10.0).abs() < 1e-9);
        assert!((curve().peak(at(12), at(25)) - 2.0).abs() < 1e-9);
    }
}
