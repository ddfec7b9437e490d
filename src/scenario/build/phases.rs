//! What `set` events make of the settings over a run. Every combination that comes into force is
//! built before the run, so that a bad one is refused at once.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Builder, group};
use crate::scenario::error::Result;
use crate::scenario::limits::{MAX_GROUP_PHASES, MAX_PHASES, MAX_SWITCHES};
use crate::scenario::tree::Node;
use crate::scenario::written::SetEvent;
use crate::scenario::{Afterwards, Level, Phase, PhaseChange};
use crate::text::grouped;
use crate::time::{Instant, Span};

/// A `set` event coming into force or leaving it. They sort by time, then by the file's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Switch {
    at: Instant,
    set: usize,
    on: bool,
}

pub(super) fn changes(
    builder: &mut Builder,
    root: &Node,
    initial: &Phase,
    sets: &[SetEvent],
    duration: Span,
) -> Result<Vec<PhaseChange>> {
    let max_phases = MAX_PHASES.min(MAX_GROUP_PHASES / initial.groups.len());
    let mut phases: HashMap<Vec<usize>, Arc<Phase>> = HashMap::new();
    // In the order that they began, so that the latest is merged last and wins.
    let mut active: Vec<usize> = Vec::new();
    let mut changes = Vec::new();
    for moment in switches(sets, Instant::START + duration)?.chunk_by(|a, b| a.at == b.at) {
        for switch in moment {
            active.retain(|&set| set != switch.set);
            active.extend(switch.on.then_some(switch.set));
        }
        if !phases.contains_key(&active) {
            if phases.len() == max_phases {
                let limit = grouped(max_phases);
                return Err(sets[moment[0].set].settings.place.refuse(format!(
                    "takes the `set` events above the limit of {limit} different combinations"
                )));
            }
            let in_force: Vec<_> = active.iter().map(|&set| &sets[set]).collect();
            let phase = phase(builder, root, initial, &in_force).map_err(|error| {
                let names: Vec<_> = in_force
                    .iter()
                    .map(|set| format!("`{}`", set.name))
                    .collect();
                let at = moment[0].at.since_start();
                error.note(format!("at {at}, under the event {}", names.join(" and ")))
            })?;
            phases.insert(active.clone(), Arc::new(phase));
        }
        changes.push(PhaseChange {
            at: moment[0].at,
            phase: phases[&active].clone(),
        });
    }
    Ok(changes)
}

/// `None` if no event that is in force at `end` will leave, or if what they leave cannot be played.
pub(super) fn afterwards(
    builder: &mut Builder,
    root: &Node,
    initial: &Phase,
    sets: &[SetEvent],
    last: &Phase,
    end: Instant,
) -> Option<Afterwards> {
    let (leaving, staying): (Vec<_>, Vec<_>) =
        last.sets.iter().partition(|it| it.leaves(end).is_some());
    let (from, whole_by) = leaving
        .iter()
        .filter_map(|it| it.leaves(end))
        .minmax()
        .into_option()?;
    let staying = staying
        .iter()
        .filter_map(|it| sets.iter().find(|set| set.effect.id == it.id));
    let phase = phase(builder, root, initial, &staying.collect_vec()).ok()?;
    Some(Afterwards {
        from,
        whole_by,
        phase,
    })
}

fn switches(sets: &[SetEvent], end: Instant) -> Result<Vec<Switch>> {
    let (mut switches, mut repeats) = (Vec::new(), 0_u64);
    for (set, event) in sets.iter().enumerate() {
        repeats = repeats.saturating_add(event.effect.schedule.count_before(end));
        if repeats > MAX_SWITCHES {
            let limit = grouped(MAX_SWITCHES);
            let problem = format!("takes the `set` events above the limit of {limit} repeats");
            return Err(event.settings.place.refuse(problem));
        }
        let mut starts = event.effect.schedule.moments_before(end).peekable();
        while let Some(at) = starts.next() {
            switches.push(Switch { at, set, on: true });
            // A repeat that begins while this one lasts takes over from it.
            let at = at + event.effect.lasts;
            if at < starts.peek().copied().unwrap_or(end) {
                switches.push(Switch { at, set, on: false });
            }
        }
    }
    switches.sort_unstable();
    Ok(switches)
}

fn phase(builder: &mut Builder, root: &Node, initial: &Phase, sets: &[&SetEvent]) -> Result<Phase> {
    let mut root = root.clone();
    for set in sets {
        let target = match &set.group {
            Some(name) => root
                .child_mut("group")
                .and_then(|groups| groups.child_mut(name)),
            None => Some(&mut root),
        };
        target.map_or(Ok(()), |target| target.merge(&set.settings))?;
    }
    let mut trees = group::trees(&root)?;
    // Setting a layer's TTL for all groups does not give the layer to those without it.
    for (tree, group) in trees.iter_mut().zip(&initial.groups) {
        for level in Level::ALL
            .into_iter()
            .filter(|&level| group.layer(level).is_none())
        {
            tree.tree.remove(level.name());
        }
    }
    Ok(Phase {
        sets: sets.iter().map(|set| set.effect.clone()).collect(),
        ..builder.phase(&root, &trees)?
    })
}
