//! Finds settings that can have no effect because others always take their place. A gate that
//! varied such a setting would pass or fail for reasons of its own.

use super::declared::{Context, ROOT};
use super::error::{Result, Site};
use super::tree::Node;
use super::written::GroupTree;
use super::{Level, Override, Scenario, Start, TtlPolicy};
use crate::time::{Instant, Span};

pub(super) fn check(setting: &Override, scenario: &Scenario) -> Result<()> {
    let leaves = setting.tree().leaves();
    let shadows = leaves
        .iter()
        .map(|(path, leaf)| shadow(path, leaf, scenario));
    match shadows.collect::<Option<Vec<_>>>().as_deref() {
        Some([shadow, ..]) => {
            let message = format!("`{}` can have no effect: {}", setting.path(), shadow.cause);
            Err(setting.tree().place.error(message).help(&shadow.fix))
        }
        _ => Ok(()),
    }
}

struct Shadow {
    cause: String,
    fix: String,
}

fn shadow(path: &[&str], leaf: &Node, scenario: &Scenario) -> Option<Shadow> {
    let written = &scenario.written;
    if let Some(later) = replacement(&written.root, path, leaf) {
        return later.is_typed().then(|| Shadow {
            cause: format!("the later {later} shadows it"),
            fix: "give the setting once".into(),
        });
    }
    let (only, path) = match path {
        ["group", name, rest @ ..] => (Some(*name), rest),
        _ => (None, path),
    };
    if let Some(shadow) = by_event(path, only, scenario) {
        return Some(shadow);
    }
    if !is_inherited(path) {
        return None;
    }
    let groups = written.groups.iter().enumerate();
    let groups = groups.filter(|(_, group)| only.is_none() || group.name.as_deref() == only);
    let shadows = groups.map(|(index, group)| {
        by_group(group, path, leaf).or_else(|| by_rules(scenario, index, path))
    });
    let mut shadows = shadows.collect::<Option<Vec<_>>>()?.into_iter();
    let mut first = shadows.next()?;
    if shadows.len() > 0 {
        first.cause = format!("it is shadowed in every group; {}", first.cause);
    }
    Some(first)
}

/// Where the value was written that stands at `path` instead of `leaf`, if one does.
fn replacement<'a>(tree: &'a Node, path: &[&str], leaf: &Node) -> Option<&'a Site> {
    let found = tree.nearest(path);
    // A section that is cleared and then given anew has still lost its other settings.
    let begun_anew = leaf.is_cleared() && found.table().is_some_and(|table| !table.replaces);
    (found.place != leaf.place && !begun_anew).then_some(&found.place)
}

/// Whether `path` is a setting that groups take from the top level.
fn is_inherited(path: &[&str]) -> bool {
    let heading = path.first().and_then(|key| ROOT.setting(key));
    let heading = heading.filter(|heading| ROOT.allows(heading, Context::Group));
    match (
        heading.and_then(|heading| heading.shape.section()),
        path.get(1),
    ) {
        (Some(section), Some(key)) => section.setting(key).is_some_and(|setting| !setting.shared),
        (section, _) => section.is_some(),
    }
}

fn by_group(group: &GroupTree, path: &[&str], leaf: &Node) -> Option<Shadow> {
    let name = group.name.as_ref()?;
    let own = replacement(&group.tree, path, leaf)?;
    Some(Shadow {
        cause: format!("group `{name}` has its own `{}` ({own})", own.path()),
        fix: format!("name the group, as in group.{name}.{}", path.join(".")),
    })
}

fn by_rules(scenario: &Scenario, group: usize, path: &[&str]) -> Option<Shadow> {
    let level = Level::ALL
        .into_iter()
        .find(|level| path.first() == Some(&level.name()))?;
    let written = &scenario.written.groups[group];
    let rules = written.tree.descendant(&[level.name(), "rules"])?;
    let at = format!("`{}` ({})", rules.place.path(), rules.place);
    let layers = scenario
        .distinct_phases()
        .filter_map(|phase| phase.groups[group].layer(level));
    let mut policies = layers.map(|layer| &layer.ttl);
    match path[1..] {
        [key @ ("ttl" | "jitter")] if policies.all(|policy| !falls_back_on(policy, key)) => {
            let owner = written.name.as_ref().map(|name| format!("group.{name}."));
            let rules = format!("{}{}.rules", owner.unwrap_or_default(), level.name());
            Some(Shadow {
                cause: format!("every rule of {at} has its own {key}"),
                fix: format!(
                    "reach into a rule, as in {rules}.0.{key}, or choose another --variant"
                ),
            })
        }
        ["rules", index, key @ ("ttl" | "jitter" | "store")] => {
            let place = &rules.child(index)?.place;
            let position = rules.items().ok()?.position(|rule| rule.place == *place)?;
            (!policies.next()?.reaches(position)).then(|| Shadow {
                cause: format!("an earlier rule of {at} holds whenever this one does"),
                fix: format!("put this rule first, or change the {key} of another"),
            })
        }
        _ => None,
    }
}

/// Whether some fill takes the layer's own `ttl` or `jitter`.
fn falls_back_on(policy: &TtlPolicy, key: &str) -> bool {
    policy.reachable_rules().any(|rule| match key {
        "ttl" => !rule.skip && rule.ttl.is_none(),
        _ => !rule.skip && rule.jitter.is_none(),
    })
}

fn by_event(path: &[&str], group: Option<&str>, scenario: &Scenario) -> Option<Shadow> {
    if governs_start(path, group, scenario) {
        return None;
    }
    let set = scenario.written.sets.iter().find(|set| {
        let whole_run =
            set.effect.schedule.at == Instant::START && set.effect.lasts == Span::FOREVER;
        whole_run && set.group.as_deref() == group && decides(&set.settings, path)
    })?;
    Some(Shadow {
        cause: format!("the event `{}` sets it for the whole run", set.name),
        fix: format!("change event.{}.set.{} instead", set.name, path.join(".")),
    })
}

/// Whether `path` is a setting of a layer that is filled at the start, which is before any event.
fn governs_start(path: &[&str], only: Option<&str>, scenario: &Scenario) -> bool {
    let groups = scenario.groups().iter();
    let groups = groups.filter(|group| only.is_none() || group.name.as_deref() == only);
    let mut layers = groups.flat_map(|group| group.path());
    layers.any(|(level, layer)| {
        path.first() == Some(&level.name()) && !matches!(layer.start, Start::Cold)
    })
}

/// Whether `over` leaves nothing of the value at `path` in what it is laid over.
fn decides(over: &Node, path: &[&str]) -> bool {
    over.nearest(path)
        .table()
        .is_none_or(|table| table.replaces)
}

/// The settings of `set` events that every group has its own value for.
pub(super) fn idle_sets(scenario: &Scenario) -> Vec<&Site> {
    let written = &scenario.written;
    let groups = || written.root.named("group").map(|(_, group)| group);
    let sets = written.sets.iter().filter(|set| set.group.is_none());
    sets.flat_map(|set| set.settings.leaves())
        .filter(|(path, _)| groups().next().is_some() && is_inherited(path))
        .filter(|(path, _)| groups().all(|group| decides(group, path)))
        .map(|(_, leaf)| &leaf.place)
        .collect()
}
