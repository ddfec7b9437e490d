//! TOML in, a tree of typed values out. Each value is checked on its own here; what must hold
//! between values is left to `build`.

pub(super) mod argument;
mod scalar;
mod unknown;

use std::sync::Arc;

use itertools::Itertools;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::declared::{Context, ROOT, Role, Scalar, Section, Shape};
use super::error::{Result, ScenarioError, Site};
use super::spelling;
use super::tree::{Branch, Entries, KeyKind, Node, Value};
use crate::metrics::Metric;
use crate::text::grouped;

/// Reads a scenario file.
pub(super) fn file(text: &str, place: Site) -> Result<Node> {
    document(text, Context::File, 0, place)
}

/// Reads one `path = value` from the command line, whose path has `depth` keys.
pub(super) fn assignment(text: &str, depth: usize, place: Site) -> Result<Node> {
    document(text, Context::Variant, depth, place)
}

fn document(text: &str, context: Context, path_left: usize, place: Site) -> Result<Node> {
    let table = DeTable::parse(text).map_err(|error| syntax_error(&error, text, &place))?;
    let value = Reader { context, path_left }.section(table.get_ref(), &ROOT, &place)?;
    Ok(Node { value, place })
}

#[derive(Clone, Copy)]
struct Reader {
    context: Context,
    /// How many more levels of tables only spell the path of a flag, and so replace nothing.
    path_left: usize,
}

impl Reader {
    /// A value in a table or a list, which `"none"` may clear.
    fn entry(self, toml: &DeValue, shape: &Shape, place: Site) -> Result<Node> {
        if toml.as_str() == Some("none") && !shape.words().any(|word| word == "none") {
            let value = Value::Cleared;
            return Ok(Node { value, place });
        }
        self.node(toml, shape, place)
    }

    fn node(self, toml: &DeValue, shape: &Shape, place: Site) -> Result<Node> {
        let scalar = |scalar| scalar::read(scalar, shape, &place);
        let value = match (toml, shape) {
            (_, &Shape::Bounds(metric)) => bounds(toml, metric, &place)?,
            (DeValue::Table(table), _) => self.table(table, shape, &place)?,
            (DeValue::Array(items), _) => self.array(items, shape, &place)?,
            (DeValue::String(text), _) => scalar(Scalar::Text(text))?,
            (DeValue::Datetime(time), _) => scalar(Scalar::Text(&time.to_string()))?,
            // On the command line, a text needs no quotes even if it looks like a number.
            (DeValue::Integer(text), Shape::Text) => Value::Text(text.to_string().into()),
            (DeValue::Float(text), Shape::Text) => Value::Text(text.as_str().into()),
            (DeValue::Boolean(flag), _) => scalar(Scalar::Flag(*flag))?,
            (DeValue::Integer(integer), _) => {
                let integer = i128::from_str_radix(integer.as_str(), integer.radix());
                scalar(Scalar::Integer(integer.unwrap_or(i128::MAX)))?
            }
            (DeValue::Float(float), _) => {
                scalar(Scalar::Float(float.as_str().parse().unwrap_or(f64::NAN)))?
            }
        };
        Ok(Node { value, place })
    }

    fn array(self, items: &[Spanned<DeValue>], shape: &Shape, place: &Site) -> Result<Value> {
        let array = array_shape(shape).filter(|array| match array {
            Shape::Tuple(shapes) => shapes.len() == items.len(),
            _ => true,
        });
        let array = array.ok_or_else(|| wrong_type(shape, place))?;
        let nodes = items.iter().zip(item_shapes(array)).enumerate();
        let nodes = nodes.map(|(index, (item, shape))| {
            let place = place.child(&index.to_string(), Some(item.span()));
            match array {
                Shape::List(_) => self.entry(item.get_ref(), shape, place),
                _ => self.node(item.get_ref(), shape, place),
            }
        });
        Ok(Value::List(Arc::new(nodes.collect::<Result<_>>()?)))
    }

    fn table(self, table: &DeTable, shape: &Shape, place: &Site) -> Result<Value> {
        let keys = || table.keys().map(|key| &**key.get_ref());
        let by_index = !table.is_empty() && keys().all(|key| key.parse::<usize>().is_ok());
        match (*shape, array_shape(shape)) {
            (Shape::Overlay(context), _) => Self { context, ..self }.section(table, &ROOT, place),
            (Shape::Named(item, max), _) => self.named(table, item, max, place),
            (Shape::Checks, _) => self.checks(table, place),
            (_, Some(array)) if by_index => self.items(table, array, place),
            _ => {
                let section = form_with(keys(), shape, place)?;
                self.section(table, section, place)
            }
        }
    }

    fn section(self, table: &DeTable, section: &'static Section, place: &Site) -> Result<Value> {
        let entries = self.entries(table, place, |key, place| {
            let setting = section.setting(key);
            match setting.filter(|setting| section.allows(setting, self.context)) {
                Some(setting) => Ok(setting.shape),
                None => Err(unknown::setting(key, section, self.context, place)),
            }
        })?;
        Ok(Value::Table(Arc::new(Branch {
            keys: KeyKind::Declared(section),
            replaces: section.role == Role::Form && self.path_left == 0,
            entries,
        })))
    }

    fn named(self, table: &DeTable, item: &Shape, max: usize, place: &Site) -> Result<Value> {
        if table.len() > max {
            return Err(place.refuse(format!("has more than the limit of {}", grouped(max))));
        }
        let entries = self.entries(table, place, |name, place| {
            if name.trim().is_empty() || name.contains(char::is_control) {
                return Err(place.error(format!("{name:?} cannot be a name")));
            }
            Ok(*item)
        })?;
        Ok(Value::merging(KeyKind::Names, entries))
    }

    fn checks(self, table: &DeTable, place: &Site) -> Result<Value> {
        let entries = self.entries(table, place, |name, place| match Metric::named(name) {
            Some(metric) if self.context == Context::Group && !metric.is_per_group() => {
                let error = place.error(format!("`{name}` is not measured per group"));
                Err(error.help("check it for the whole run instead"))
            }
            Some(metric) => Ok(Shape::Bounds(metric)),
            None => {
                let known = Metric::ALL.iter().map(|metric| metric.name());
                let error = place.error(format!("unknown metric `{name}`"));
                Err(error.suggest(name, known))
            }
        })?;
        Ok(Value::merging(KeyKind::Names, entries))
    }

    /// A table that reaches into an array. Only an item that is a table may be cleared.
    fn items(self, table: &DeTable, array: &Shape, place: &Site) -> Result<Value> {
        let entries = self.entries(table, place, |index, place| {
            let index = index.parse().unwrap_or(usize::MAX);
            let shape = match *array {
                Shape::Tuple(shapes) => shapes.get(index),
                _ => item_shapes(array).next(),
            };
            shape.copied().ok_or_else(|| place.refuse("does not exist"))
        })?;
        let cleared = entries.values().find(|item| item.is_cleared());
        match (cleared, array) {
            (Some(item), Shape::Tuple(_)) => Err(item.place.refuse("cannot be cleared")),
            _ => Ok(Value::merging(KeyKind::Indices, entries)),
        }
    }

    fn entries(
        self,
        table: &DeTable,
        place: &Site,
        shape_of: impl Fn(&str, &Site) -> Result<Shape>,
    ) -> Result<Entries> {
        let path_left = self.path_left.saturating_sub(1);
        let inner = Self { path_left, ..self };
        let entries = table.iter().map(|(key, value)| {
            let at = |bytes| place.child(key.get_ref(), Some(bytes));
            let shape = shape_of(key.get_ref(), &at(key.span()))?;
            let marked = match value.get_ref() {
                DeValue::Table(_) | DeValue::Array(_) => key.span(),
                _ => value.span(),
            };
            let node = inner.entry(value.get_ref(), &shape, at(marked))?;
            Ok((Arc::from(&**key.get_ref()), node))
        });
        entries.collect()
    }
}

fn array_shape(shape: &Shape) -> Option<&Shape> {
    let mut shapes = shape.alternatives().iter();
    shapes.find(|shape| matches!(shape, Shape::List(_) | Shape::Tuple(_)))
}

fn item_shapes(array: &Shape) -> impl Iterator<Item = &Shape> {
    let shapes = match array {
        Shape::List(item) => std::slice::from_ref(*item),
        Shape::Tuple(items) => items,
        _ => &[],
    };
    shapes.iter().cycle()
}

/// Of the tables that `shape` allows, the one that these keys belong to.
fn form_with<'a>(
    mut keys: impl Iterator<Item = &'a str>,
    shape: &Shape,
    place: &Site,
) -> Result<&'static Section> {
    let forms = || shape.alternatives().iter().filter_map(Shape::section);
    let known = keys.find_map(|key| forms().find(|form| form.setting(key).is_some()));
    let form = known.or_else(|| forms().exactly_one().ok());
    form.ok_or_else(|| wrong_type(shape, place))
}

fn bounds(toml: &DeValue, metric: Metric, place: &Site) -> Result<Value> {
    let items = match toml {
        DeValue::Array(items) if !items.is_empty() => items.iter().map(Spanned::get_ref).collect(),
        one => vec![one],
    };
    let bounds = items.iter().map(|item| match item.as_str() {
        Some(text) => scalar::bound(text, metric, place),
        None => Err(wrong_type(&Shape::Bounds(metric), place)),
    });
    Ok(Value::Bounds(bounds.collect::<Result<_>>()?))
}

fn wrong_type(shape: &Shape, place: &Site) -> ScenarioError {
    place.refuse(format!("must be {}", shape.describe()))
}

fn syntax_error(error: &toml::de::Error, text: &str, place: &Site) -> ScenarioError {
    let bytes = error
        .span()
        .map(|bytes| text.floor_char_boundary(bytes.start)..text.ceil_char_boundary(bytes.end));
    let marked = bytes.clone().and_then(|bytes| text.get(bytes));
    let line_start = text[..bytes.as_ref().map_or(0, |bytes| bytes.start)].rfind('\n');
    let line = text[line_start.map_or(0, |at| at + 1)..].lines().next();
    let line = line.unwrap_or_default();
    let message = format!("this is not valid TOML: {}", error.message());
    let error = place.child("", bytes).error(message);
    match marked.unwrap_or_default() {
        marked if marked.contains(['“', '”', '‘', '’']) => {
            error.help(r#"use straight quotes: ""#)
        }
        marked if spelling::jitter(marked).is_some() && spelling::number(marked).is_none() => {
            error.help(format!(r#"write it in quotes: "{marked}""#))
        }
        _ if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) => {
            error.help("the line has a no-break or wide space; type a plain one instead")
        }
        _ if line.contains('\\') && line.contains('"') => {
            error.help(r"a path with backslashes needs single quotes: 'C:\data\qps.csv'")
        }
        marked if !marked.is_ascii() => {
            error.help(r#"a name that is not ASCII needs quotes, as in [variant."随机"]"#)
        }
        _ => error,
    }
}
