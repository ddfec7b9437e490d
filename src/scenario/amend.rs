//! Changes that stampede proposes itself, spelt so that nothing in the file shadows them.

use indexmap::IndexMap;

use super::error::Result;
use super::show::json;
use super::write::{dotted, toml_key, toml_string};
use super::{Group, Level, Override, Scenario, ScenarioFile, build};

/// A new value for a setting of one group.
#[derive(Clone, Debug)]
pub(crate) struct Amendment {
    /// Index into the groups.
    pub group: usize,
    /// `traffic`, or the name of a layer.
    pub section: &'static str,
    /// The path within the section.
    pub key: String,
    pub value: String,
}

impl Override {
    /// A whole event, from settings such as `at=10s`.
    pub(crate) fn event(name: &str, settings: &[String]) -> Option<Self> {
        let table = format!("{{{}}}", settings.join(","));
        Self::proposed(&format!("event.{}", toml_key(name)), table)
    }

    pub(crate) fn of_event(name: &str, key: &str, value: impl ToString) -> Option<Self> {
        Self::proposed(&format!("event.{}.{key}", toml_key(name)), value)
    }
}

impl Group {
    /// What makes an event act on this group alone, to go among its other settings.
    pub(crate) fn event_target(&self) -> Option<String> {
        Some(format!("group={}", toml_string(self.name.as_ref()?)))
    }

    /// The path of the group's own setting, as `--set` takes it.
    pub(crate) fn path_to(&self, setting: &str) -> String {
        let own = self
            .name
            .as_ref()
            .map(|name| format!("group.{}.{setting}", toml_key(name)));
        own.unwrap_or_else(|| setting.to_owned())
    }
}

impl Scenario {
    /// This scenario with further settings; `None` if they break a limit.
    pub(crate) fn with(&self, settings: &[Override]) -> Option<Self> {
        let mut root = self.written.root.clone();
        settings
            .iter()
            .try_for_each(|it| it.apply(&mut root))
            .ok()?;
        build::scenario(root, &self.title, &self.written.attachments).ok()
    }

    /// Fails, with the `problem` after the setting's name, if any group replays a trace.
    pub(crate) fn refuse_traces(&self, problem: &str) -> Result<()> {
        let mut groups = self.written.groups.iter();
        match groups.find_map(|it| it.tree.descendant(&["traffic", "trace"])) {
            Some(trace) => {
                Err((trace.place.refuse(problem)).help("describe the traffic by `keys` and `rate`"))
            }
            None => Ok(()),
        }
    }

    /// The names of all events, in the file's order.
    pub(crate) fn event_names(&self) -> impl Iterator<Item = &str> {
        self.written.root.named("event").map(|(name, _)| name)
    }

    /// Overrides that make these changes and no others: at the top level where every group that
    /// would inherit the setting is to change, and otherwise in the groups.
    pub(crate) fn amended(&self, amendments: impl IntoIterator<Item = Amendment>) -> Vec<Override> {
        let mut by_setting = IndexMap::<_, IndexMap<usize, String>>::new();
        for it in amendments {
            let values = by_setting.entry((it.section, it.key)).or_default();
            values.insert(it.group, it.value);
        }
        let mut overrides = Vec::new();
        for ((section, key), values) in &by_setting {
            let inherits = |group: &usize| self.inherits(*group, section, key);
            let heirs = (0..self.groups().len()).filter(inherits);
            let wanted: Option<Vec<_>> = heirs.map(|group| values.get(&group)).collect();
            let common = wanted.and_then(|values| values.first().copied());
            let path = format!("{section}.{key}");
            overrides.extend(common.and_then(|value| Override::proposed(&path, value)));
            for (group, value) in values {
                if let Some(name) = &self.groups()[*group].name
                    && !(inherits(group) && Some(value) == common)
                {
                    let path = format!("group.{}.{path}", toml_key(name));
                    overrides.extend(Override::proposed(&path, value));
                }
            }
        }
        overrides
    }

    /// Whether the top level's setting at `key` would be the one in force for the group.
    fn inherits(&self, group: usize, section: &str, key: &str) -> bool {
        let (root, group) = (&self.written.root, &self.written.groups[group]);
        let Some(name) = &group.name else {
            return true;
        };
        let setting = key.split('.').next().unwrap_or(key);
        let own = root.descendant(&["group", name, section]);
        root.child(section).is_some()
            && group.tree.child(section).is_some()
            && own.and_then(|own| own.written(setting)).is_none()
    }

    /// The index by which a path reaches a layer's `nth` rule. Cleared rules keep their places.
    pub(crate) fn rule_index(&self, group: usize, level: Level, nth: usize) -> Option<usize> {
        let tree = &self.written.groups[group].tree;
        let rules = tree.descendant(&[level.name(), "rules"])?;
        let written = (0..).map_while(|index: usize| rules.written(&index.to_string()));
        let mut kept = written.enumerate().filter(|(_, rule)| !rule.is_cleared());
        kept.nth(nth).map(|(index, _)| index)
    }
}

impl ScenarioFile {
    /// The lines of a further variant that is `variant` with `overrides`. It is called `name`,
    /// with a number if the file has one of that name.
    pub(crate) fn variant_toml(
        &self,
        name: &str,
        variant: &str,
        overrides: &[Override],
    ) -> Result<Vec<String>> {
        let own = self.overlays.child(variant);
        let mut trees = own.into_iter().chain(overrides.iter().map(Override::tree));
        let mut names =
            std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name}-{n}")));
        let name = names.find(|name| self.overlays.written(name).is_none());
        let mut lines = vec![format!("[variant.{}]", toml_key(&name.unwrap_or_default()))];
        if let Some(mut merged) = trees.next().cloned() {
            trees.try_for_each(|tree| merged.merge(tree))?;
            dotted("", &json(&merged, false), &mut lines);
        }
        Ok(lines)
    }
}
