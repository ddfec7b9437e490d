//! What set a strain off. Causes are tried from the closest fit in time to the loosest.

use super::steady::{rate_at, with_headroom};
use super::strain::Strain;
use crate::metrics::{Metric, Run};
use crate::scenario::{Action, Demand, Event, Level, Scenario, Start};
use crate::study::layers::{guarding_layers, last_layers, timing_layers};
use crate::study::remedy::lifetime;
use crate::time::{Instant, Span};

#[derive(Clone, Copy)]
pub(super) enum Trigger<'a> {
    Expiries,
    /// The layer next to the database was empty at 0.
    EmptyStart,
    /// It took entries away at this moment.
    Event(&'a Event, Instant),
    /// Requests per second before and after.
    Traffic(f64, f64),
    /// A `set` event.
    Setting,
}

impl<'a> Trigger<'a> {
    pub fn takes_many_keys(self) -> bool {
        !matches!(self, Trigger::Setting)
    }

    pub fn of(scenario: &'a Scenario, run: &Run, strain: &Strain<'_>) -> Option<Self> {
        let scene = Scene {
            scenario,
            run,
            strain,
        };
        // A pool fills within a few query times of what fills it.
        let lag = Span::from_seconds(5.0 * strain.query_time()).max(Span::SECOND);
        let lives = guarding_layers(scenario).map(|it| lifetime::shortest(it.layer));
        let shortest_life = lives.min().unwrap_or(Span::FOREVER);
        let emptied = scene.emptied_within(lag);
        let is_clock_jump = matches!(
            emptied,
            Some(Trigger::Event(event, _)) if matches!(event.action, Action::ClockJump(_))
        );
        let expiries = |fit: bool| fit.then_some(Trigger::Expiries);
        expiries(!is_clock_jump && scene.expiries_peak(strain.onset, lag))
            .or(emptied)
            .or_else(|| scene.traffic_rose(lag))
            .or_else(|| scene.changed_within(lag))
            .or_else(|| expiries(scene.expiries_peak(run.evidence.peak_at, lag + scene.spread())))
            .or_else(|| scene.emptied_within(shortest_life.scaled(0.9)))
            .or_else(|| expiries(scene.has_wave_at_some_time(shortest_life)))
    }
}

struct Scene<'a, 'b> {
    scenario: &'a Scenario,
    run: &'b Run,
    strain: &'b Strain<'b>,
}

impl<'a> Scene<'a, '_> {
    /// The earliest moment that counts as `lag` before the onset. A strain that is there when the
    /// warm-up ends may have begun at any time in it.
    fn since(&self, lag: Span) -> Instant {
        match self.strain.onset {
            onset if onset.since_start() <= self.scenario.warmup => Instant::START,
            onset => onset - lag,
        }
    }

    /// Whether the shared cache's busiest second of expiries stands out from chance.
    fn has_burst_of_expiries(&self) -> bool {
        let most = self.run.figure(Metric::PeakExpiriesPerS);
        most >= with_headroom(1.2 * self.strain.steady.queries_per_s, 1)
    }

    /// Whether that second lies between `lag` before the onset and `until`.
    fn expiries_peak(&self, until: Instant, lag: Span) -> bool {
        let at = self.run.evidence.peak_expiries_at;
        self.has_burst_of_expiries()
            && at + Span::SECOND > self.strain.onset - lag
            && at <= until + lag
    }

    /// The widest spread of any TTL.
    fn spread(&self) -> Span {
        let spreads = last_layers(self.scenario).flat_map(|it| {
            let policy = &it.layer.ttl;
            policy.ranges(policy.base).map(|(least, most)| most - least)
        });
        spreads.max().unwrap_or(Span::ZERO)
    }

    /// For a wave that is not the largest, or whose expiries are not counted: those of the upper
    /// layers, and entries that a timer reloads.
    fn has_wave_at_some_time(&self, shortest_life: Span) -> bool {
        let (scenario, strain) = (self.scenario, self.strain);
        let has_uncounted_wave = timing_layers(scenario).any(|it| {
            let is_counted = it.level == Level::Cache && it.layer.refresh_timer.is_none();
            let is_in_step = !matches!(it.layer.start, Start::Steady)
                || it.layer.ttl.align.is_some()
                || scenario.events.iter().any(|event| event.at < strain.onset);
            !is_counted && is_in_step
        });
        let mut groups = scenario.groups().iter();
        let has_unseen_bursts = groups.any(|it| matches!(it.traffic.demand, Demand::Replay(_)));
        let is_above_chance = strain.keys > strain.steady_need() || !strain.is_tight();
        strain.onset.since_start() >= shortest_life
            && is_above_chance
            && (has_uncounted_wave || self.has_burst_of_expiries() && !has_unseen_bursts)
    }

    /// The last thing that left keys absent, if it ended no more than `lag` before the onset.
    fn emptied_within(&self, lag: Span) -> Option<Trigger<'a>> {
        let (scenario, since) = (self.scenario, self.since(lag));
        let events = scenario.events.iter().filter_map(|event| {
            let delay = self.takes_entries_after(event)?;
            let until = self.strain.onset + Span::from_nanos(1);
            let at = event.schedule().last_before(until)?;
            (at + event.over + delay >= since).then_some((event, at))
        });
        let event = events.max_by_key(|&(_, at)| at);
        let starts_empty = last_layers(scenario).any(|it| matches!(it.layer.start, Start::Cold));
        let start = (starts_empty && since <= Instant::START).then_some(Trigger::EmptyStart);
        event.map(|(event, at)| Trigger::Event(event, at)).or(start)
    }

    /// How long after acting the event has taken entries away, if it does.
    fn takes_entries_after(&self, event: &Event) -> Option<Span> {
        match event.action {
            Action::Write { .. } => None,
            Action::ClockJump(jump) => (jump > Span::ZERO).then_some(Span::ZERO),
            Action::Flush { .. } | Action::Restart { .. } => Some(Span::ZERO),
            Action::Change { .. } => {
                let layers = last_layers(self.scenario);
                let layers = layers.filter(|it| event.group.is_none_or(|only| only == it.index));
                let delays = layers.filter_map(|it| Some(it.layer.invalidation?.delay));
                delays
                    .map(|it| Span::from_seconds(2.0 * it.mean_seconds()))
                    .max()
            }
        }
    }

    fn traffic_rose(&self, lag: Span) -> Option<Trigger<'a>> {
        let rate = |at: Instant| rate_at(self.scenario, at.max(Instant::START));
        let earlier = [1.0, 10.0, 60.0].map(|lags| rate(self.strain.onset - lag.scaled(lags)));
        let before = earlier.into_iter().fold(f64::INFINITY, f64::min);
        let after = rate(self.strain.onset).max(rate(self.run.evidence.peak_at));
        let is_in_wave = self.expiries_peak(self.strain.onset, lag + self.spread());
        (after >= 2.0 * before && !is_in_wave).then_some(Trigger::Traffic(before, after))
    }

    fn changed_within(&self, lag: Span) -> Option<Trigger<'a>> {
        let onset = self.strain.onset;
        let mut changes = self.scenario.phases().skip(1);
        let is_recent = changes.any(|(at, _)| self.since(lag) <= at && at <= onset);
        let is_outage = self.scenario.phase_at(onset).db.errors >= 0.5;
        (is_recent || is_outage).then_some(Trigger::Setting)
    }
}
