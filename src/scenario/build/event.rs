//! `[event.NAME]`.

use std::sync::Arc;

use crate::fact::EventId;
use crate::scenario::error::{Result, Site};
use crate::scenario::overrides::named_in;
use crate::scenario::tree::Node;
use crate::scenario::written::SetEvent;
use crate::scenario::{Action, Event, Level, Outage, Phase, Pick, Schedule, SetInForce};
use crate::time::{Instant, Span};

/// Each action, with the settings that it takes besides those of its schedule.
const ACTIONS: [(&str, &[&str]); 7] = [
    ("write", &["group", "layer", "over", "pick", "ttl"]),
    ("flush", &["group", "layer", "over", "pick", "planned"]),
    ("change", &["group", "over", "pick"]),
    (
        "restart",
        &["group", "layer", "over", "pick", "down", "planned"],
    ),
    ("outage", &["for", "mode", "data", "pick"]),
    ("clock_jump", &["group", "layer"]),
    ("set", &["group", "for"]),
];

/// The events that act on keys and layers, and those that change settings.
pub(super) fn events(root: &Node, phase: &Phase) -> Result<(Vec<Event>, Vec<SetEvent>)> {
    let (mut events, mut sets) = (Vec::new(), Vec::new());
    let ids = (1..).filter_map(EventId::new);
    for (id, (name, node)) in ids.zip(root.named("event")) {
        let action = action_of(node)?;
        let group = node.get::<Arc<str>>("group");
        let group = group.map(|name| named_in(root, "group", &name, node.place_of("group")));
        let target = Target {
            phase,
            group: group.transpose()?,
        };
        match action {
            "set" => sets.push(set_event(id, name, node, target)?),
            _ => events.push(event(id, name, node, action, target, root)?),
        }
    }
    Ok((events, sets))
}

/// The groups that an event acts on.
#[derive(Clone, Copy)]
struct Target<'a> {
    phase: &'a Phase,
    group: Option<usize>,
}

impl Target<'_> {
    fn check_has(self, level: Level, place: &Site) -> Result<()> {
        let owner = match self.group.map(|index| &self.phase.groups[index]) {
            Some(group) if group.layer(level).is_none() => "its group",
            None if !self.phase.has(level) => "the scenario",
            _ => return Ok(()),
        };
        Err(place.refuse(format!(
            "acts on [{}], which {owner} does not have",
            level.name()
        )))
    }
}

/// The key of the event's one action, if its other settings all go with that.
fn action_of(event: &Node) -> Result<&'static str> {
    let Some(&(action, options)) = ACTIONS.iter().find(|(key, _)| event.child(key).is_some())
    else {
        let actions = ACTIONS.map(|(key, _)| key).join(", ");
        return Err(event
            .place
            .refuse("has no action")
            .help(format!("give it one of: {actions}")));
    };
    let belongs =
        |key| key == action || ["at", "every", "times"].contains(&key) || options.contains(&key);
    match event
        .entries()
        .find(|&(key, node)| !node.is_cleared() && !belongs(key))
    {
        Some((_, stray)) => {
            let help = format!(
                "an event has one action, and `{action}` takes: {}",
                options.join(", ")
            );
            Err(stray
                .place
                .refuse(format!("does not go with `{action}`"))
                .help(help))
        }
        None => Ok(action),
    }
}

fn schedule(event: &Node) -> Result<Schedule> {
    let (every, times) = (event.get("every"), event.get("times"));
    if every.is_none() && times.is_some_and(|times| times > 1) {
        return Err(event
            .place_of("times")
            .refuse("needs `every`, the time between repeats"));
    }
    let at = Instant::START + event.require::<Span>("at")?;
    Ok(Schedule { at, every, times })
}

fn event(
    id: EventId,
    name: &str,
    event: &Node,
    key: &str,
    target: Target,
    root: &Node,
) -> Result<Event> {
    let share = || event.require(key);
    let action = match key {
        "write" => Action::Write {
            share: share()?,
            ttl: event.get("ttl"),
        },
        "flush" => Action::Flush { share: share()? },
        "change" => Action::Change { share: share()? },
        "restart" => Action::Restart {
            share: share()?,
            down: event.get("down").unwrap_or(Span::ZERO),
        },
        "outage" => Action::Outage(outage(event, target, &root.section("cache"))?),
        _ => Action::ClockJump(event.require(key)?),
    };
    let restarts = matches!(action, Action::Restart { .. });
    let level = match Level::ALL
        .into_iter()
        .find(|level| event.get("layer") == Some(level.name()))
    {
        None | Some(Level::Local) if restarts => Level::Local,
        Some(_) if restarts => {
            return Err(event
                .place_of("layer")
                .refuse(r#"can only be "local" for a restart"#));
        }
        level => level.unwrap_or(Level::Cache),
    };
    if restarts && target.group.is_some() && event.child("down").is_some() {
        let error = event
            .place_of("down")
            .refuse("does not go with `group`, since every instance serves all groups");
        return Err(error.help("remove one of them"));
    }
    let names_a_layer = target.group.is_some() || event.child("layer").is_some();
    if !matches!(action, Action::Change { .. }) && (!restarts || names_a_layer) {
        target.check_has(level, event.place_of(key))?;
    }
    let picks = [
        ("same", Pick::Same),
        ("next", Pick::Next),
        ("hottest", Pick::Hottest),
    ];
    let pick = match event.child("pick") {
        Some(_) => event.choose("pick", &picks)?,
        None => Pick::Same,
    };
    if restarts && pick == Pick::Hottest {
        let place = event.place_of("pick");
        return Err(place.refuse(r#"cannot be "hottest" for a restart"#));
    }
    Ok(Event {
        id,
        name: name.to_owned(),
        schedule: schedule(event)?,
        over: event.get("over").unwrap_or(Span::ZERO),
        group: target.group,
        level,
        pick,
        is_planned: event.get("planned") == Some(true),
        action,
    })
}

fn outage(event: &Node, target: Target, cache: &Node) -> Result<Outage> {
    let place = event.place_of("outage");
    target.check_has(Level::Cache, place)?;
    let (shards, all): (u32, u32) = (event.require("outage")?, cache.require("shards")?);
    if shards > all {
        let error = place.refuse(format!(
            "takes down {shards} shards, and the cache has {all}"
        ));
        return Err(error.help("set `cache.shards`"));
    }
    Ok(Outage {
        shards,
        lasts: event.get("for").unwrap_or(Span::FOREVER),
        hangs: event.get("mode") == Some("hang"),
        keeps_data: event.get("data") == Some("kept"),
    })
}

fn set_event(id: EventId, name: &str, event: &Node, target: Target) -> Result<SetEvent> {
    let settings = event.require_child("set")?;
    if settings.entries().next().is_none() {
        return Err(settings.place.refuse("sets nothing"));
    }
    for (heading, section) in settings.entries() {
        if section.is_cleared() {
            return Err(section.place.refuse("cannot be cleared during a run"));
        }
        if let Some(&level) = Level::ALL.iter().find(|level| level.name() == heading) {
            target.check_has(level, &section.place)?;
        }
        let shared = |key| {
            section
                .declaration()
                .and_then(|it| it.setting(key))
                .is_some_and(|it| it.shared)
                || heading == "app"
                || key == "pool" && (target.phase.pools.iter()).all(|it| it.owner != target.group)
        };
        if let Some(pool) = section.written("pool").filter(|it| it.is_cleared()) {
            return Err(pool.place.refuse("cannot be cleared during a run"));
        }
        if target.group.is_some()
            && let Some((_, node)) = section.entries().find(|&(key, _)| shared(key))
        {
            let error = node.place.refuse("is shared by all groups");
            return Err(error.help("set it in an event that has no `group`"));
        }
    }
    let paths = settings.leaves().into_iter();
    Ok(SetEvent {
        name: name.to_owned(),
        effect: SetInForce {
            id,
            schedule: schedule(event)?,
            lasts: event.get("for").unwrap_or(Span::FOREVER),
            group: target.group,
            paths: paths.map(|(path, _)| path[..2].join(".")).collect(),
        },
        group: event.get("group"),
        settings: settings.clone(),
    })
}
