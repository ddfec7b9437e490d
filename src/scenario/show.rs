//! The resolved settings of a scenario, with the defaults filled in, as JSON and as TOML.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::declared::{Context, ROOT, Shape, headed_settings};
use super::spelling::percent;
use super::tree::{Node, Value};
use super::write::{leaves, settings_to_toml};
use super::{Demand, Group, Scenario, Start};

/// A setting whose value differs between two scenarios, as a file spells it. `None` where it has none.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SettingChange {
    pub setting: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Scenario {
    /// The settings in force that are not those of `old`.
    pub(crate) fn changes_from(&self, old: &Scenario) -> Vec<SettingChange> {
        let [before, after] = [old, self].map(|it| {
            let mut settings = it.settings();
            // These follow the file's name and its duration, and change no metric.
            (settings["title"], settings["interval"]) = (Json::Null, Json::Null);
            IndexMap::<_, _>::from_iter(leaves("", &settings))
        });
        let paths = after.keys().chain(before.keys()).unique();
        let changes = paths.map(|path| SettingChange {
            setting: path.clone(),
            before: before.get(path).cloned(),
            after: after.get(path).cloned(),
        });
        changes.filter(|it| it.before != it.after).collect()
    }

    /// Every setting in force, spelt as in a scenario file. With groups, each `group.NAME` is
    /// complete, but for the settings that it takes from a top level that a `set` event changes.
    pub(crate) fn settings(&self) -> Json {
        let mut root = self.written.root.clone();
        put(&mut root, "title", Value::Text(self.title.as_str().into()));
        put(&mut root, "duration", Value::Span(self.duration));
        put(&mut root, "interval", Value::Span(self.interval));
        root.insert("app", root.section("app"));
        if let [only @ Group { name: None, .. }] = self.groups() {
            return json(&completed(&root, only), true);
        }
        let mut settings = json(&root, true);
        for (heading, setting) in headed_settings(Context::Group) {
            if !self.follows_top(heading, setting.key) {
                remove(&mut settings, heading, setting.key);
            }
        }
        for (group, written) in self.groups().iter().zip(&self.written.groups) {
            let name = written.name.as_deref().unwrap_or_default();
            let own = root.section("group").section(name);
            settings["group"][name] =
                self.group_settings(&completed(&written.tree, group), &own, &settings);
        }
        settings
    }

    /// The same for any two scenarios whose runs are the same, whatever else they check.
    pub(crate) fn identity(&self) -> String {
        let mut settings = self.settings();
        let groups = settings.get_mut("group").and_then(Json::as_object_mut);
        for group in groups.into_iter().flat_map(Map::values_mut) {
            group.as_object_mut().map(|it| it.shift_remove("check"));
        }
        settings.as_object_mut().map(|it| it.shift_remove("check"));
        format!(
            "{settings}{:?}",
            Self::LIMITING.map(|it| self.upper_bound(it))
        )
    }

    /// Every setting, defaults included, as a file that resolves to this scenario again.
    pub fn to_toml(&self) -> String {
        settings_to_toml(&self.settings())
    }

    fn group_settings(&self, in_force: &Node, own: &Node, top: &Json) -> Json {
        let keys = ROOT.settings_in(Context::Group).map(|setting| setting.key);
        let sections = keys.filter_map(|key| match in_force.child(key) {
            Some(section) => Some((key, json(section, true))),
            None => (key != "check" && top.get(key).is_some()).then(|| (key, "none".into())),
        });
        let mut settings: Json = sections.collect();
        for (heading, setting) in headed_settings(Context::File) {
            let follows_top = self.follows_top(heading, setting.key);
            match own.child(heading).and_then(|it| it.written(setting.key)) {
                Some(written) if follows_top => {
                    settings[heading][setting.key] = json(written, false)
                }
                _ if follows_top || setting.shared => remove(&mut settings, heading, setting.key),
                _ => {}
            }
        }
        settings
    }

    /// Whether a group must show the setting only if it has its own.
    fn follows_top(&self, heading: &str, key: &str) -> bool {
        let is_of_pool = heading == "db" && ["pool", "queue", "wait_timeout"].contains(&key);
        let sets = self.written.sets.iter().filter(|set| set.group.is_none());
        let mut sections = sets.filter_map(|set| set.settings.child(heading));
        is_of_pool || sections.any(|section| section.written(key).is_some())
    }
}

/// `tree` with the defaults that depend on other settings.
fn completed(tree: &Node, group: &Group) -> Node {
    let mut tree = tree.clone();
    if !matches!(group.traffic.demand, Demand::Replay(_))
        && let Some(traffic) = tree.child_mut("traffic")
    {
        put(traffic, "keys", Value::Count(group.traffic.keys.into()));
        put(traffic, "popularity", Value::Word("uniform"));
    }
    for (level, layer) in group.path() {
        let start = match layer.start {
            Start::Batch => "batch",
            _ => "cold",
        };
        if let Some(section) = tree.child_mut(level.name()) {
            put(section, "start", Value::Word(start));
        }
    }
    tree
}

/// Gives `key` a value if it has none.
fn put(table: &mut Node, key: &str, value: Value) {
    if table.child(key).is_none() {
        let place = table.place.clone();
        table.insert(key, Node { value, place });
    }
}

fn remove(settings: &mut Json, heading: &str, key: &str) {
    if let Some(Json::Object(section)) = settings.get_mut(heading) {
        section.shift_remove(key);
    }
}

/// With `filled`, the settings in force; without, only those written, as an overlay needs them.
pub(super) fn json(node: &Node, filled: bool) -> Json {
    match &node.value {
        Value::Cleared => "none".into(),
        Value::Flag(flag) => (*flag).into(),
        Value::Count(count) => (*count as u64).into(),
        Value::Number(number) if number.fract() == 0.0 => (*number as u64).into(),
        Value::Number(number) => (*number).into(),
        Value::Share(share) => percent(*share).into(),
        Value::Span(span) => span.to_string().into(),
        Value::Jitter(jitter) => jitter.to_string().into(),
        Value::Word(word) => (*word).into(),
        Value::Text(text) => (**text).into(),
        Value::Bounds(bounds) => match &bounds[..] {
            [bound] => bound.text.as_str().into(),
            bounds => bounds.iter().map(|bound| bound.text.as_str()).collect(),
        },
        // A cleared item keeps its place, since a `set` event may reach past it by number.
        Value::List(items) => items.iter().map(|item| json(item, filled)).collect(),
        Value::Table(_) => table_json(node, filled).into(),
    }
}

fn table_json(table: &Node, filled: bool) -> Map<String, Json> {
    let Some(section) = table.declaration().filter(|_| filled) else {
        return table
            .entries()
            .filter(|(_, node)| !(filled && node.is_cleared()))
            .map(|(key, node)| (key.to_owned(), json(node, filled)))
            .collect();
    };
    let entries = section.settings().filter_map(|setting| {
        let default = || {
            let (value, place) = (setting.default_value()?, table.place.clone());
            Some(Node { value, place })
        };
        // A drill that is not mentioned is played, so one that is turned off must show.
        let off = (table.written(setting.key)).filter(|_| section.name == "drill");
        let node = table.child(setting.key).or(off).cloned().or_else(default)?;
        let filled = !matches!(setting.shape, Shape::Overlay(_));
        Some((setting.key.to_owned(), json(&node, filled)))
    });
    entries.collect()
}
