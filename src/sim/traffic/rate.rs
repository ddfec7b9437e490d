//! A request rate over a whole run, as a change of time scale: the integral of the rate, called
//! its mass, turns a Poisson stream of any varying rate into one of rate 1.

use std::collections::HashMap;

use crate::scenario::{Demand, Group, Rate, Scenario};
use crate::time::{Instant, Span};

#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct RateCurve {
    /// Never empty. The last lasts for ever.
    segments: Vec<Segment>,
    /// By segment: its highest rate, were no later phase to cut it short.
    crests: Vec<f64>,
    /// From each moment on, the rate is at most so many requests per second.
    ceilings: Vec<(Instant, f64)>,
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
    /// A Poisson group's rate through all phases, scaled in each by `part`. No stretch of it depends
    /// on a later one, so that a longer run begins with the same draws.
    pub fn of(scenario: &Scenario, group: usize, part: impl Fn(&Group) -> f64) -> Self {
        let ends = (scenario.phases().skip(1).map(|(from, _)| from)).chain([Instant::NEVER]);
        let (mut curve, mut peaks) = (Self::default(), HashMap::new());
        for ((from, phase), to) in scenario.phases().zip(ends) {
            let settings = &phase.groups[group];
            if let Demand::Poisson(rate) = &settings.traffic.demand {
                let peak = peaks
                    .entry(rate.points.as_ptr())
                    .or_insert_with(|| rate.peak());
                curve.ceilings.push((from, *peak * part(settings)));
                curve.extend(rate, part(settings), from, to);
            }
        }
        curve
    }

    fn extend(&mut self, curve: &Rate, part: f64, mut from: Instant, to: Instant) {
        while from < to {
            let next = curve.points.partition_point(|&(at, _)| at <= from);
            let slope = match curve.points[next.saturating_sub(1)..] {
                [(start, low), (end, high), ..] if next > 0 => {
                    (high - low) * part / 1e9 / (end - start).nanos() as f64
                }
                _ => 0.0,
            };
            let (rate, last) = (curve.at(from) * part / 1e9, self.segments.last());
            let end_rate = curve
                .points
                .get(next)
                .filter(|_| slope > 0.0)
                .map_or(0.0, |it| it.1);
            if last.is_none_or(|last| (last.slope, slope, last.rate) != (0.0, 0.0, rate)) {
                let mass_before = last.map_or(0.0, |it| it.mass_before + it.mass(it.from, from));
                self.flat = (last.is_none() && slope == 0.0).then(|| (rate, rate.recip()));
                self.crests.push(rate.max(end_rate * part / 1e9));
                self.segments.push(Segment {
                    from,
                    rate,
                    slope,
                    mass_before,
                });
            }
            from = curve.points.get(next).map_or(Instant::NEVER, |&(at, _)| at);
        }
    }

    /// Steps that are at least `factor` times any rate of the last `reach`.
    pub fn envelope(&self, reach: Span, factor: f64) -> Self {
        let starts = self.segments.iter().map(|it| it.from);
        let mut steps = Vec::from_iter(starts.clone().chain(starts.map(|from| from + reach)));
        steps.sort_unstable();
        steps.dedup();
        let mut curve = Self::default();
        for from in steps {
            let recent = &self.crests[self.position(from - reach)..=self.position(from)];
            let rate = factor * recent.iter().fold(0.0, |most, &it| it.max(most)) * 1e9;
            if curve.ceilings.last().is_none_or(|last| last.1 != rate) {
                curve.ceilings.push((from, rate));
                curve.extend(&Rate::constant(rate), 1.0, from, Instant::NEVER);
            }
        }
        curve
    }

    fn position(&self, time: Instant) -> usize {
        self.segments[1..].partition_point(|segment| segment.from <= time)
    }

    /// Requests per second.
    pub fn at(&self, time: Instant) -> f64 {
        self.segments[self.position(time)].rate_at(time) * 1e9
    }

    /// A bound on the requests per second from `time` on, and until when it holds.
    pub fn ceiling(&self, time: Instant) -> (f64, Instant) {
        let next = self.ceilings.partition_point(|&(from, _)| from <= time);
        let until = self.ceilings.get(next).map_or(Instant::NEVER, |it| it.0);
        (self.ceilings[next - 1].1, until)
    }

    pub fn peak(&self) -> f64 {
        self.ceilings.iter().fold(0.0, |most, it| most.max(it.1))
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
    use crate::time::Span;

    fn at(seconds: i64) -> Instant {
        Instant::START + Span::from_secs(seconds)
    }

    fn through(points: &[(Instant, f64)]) -> RateCurve {
        let (mut curve, points) = (RateCurve::default(), points.into());
        curve.extend(&Rate { points }, 1.0, Instant::START, Instant::NEVER);
        curve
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
        through(&points.map(|(second, rate)| (at(second), rate)))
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
        let silence = through(&[(at(0), 0.0), (at(9), 0.0)]);
        assert_eq!(silence.after(at(1), 1.0), Instant::NEVER);
    }
}
