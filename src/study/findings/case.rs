//! One spell of one run, as the findings see it.

use super::strain::Strain;
use super::{Explained, Finding};
use crate::fact::{Cause, EventId, Failure};
use crate::metrics::{Activity, Incident, Metric, Run, Spell, Stretch};
use crate::scenario::{Action, Event, Group, Scenario, SetInForce};
use crate::text::{clock, counted, duration, percent, printable};
use crate::time::{Instant, Span};

pub(super) struct Case<'a> {
    pub scenario: &'a Scenario,
    pub number: u32,
    pub run: &'a Run,
    pub spell: &'a Spell,
    /// `None` where `spell` stands for the whole run.
    index: Option<usize>,
    /// Of all groups.
    pub activity: Activity,
    /// `None` if loads were not what ran short of room.
    pub strain: Option<Strain<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(
        scenario: &'a Scenario,
        number: u32,
        run: &'a Run,
        spell: &'a Spell,
        index: Option<usize>,
    ) -> Self {
        Self {
            strain: Strain::of(scenario, run, spell),
            activity: Activity::total(&spell.activity),
            scenario,
            number,
            run,
            spell,
            index,
        }
    }

    /// The strain, if it is more than the steady load.
    pub fn surge(&self) -> Option<&Strain<'a>> {
        self.strain.as_ref().filter(|it| !it.is_steady_overload())
    }

    pub fn failures(&self, kinds: &[Failure]) -> f64 {
        self.activity.failures.sum(|it| kinds.contains(&it))
    }

    /// The group that has most of something.
    pub fn group_with_most(&self, count: impl Fn(&Activity) -> f64) -> usize {
        let counts = self.spell.activity.iter().map(count).enumerate().rev();
        counts
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .map_or(0, |(group, _)| group)
    }

    /// The share of the spell's loads that had such a cause, in one group or in all.
    pub fn share(&self, group: Option<usize>, wanted: impl Fn(Cause) -> bool) -> f64 {
        let activity = group.map_or(&self.activity, |it| &self.spell.activity[it]);
        activity.loads.sum(|(cause, _)| wanted(cause)) / self.spell.loads().max(1.0)
    }

    /// The `set` event that had given a group one of these settings, at a moment or just before.
    pub fn setter(&self, group: usize, paths: &[&str], at: Instant) -> Option<&'a SetInForce> {
        let moments = [at, (at - Span::SECOND).max(Instant::START)].into_iter();
        moments
            .filter_map(|at| self.scenario.phase_at(at).setter(group, paths))
            .next()
    }

    /// The restart that had instances down between the start of the spell and `until`.
    pub fn deploy(&self, until: Instant) -> Option<&'a Event> {
        self.scenario.events.iter().find(|it| {
            let began = it.schedule.last_before(until + Span::from_nanos(1));
            matches!(it.action, Action::Restart { down, .. } if down > Span::ZERO)
                && began.is_some_and(|began| self.spell.stretch.from < began + it.length())
        })
    }

    pub fn of_group(&self, group: usize) -> String {
        of_group(&self.scenario.groups()[group])
    }

    /// "the event `deploy`"
    pub fn event(&self, id: EventId) -> String {
        format!("the event `{}`", printable(self.scenario.event_name(id)))
    }

    /// " during the event `deploy`", or nothing.
    pub fn during(&self, event: Option<EventId>) -> String {
        event.map_or_else(String::new, |it| format!(" during {}", self.event(it)))
    }

    /// "in the 14 s from 3m00s"
    pub fn when(&self) -> String {
        match (self.index, self.spell.stretch) {
            (None, _) => "over the run".to_owned(),
            (_, it) if it.length() < Span::from_millis(1) => format!("at {}", clock(it.from)),
            (_, it) => format!("in the {} from {}", duration(it.length()), clock(it.from)),
        }
    }

    pub fn explained(&self, share: Option<f64>) -> Option<Explained> {
        let (stretch, loads) = (self.spell.stretch, self.spell.loads());
        self.index.map(|index| Explained {
            index,
            stretch,
            loads,
            share,
            event: None,
        })
    }

    /// A finding that need only go away.
    pub fn note(&self, kind: &'static str, title: &'static str, evidence: String) -> Finding {
        let spells = Vec::from_iter(self.explained(None));
        Finding {
            spells,
            ..Finding::new(kind, title, self.number, evidence)
        }
    }

    /// A finding whose remedies must end the spell.
    pub fn blame(
        &self,
        (kind, title): (&'static str, &'static str),
        group: Option<usize>,
        event: Option<EventId>,
        evidence: String,
    ) -> Finding {
        let is_cause = true;
        Finding {
            group,
            event,
            is_cause,
            ..self.note(kind, title, evidence)
        }
    }

    /// The same for loads of one group, whose `share` and peak end the evidence.
    pub fn blame_loads(
        &self,
        name: (&'static str, &'static str),
        group: usize,
        event: Option<EventId>,
        share: f64,
        cause: String,
    ) -> Finding {
        let evidence = format!(
            "{cause} That accounts{} for {} of the {} {}. {}{}",
            in_group(&self.scenario.groups()[group]),
            percent((share * 1e3).round() / 1e3),
            counted(self.spell.loads(), "load"),
            self.when(),
            self.strain.as_ref().map_or_else(String::new, Strain::peak),
            self.toll(),
        );
        let spells = Vec::from_iter(self.explained(Some(share)));
        Finding {
            spells,
            ..self.blame(name, Some(group), event, evidence)
        }
    }

    /// " 12 requests failed.", or nothing.
    pub fn toll(&self) -> String {
        match self.activity.count(Incident::FailedRequest) {
            0.0 => String::new(),
            failed => format!(" {} failed.", counted(failed, "request")),
        }
    }
}

pub(super) fn whole_run(run: &Run) -> Spell {
    Spell {
        stretch: Stretch {
            from: Instant::START,
            to: run.ended,
        },
        activity: run.groups.iter().map(|it| it.activity.clone()).collect(),
        ..Spell::default()
    }
}

/// The failures that came too thinly to make a spell, if there were any.
pub(super) fn stray_failures(run: &Run) -> Option<Spell> {
    let (mut rest, mut failed) = (whole_run(run), run.figure(Metric::Failed));
    for spell in &run.evidence.spells {
        for (rest, part) in rest.activity.iter_mut().zip(&spell.activity) {
            rest.failures.remove(&part.failures);
            rest.incidents.remove(&part.incidents);
            failed -= part.count(Incident::FailedRequest);
        }
    }
    // Next to a spell, a few belong to its edges.
    (failed > 0.1 * run.figure(Metric::Failed)).then_some(rest)
}

/// ", in group `prices`,", or nothing in a scenario without groups.
fn in_group(group: &Group) -> String {
    match printable(&group.mention("in")) {
        mention if mention.is_empty() => mention,
        mention => format!(",{mention},"),
    }
}

/// " of group `prices`", or nothing in a scenario without groups.
pub(super) fn of_group(group: &Group) -> String {
    printable(&group.mention("of"))
}
