//! The settings of a scenario as they were written, which the model keeps.

use std::sync::Arc;

use super::SetInForce;
use super::attachments::Attachments;
use super::error::ScenarioError;
use super::tree::Node;
use crate::import::Summary;

/// What a scenario was built from, for showing it and for pointing at its settings.
#[derive(Debug)]
pub(super) struct Written {
    pub root: Node,
    pub groups: Vec<GroupTree>,
    pub sets: Vec<SetEvent>,
    /// What each file that the scenario names was found to hold.
    pub files: Vec<Summary>,
    pub attachments: Arc<Attachments>,
}

/// The settings in force for one group.
#[derive(Clone, Debug)]
pub(super) struct GroupTree {
    pub name: Option<String>,
    pub tree: Node,
}

impl GroupTree {
    /// Says which group `error` arose in.
    pub fn blame(&self, error: ScenarioError) -> ScenarioError {
        match &self.name {
            Some(name) => error.note(format!("in group `{name}`")),
            None => error,
        }
    }
}

/// An event that changes settings.
#[derive(Debug)]
pub(super) struct SetEvent {
    pub name: String,
    pub effect: SetInForce,
    pub group: Option<Arc<str>>,
    pub settings: Node,
}
