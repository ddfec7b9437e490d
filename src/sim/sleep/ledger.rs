//! How old the values behind one group's slept hits were.
//!
//! Ages come from a thinned sample of the hits, and the greatest age from drawing the last hit of
//! each span that could hold it.

use super::rate::SleptRate;
use crate::fact::{Fact, Observer};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::time::{Instant, Span};

/// Enough to place the 99th percentile within about 0.03 of a percentile.
const AGE_SAMPLES: f64 = 100_000.0;

/// Hits on one value, by one stream. A hit that arrives at `born` is of age zero when it is given.
#[derive(Clone, Copy)]
pub(super) struct SleptSpan {
    pub from: Instant,
    pub to: Instant,
    pub share: f64,
    pub born: Instant,
    pub outdated: bool,
}

pub(super) struct Ledger {
    group: usize,
    budget: Option<Span>,
    /// Expected hits: all, those that are outdated, and those over budget.
    masses: [f64; 3],
    oldest: Span,
    hits_per_sample: u64,
    mass_to_next_sample: f64,
    mass_to_next_record: f64,
    rng: Rng,
}

impl Ledger {
    pub fn new(group: usize, budget: Option<Span>, most_hits: f64, seed: Seed) -> Self {
        let mut rng = seed.rng(Concern::Reporting);
        let hits_per_sample = (most_hits / AGE_SAMPLES).ceil().max(1.0);
        Self {
            group,
            budget,
            masses: [0.0; 3],
            oldest: Span::ZERO,
            hits_per_sample: hits_per_sample as u64,
            mass_to_next_sample: rng.exponential() * hits_per_sample,
            mass_to_next_record: rng.exponential(),
            rng,
        }
    }

    /// Leaves only the greatest age to this ledger, where a sample of whole requests gives the others.
    pub fn stop_sampling(&mut self) {
        (self.hits_per_sample, self.mass_to_next_sample) = (u64::MAX, f64::INFINITY);
    }

    /// Both samples are Poisson streams that run on from span to span, so most spans draw nothing.
    #[inline(always)]
    pub fn enter(
        &mut self,
        span: SleptSpan,
        rate: &SleptRate,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let SleptSpan {
            from,
            to,
            share,
            born,
            outdated,
        } = span;
        let older_than = |age| match born + age {
            old if old >= to => 0.0,
            old => share * rate.mass(old.max(from), to),
        };
        let mass = share * rate.mass(from, to);
        self.masses[0] += mass;
        self.masses[1] += if outdated { mass } else { 0.0 };
        self.masses[2] += self.budget.map_or(0.0, older_than);

        // One stream goes back from each span's end, over the part that would set a record.
        let record_mass = older_than(self.oldest);
        let mass = (mass - record_mass.min(self.mass_to_next_record)).max(0.0);
        self.mass_to_next_record -= record_mass;
        if self.mass_to_next_record < 0.0 || self.mass_to_next_sample < mass {
            self.sample(span, mass, rate, now, observer);
        }
        self.mass_to_next_sample -= mass;
    }

    /// Enters a hit that is known to have come.
    #[inline]
    pub fn enter_hit(
        &mut self,
        age: Span,
        outdated: bool,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let kinds = kinds(age, outdated, self.budget);
        (self.masses.iter_mut().zip(kinds)).for_each(|(mass, is)| *mass += f64::from(is));
        if age > self.oldest {
            self.oldest = age;
            observer.observe(now, Fact::SleptAge(self.group, age, 0));
        }
        if self.rng.fraction() * (self.hits_per_sample as f64) < 1.0 {
            observer.observe(now, Fact::SleptAge(self.group, age, self.hits_per_sample));
        }
    }

    /// Reports a request of a sample of whole ones, which stands for `weight` of them, and adds it to `counts`.
    pub fn report_sampled(
        &self,
        (age, outdated): (Span, bool),
        weight: u64,
        counts: &mut [u64; 3],
        now: Instant,
        observer: &mut impl Observer,
    ) {
        // It may be the oldest, and it stands for others.
        for hits in [0, weight] {
            observer.observe(now, Fact::SleptAge(self.group, age, hits));
        }
        let kinds = kinds(age, outdated, self.budget);
        (counts.iter_mut().zip(kinds)).for_each(|(count, is)| *count += u64::from(is));
    }

    /// `mass` is that of the span's hits before the one that sets a record, if one does.
    #[inline(never)]
    fn sample(
        &mut self,
        span: SleptSpan,
        mass: f64,
        rate: &SleptRate,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let age_after =
            |mass: f64| rate.after(span.from, mass / span.share).min(span.to) - span.born;
        let mut report = |age, hits| observer.observe(now, Fact::SleptAge(self.group, age, hits));
        if self.mass_to_next_record < 0.0 {
            self.oldest = self.oldest.max(age_after(mass));
            report(self.oldest, 0);
            // It joins the sample like any other, so that both tell of the same hits.
            if self.rng.chance((self.hits_per_sample as f64).recip()) {
                report(age_after(mass), self.hits_per_sample);
            }
            self.mass_to_next_record = self.rng.exponential();
        }
        while self.mass_to_next_sample < mass {
            report(age_after(self.mass_to_next_sample), self.hits_per_sample);
            self.mass_to_next_sample += self.rng.exponential() * self.hits_per_sample as f64;
        }
    }

    /// Reports how many of the `hits` were outdated, and how many over budget.
    pub fn close(&mut self, hits: u64, now: Instant, observer: &mut impl Observer) {
        let [outdated, over_budget] = self
            .old_shares()
            .map(|share| self.rng.binomial(hits, share));
        observer.observe(now, Fact::SleptOld(self.group, outdated, over_budget));
    }

    /// The same for requests of so many `keys`, from the `counts` of such a sample. What is too rare to be
    /// in that is taken from the keys.
    pub fn close_sampled(
        &mut self,
        hits: u64,
        keys: f64,
        counts: [u64; 3],
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let (sampled, shares) = (counts[0].max(1) as f64, self.old_shares());
        let [outdated, over_budget] = [0, 1].map(|kind| match counts[kind + 1] {
            0 => self
                .rng
                .binomial(hits, (keys * shares[kind]).min(sampled.recip())),
            seen => ((hits as f64 * seen as f64 / sampled + self.rng.fraction()) as u64).min(hits),
        });
        observer.observe(now, Fact::SleptOld(self.group, outdated, over_budget));
    }

    fn old_shares(&self) -> [f64; 2] {
        let [all, old @ ..] = self.masses;
        old.map(|mass| if mass > 0.0 { mass / all } else { 0.0 })
    }
}

/// Whether a hit counts among all, the outdated, and those over budget.
#[inline]
fn kinds(age: Span, outdated: bool, budget: Option<Span>) -> [bool; 3] {
    [true, outdated, budget.is_some_and(|it| age > it)]
}
