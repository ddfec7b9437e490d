//! What validating all the points of one variant has shown.

use indexmap::{IndexMap, IndexSet};

use super::assumption;
use crate::scenario::{Scenario, Warning};
use crate::text::counted;

/// A varied `warmup` makes an assumption of each value.
const ASSUMPTIONS_AT_MOST: usize = 4;

pub(super) struct Survey {
    pub first: Scenario,
    pub always_checked: bool,
    points: usize,
    assumptions: IndexSet<String>,
    topics: IndexMap<String, Topic>,
}

/// The warnings on one topic.
struct Topic {
    gravest: Warning,
    /// Where the gravest arose.
    point: usize,
    points: usize,
    always_alike: bool,
}

impl Survey {
    pub fn new(first: Scenario) -> Self {
        Self {
            first,
            always_checked: true,
            points: 0,
            assumptions: IndexSet::new(),
            topics: IndexMap::new(),
        }
    }

    pub fn take_in(&mut self, point: usize, scenario: &Scenario) {
        self.points += 1;
        self.always_checked &= !scenario.checks.is_empty();
        self.assumptions.insert(assumption(scenario));
        self.assumptions.truncate(ASSUMPTIONS_AT_MOST + 1);
        for warning in scenario.concerns() {
            let topic = self.topics.entry(warning.topic.clone());
            let topic = topic.or_insert_with(|| Topic {
                gravest: warning.clone(),
                point,
                points: 0,
                always_alike: true,
            });
            topic.points += 1;
            topic.always_alike &= warning.text == topic.gravest.text;
            if warning.gravity > topic.gravest.gravity {
                (topic.gravest, topic.point) = (warning, point);
            }
        }
    }

    /// As [`assumption`], with each that some point makes.
    pub fn assumption(&self) -> String {
        let mut clauses: Vec<_> = self.assumptions.iter().map(String::as_str).collect();
        if let Some(rest) = clauses.get_mut(ASSUMPTIONS_AT_MOST) {
            *rest = "others";
        }
        clauses.join(", or ")
    }

    /// One for each topic; `name` gives a point's varied settings.
    pub fn warnings(&self, name: impl Fn(usize) -> String) -> Vec<String> {
        let warnings = self.topics.values().map(|topic| {
            let (text, point) = (&topic.gravest.text, name(topic.point));
            match topic.points {
                all if all >= self.points && topic.always_alike => text.clone(),
                some => format!("{}: {text}", place(point, some)),
            }
        });
        warnings.collect()
    }
}

/// Where a warning arose: at the named point, which is one of so many.
pub(super) fn place(name: String, points: usize) -> String {
    match points - 1 {
        0 => format!("at {name}"),
        others => format!(
            "at {name}, and likewise at {}",
            counted(others as f64, "other point")
        ),
    }
}
