//! Settings out of the tree as Rust values, with their declared defaults.

use std::sync::Arc;

use super::parse::parse;
use super::{Node, Value};
use crate::scenario::Jitter;
use crate::scenario::declared::{Role, Setting};
use crate::scenario::error::{Result, ScenarioError, Site};
use crate::time::Span;

/// A type that a setting's value can have.
pub(in crate::scenario) trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty { $($pattern:pat => $result:expr),+ })+) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    $($pattern => $result,)+
                    _ => None,
                }
            }
        }
    )+};
}

from_value! {
    bool { &Value::Flag(flag) => Some(flag) }
    u16 { &Value::Count(count) => count.try_into().ok() }
    u32 { &Value::Count(count) => count.try_into().ok() }
    u64 { &Value::Count(count) => count.try_into().ok() }
    f64 { &(Value::Number(number) | Value::Share(number)) => Some(number) }
    Span { &Value::Span(span) => Some(span), Value::Word("never") => Some(Span::FOREVER) }
    Jitter { &Value::Jitter(jitter) => Some(jitter) }
    &'static str { &Value::Word(word) => Some(word) }
    Arc<str> { Value::Text(text) => Some(text.clone()) }
}

impl Setting {
    pub fn default_value(&self) -> Option<Value> {
        parse(self.default?, &self.shape).map(|(value, _)| value)
    }
}

impl Node {
    pub fn to<T: FromValue>(&self) -> Option<T> {
        T::from_value(&self.value)
    }

    /// The setting `key` of this section, or its default, if it has the type `T`.
    pub fn get<T: FromValue>(&self, key: &str) -> Option<T> {
        match self.child(key) {
            Some(child) => child.to(),
            None => T::from_value(&self.setting(key)?.default_value()?),
        }
    }

    /// As [`Node::get`], for a setting that cannot be done without.
    pub fn require<T: FromValue>(&self, key: &str) -> Result<T> {
        self.get(key).ok_or_else(|| self.lacks(key))
    }

    pub fn require_child(&self, key: &str) -> Result<&Node> {
        self.child(key).ok_or_else(|| self.lacks(key))
    }

    /// What the word at `key` stands for.
    pub fn choose<T: Clone>(&self, key: &str, meanings: &[(&str, T)]) -> Result<T> {
        let word: &str = self.require(key)?;
        let place = self.place_of(key);
        match meanings.iter().find(|(known, _)| *known == word) {
            Some((_, meaning)) => Ok(meaning.clone()),
            None => Err(place.refuse(format!("cannot be {word:?} here"))),
        }
    }

    /// The items of this array that are not cleared.
    pub fn items(&self) -> Result<impl Iterator<Item = &Node>> {
        let Value::List(items) = &self.value else {
            let first = self.entries().next().map_or(self, |(_, item)| item);
            return Err(first.no_such_item(0));
        };
        Ok(items.iter().filter(|item| !item.is_cleared()))
    }

    /// Where `key` was written, or else where this section was.
    pub fn place_of(&self, key: &str) -> &Site {
        &self.written(key).unwrap_or(self).place
    }

    pub fn lacks(&self, key: &str) -> ScenarioError {
        let path = self.place.path_to(key);
        let mut error = self.place_of(key).error(format!("`{path}` is required"));
        if self.declaration().map(|section| section.role) == Some(Role::Form) {
            error = error.note("this value is replaced whole, so it takes no keys from another");
        }
        match self.setting(key) {
            Some(Setting { meaning, shape, .. }) => {
                error.help(format!("{meaning}: give {}", shape.describe()))
            }
            None => error,
        }
    }

    fn setting(&self, key: &str) -> Option<&'static Setting> {
        let setting = self.declaration()?.setting(key);
        debug_assert!(setting.is_some(), "`{key}` is not declared");
        setting
    }
}
