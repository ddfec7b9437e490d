//! The signatures of the parser, whose bodies follow.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::{Check, Scenario};
use crate::time::Instant;

pub(crate) const MAX_SWEEP_POINTS: usize = 100_000;

/// What is wrong with a scenario.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ScenarioError(String);

/// A scenario file.
#[derive(Debug)]
pub struct ScenarioFile(());

#[allow(missing_docs)]
impl ScenarioFile {
    pub fn open(_path: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        todo!()
    }
    pub fn parse(_name: &str, _text: &str) -> Result<Self, ScenarioError> {
        todo!()
    }
    pub fn stem(&self) -> &str {
        todo!()
    }
    pub fn variants(&self) -> &[String] {
        todo!()
    }
    pub fn declares_variants(&self) -> bool {
        todo!()
    }
    pub fn select(&self, _names: &[String]) -> Result<Vec<&str>, ScenarioError> {
        todo!()
    }
    pub fn resolve(
        &self,
        _variant: &str,
        _overrides: &[Override],
    ) -> Result<Scenario, ScenarioError> {
        todo!()
    }
}

/// A setting given from outside the file.
#[derive(Clone, Debug)]
pub struct Override(());

impl Override {
    pub(crate) fn from_flag(_flag: &str, _path: &str, _value: &str) -> Result<Self, ScenarioError> {
        todo!()
    }
    pub(crate) fn check(_text: &str) -> Result<Self, ScenarioError> {
        todo!()
    }
    pub(crate) fn path(&self) -> &str {
        todo!()
    }
    pub(crate) fn value(&self) -> &str {
        todo!()
    }
    pub(crate) fn to_toml(&self) -> String {
        todo!()
    }
}

impl FromStr for Override {
    type Err = ScenarioError;
    fn from_str(_: &str) -> Result<Self, ScenarioError> {
        todo!()
    }
}

impl fmt::Display for Override {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Vary {
    pub path: String,
    pub values: Vec<VaryValue>,
}

#[derive(Clone, Debug)]
pub(crate) struct VaryValue {
    pub text: String,
    pub quantity: Option<Quantity>,
    pub setting: Override,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quantity {
    pub number: f64,
    pub unit: QuantityUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QuantityUnit {
    Plain,
    Share,
    Seconds,
}

impl FromStr for Vary {
    type Err = ScenarioError;
    fn from_str(_: &str) -> Result<Self, ScenarioError> {
        todo!()
    }
}

impl Check {
    pub fn holds(&self, _value: f64) -> bool {
        todo!()
    }
}

impl fmt::Display for Check {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

#[allow(missing_docs)]
impl Scenario {
    pub fn settings(&self) -> serde_json::Value {
        todo!()
    }
    pub fn to_toml(&self) -> String {
        todo!()
    }
    pub fn warnings(&self) -> Vec<String> {
        todo!()
    }
    pub(crate) fn batch_expires_by(&self) -> Option<Instant> {
        todo!()
    }
    pub(crate) fn is_short(&self) -> bool {
        todo!()
    }
}
