//! Turns one group's slept spans into metrics.
//!
//! Counts are Poisson draws from the spans' summed masses, made once at the end and then split over
//! the timeline, so `interval` changes no total. Ages come from a thinned sample of the hits, and
//! the greatest age from drawing the last hit of each span that could hold it.

use crate::metrics::{Frame, Recorder, Rows};
use crate::scenario::{Group, Level};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::sim::traffic::RateCurve;
use crate::time::{Instant, Span};

/// Enough to place the 99th percentile within about 0.03 of a percentile.
const AGE_SAMPLES: f64 = 100_000.0;

/// Hits on one value, by one stream.
#[derive(Clone, Copy)]
pub(super) struct Slept {
    pub from: Instant,
    pub to: Instant,
    pub share: f64,
    pub born: Instant,
    pub outdated: bool,
}

/// Spans enter the timeline as differences, so that a long one costs no more than a short one.
#[derive(Clone, Copy, Default)]
struct Edge {
    /// The change in the sleeping share, as if from the row's start.
    share: f64,
    /// What that counts too much.
    excess: f64,
}

pub(super) struct Ledger {
    group: usize,
    frame: Frame,
    lookup_time: Span,
    budget: Option<Span>,
    /// Expected hits past the warm-up, by whether they are outdated and whether over budget.
    mass: [[f64; 2]; 2],
    warm_up_mass: f64,
    edges: Rows<Edge>,
    hits_per_sample: u64,
    mass_to_next_sample: f64,
    mass_to_next_record: f64,
    rng: Rng,
}

impl Ledger {
    pub fn new(index: usize, group: &Group, rate: &RateCurve, frame: Frame, seed: Seed) -> Self {
        let mut rng = seed.rng(Concern::Reporting);
        let hits_per_sample = (rate.mass(frame.measured_from, frame.end) / AGE_SAMPLES)
            .ceil()
            .max(1.0);
        Self {
            group: index,
            frame,
            lookup_time: group
                .path()
                .next()
                .map_or(Span::ZERO, |(_, front)| front.latency),
            budget: group.traffic.stale_budget,
            mass: Default::default(),
            warm_up_mass: 0.0,
            edges: frame.rows(),
            hits_per_sample: hits_per_sample as u64,
            mass_to_next_sample: rng.exponential() * hits_per_sample,
            mass_to_next_record: rng.exponential(),
            rng,
        }
    }

    pub fn end(&self) -> Instant {
        self.frame.end
    }

    #[inline]
    pub fn enter(&mut self, slept: Slept, rate: &RateCurve, recorder: &mut Recorder) {
        if self.frame.interval.is_some() {
            for (time, share) in [(slept.from, slept.share), (slept.to, -slept.share)] {
                let (start, edge) = self.edges.around(time);
                edge.share += share;
                edge.excess += share * rate.mass(start, time);
            }
        }
        let Slept { share, to, .. } = slept;
        let from = self.frame.measured_from.clamp(slept.from, to);
        if slept.from < from {
            self.warm_up_mass += share * rate.mass(slept.from, from);
        }
        if from < to {
            // A value is judged when it is given, one lookup after the request arrived.
            let age_zero_at = slept.born - self.lookup_time;
            let mass = share * rate.mass(from, to);
            let over_budget = self.budget.map_or(0.0, |budget| {
                share * rate.mass((age_zero_at + budget).clamp(from, to), to)
            });
            let by_budget = &mut self.mass[usize::from(slept.outdated)];
            by_budget[0] += (mass - over_budget).max(0.0);
            by_budget[1] += over_budget;
            let measured = Slept {
                from,
                born: age_zero_at,
                ..slept
            };
            self.sample_ages(measured, mass, rate, recorder);
        }
    }

    /// Both samples are Poisson streams that run on from span to span, so most spans draw nothing.
    #[inline(always)]
    fn sample_ages(&mut self, slept: Slept, mass: f64, rate: &RateCurve, recorder: &mut Recorder) {
        let ages = &mut recorder.tally(self.group, slept.from).age;
        let age_after =
            |mass: f64| rate.after(slept.from, mass / slept.share).min(slept.to) - slept.born;
        // This one goes back from each span's end, over the part that would set a record.
        let record_from = (slept.born + ages.max()).clamp(slept.from, slept.to);
        let record_mass = slept.share * rate.mass(record_from, slept.to);
        let mass = (mass - record_mass.min(self.mass_to_next_record)).max(0.0);
        self.mass_to_next_record -= record_mass;
        if self.mass_to_next_record < 0.0 {
            ages.raise_max(age_after(mass));
            // It joins the sample like any other, so that both tell of the same hits.
            if self.rng.chance((self.hits_per_sample as f64).recip()) {
                ages.record_estimate(age_after(mass), self.hits_per_sample);
            }
            self.mass_to_next_record = self.rng.exponential();
        }
        while self.mass_to_next_sample < mass {
            ages.record_estimate(age_after(self.mass_to_next_sample), self.hits_per_sample);
            self.mass_to_next_sample += self.rng.exponential() * self.hits_per_sample as f64;
        }
        self.mass_to_next_sample -= mass;
    }

    pub fn close(
        mut self,
        front: Level,
        rate: &RateCurve,
        ended: Instant,
        recorder: &mut Recorder,
    ) {
        let [[plain, over_budget], [outdated, both]] = self
            .mass
            .map(|masses| masses.map(|mass| self.rng.poisson(mass)));
        let hits = plain + over_budget + outdated + both;
        let tally = recorder.tally(self.group, self.frame.measured_from);
        tally.add_plain_hits(front as usize, hits, self.lookup_time);
        tally.outdated += outdated + both;
        tally.over_budget += over_budget + both;
        if self.frame.interval.is_some() {
            self.spread_over_timeline(hits, rate, ended, recorder);
        }
    }

    fn spread_over_timeline(
        &mut self,
        hits: u64,
        rate: &RateCurve,
        ended: Instant,
        recorder: &mut Recorder,
    ) {
        let (mut share, mut warm_up_left) = (0.0, self.warm_up_mass);
        let mut measured = Vec::new();
        for (from, to, edge) in self.edges.across(Instant::START, ended) {
            share += edge.share;
            let mut mass = (share * rate.mass(from, to) - edge.excess).max(0.0);
            if from < self.frame.measured_from {
                let in_warm_up = if to <= self.frame.measured_from {
                    mass
                } else {
                    warm_up_left.clamp(0.0, mass)
                };
                recorder.hits_in_row(from, self.rng.poisson(in_warm_up));
                warm_up_left -= in_warm_up;
                mass -= in_warm_up;
            }
            measured.push((from, mass));
        }
        // A multinomial, as one binomial for each row given the rows after it.
        let up_to_each = measured.iter().scan(0.0, |sum, &(_, mass)| {
            *sum += mass;
            Some(*sum)
        });
        let up_to_each: Vec<f64> = up_to_each.collect();
        let mut left = hits;
        for (&(from, mass), up_to) in measured
            .iter()
            .zip(up_to_each)
            .rev()
            .filter(|&(_, up_to)| up_to > 0.0)
        {
            let in_row = self.rng.binomial(left, mass / up_to);
            recorder.hits_in_row(from, in_row);
            left -= in_row;
        }
    }
}
