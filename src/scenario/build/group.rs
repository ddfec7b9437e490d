//! Groups: each one's own settings, laid over the top level's.

use super::{Builder, db, traffic};
use crate::scenario::error::Result;
use crate::scenario::tree::Node;
use crate::scenario::written::GroupTree;
use crate::scenario::{Group, Level};

/// The settings that each group states for itself.
const OWN_TRAFFIC: [&str; 4] = ["keys", "rate", "clients", "trace"];

pub(super) fn trees(root: &Node) -> Result<Vec<GroupTree>> {
    if root.named("group").next().is_none() {
        let tree = root.clone();
        return Ok(vec![GroupTree { name: None, tree }]);
    }
    if let Some(node) = OWN_TRAFFIC
        .iter()
        .find_map(|key| root.descendant(&["traffic", key]))
    {
        let error = node.place.refuse("cannot be given for all groups at once");
        return Err(
            error.help("each group has its own, at group.NAME.traffic; an event names its `group`")
        );
    }
    let mut defaults = root.clone();
    defaults.remove("check");
    let trees = root.named("group").map(|(name, own)| {
        let mut group = GroupTree {
            name: Some(name.to_owned()),
            tree: defaults.clone(),
        };
        inherit(&mut group.tree, own).map_err(|error| group.blame(error))?;
        Ok(group)
    });
    trees.collect()
}

fn inherit(tree: &mut Node, own: &Node) -> Result<()> {
    let states = |key| own.descendant(&["traffic", key]).is_some();
    if let Some(traffic) = tree.child_mut("traffic") {
        // A default that does not apply to this group's kind of traffic is meant for the others.
        if !states("clients") {
            traffic.remove("think");
        }
        if states("trace") {
            traffic.remove("popularity");
            traffic.remove("fan_out");
        }
    }
    tree.merge(own)?;
    // Whatever the group's traffic lacks is to be added in the group.
    let mut traffic = tree.section("traffic");
    traffic.place = match own.child("traffic") {
        Some(traffic) => traffic.place.clone(),
        None => own.place.child("traffic", None),
    };
    tree.insert("traffic", traffic);
    Ok(())
}

impl Builder<'_> {
    pub(super) fn group(&mut self, group: &GroupTree) -> Result<Group> {
        let GroupTree { name, tree } = group;
        let mut build = || {
            let traffic = tree.section("traffic");
            let mut layers = [None, None, None];
            for level in Level::ALL {
                let section = tree.child(level.name());
                let layer = section.map(|section| self.layer(section, level, &traffic));
                layers[level as usize] = layer.transpose()?;
            }
            Ok(Group {
                name: name.clone(),
                traffic: traffic::scaled(self.traffic(&traffic, &layers)?, tree)?,
                layers,
                query_time: db::latency(tree.section("db").require_child("latency")?)?,
            })
        };
        build().map_err(|error| group.blame(error))
    }
}
