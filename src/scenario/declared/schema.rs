//! The declared settings as a JSON Schema, for completion and checking in editors.

use serde_json::{Map, Value, json};

use super::{Context, ROOT, Role, Scalar, Section, Setting, Shape};
use crate::metrics::Metric;
use crate::scenario::spelling::{NUMBER_PATTERN, duration_pattern};

/// The schema of a scenario file. It requires no setting, since a variant may supply any.
pub(crate) fn json_schema() -> Value {
    let mut definitions = Definitions::default();
    let root = definitions.object(&ROOT, Context::File);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "stampede scenario",
        "type": "object",
        "properties": root["properties"],
        "additionalProperties": false,
        "definitions": definitions.0,
    })
}

/// The parts that the schema refers to by name.
#[derive(Default)]
struct Definitions(Map<String, Value>);

impl Definitions {
    fn refer(&mut self, name: &str, define: impl FnOnce(&mut Self) -> Value) -> Value {
        if !self.0.contains_key(name) {
            let definition = define(self);
            self.0.insert(name.to_owned(), definition);
        }
        json!({ "$ref": format!("#/definitions/{name}") })
    }

    fn shape(&mut self, shape: &Shape, context: Context) -> Value {
        let share = format!(r"[+-]?{NUMBER_PATTERN}\s*%");
        let offset = format!("({share}|{})", duration_pattern());
        match *shape {
            Shape::Flag => json!({ "type": "boolean" }),
            Shape::Text => json!({ "type": "string" }),
            Shape::Count(min, max) => json!({ "type": "integer", "minimum": min, "maximum": max }),
            Shape::Number(max) => json!({ "type": "number", "minimum": 0, "maximum": max }),
            Shape::Share(_) => self.refer("share", |_| zero_or(&share)),
            Shape::Duration(..) => self.refer("duration", |_| zero_or(&duration_pattern())),
            Shape::Jitter => self.refer("jitter", |_| {
                zero_or(&format!(
                    r"(±|\+-|\+/-)?\s*{offset}|({offset}|0)\s*\.\.\s*({offset}|0)"
                ))
            }),
            Shape::Words(words) => json!({ "enum": words }),
            Shape::Bounds(_) => self.refer("bounds", |_| {
                let bound = json!({ "type": "string", "pattern": r"^\s*[<>≤≥]" });
                json!({ "anyOf": [bound, { "type": "array", "items": bound, "minItems": 1 }] })
            }),
            Shape::List(item) => {
                let item = or_none(self.shape(item, context));
                indexable(json!({ "type": "array", "items": item }), item)
            }
            Shape::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.shape(item, context)).collect();
                let length = items.len();
                let array = json!({
                    "type": "array", "items": items, "minItems": length, "maxItems": length,
                });
                indexable(array, json!({ "anyOf": items }))
            }
            Shape::Table(section) => self.section(section, context),
            Shape::Overlay(context) => self.section(&ROOT, context),
            Shape::Named(item, max) => json!({
                "type": "object",
                "additionalProperties": or_none(self.shape(item, context)),
                "maxProperties": max,
            }),
            Shape::Checks => self.checks(context),
            Shape::Either(shapes) => {
                let shapes: Vec<_> = shapes.iter().map(|one| self.shape(one, context)).collect();
                json!({ "anyOf": shapes })
            }
        }
    }

    fn section(&mut self, section: &Section, context: Context) -> Value {
        let name = match (section.role, context) {
            (Role::Heading, Context::Group) => format!("{}-in-group", section.name),
            (Role::Heading, Context::Set) => format!("{}-in-set", section.name),
            _ => section.name.to_owned(),
        };
        self.refer(&name, |this| this.object(section, context))
    }

    fn object(&mut self, section: &Section, context: Context) -> Value {
        let properties = section
            .settings_in(context)
            .map(|setting| (setting.key.to_owned(), self.property(setting, context)));
        closed_object(properties.collect())
    }

    fn property(&mut self, setting: &Setting, context: Context) -> Value {
        let mut property = or_none(self.shape(&setting.shape, context));
        property["description"] = setting.meaning.into();
        if let Some(default) = setting.default {
            property["default"] = match default {
                Scalar::Flag(flag) => json!(flag),
                Scalar::Integer(number) => json!(number),
                Scalar::Float(number) => json!(number),
                Scalar::Text(text) => json!(text),
            };
        }
        property
    }

    fn checks(&mut self, context: Context) -> Value {
        let of_group = context == Context::Group;
        self.refer(if of_group { "check-in-group" } else { "check" }, |this| {
            let metrics = Metric::ALL
                .iter()
                .filter(|metric| !of_group || metric.is_per_group());
            let properties = metrics.map(|&metric| {
                let mut property = or_none(this.shape(&Shape::Bounds(metric), context));
                property["description"] = metric.meaning().into();
                (metric.name().to_owned(), property)
            });
            closed_object(properties.collect())
        })
    }
}

fn closed_object(properties: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn or_none(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "const": "none" }] })
}

fn zero_or(pattern: &str) -> Value {
    let text = json!({ "type": "string", "pattern": format!(r"^\s*(0|{pattern})\s*$") });
    json!({ "anyOf": [text, { "const": 0 }] })
}

/// An array, or a table that reaches into one, as `rules.0.jitter` does.
fn indexable(array: Value, item: Value) -> Value {
    let by_index = json!({
        "type": "object", "patternProperties": { "^[0-9]+$": item }, "additionalProperties": false,
    });
    json!({ "anyOf": [array, by_index] })
}
