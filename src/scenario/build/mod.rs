//! From the merged tree of one variant to the model, refusing settings that do not go together.

mod app;
mod db;
mod drill;
mod event;
mod group;
mod layer;
mod phases;
mod traffic;

use std::sync::Arc;

use super::attachments::Attachments;
use super::error::Result;
use super::tree::{Node, Value};
use super::written::{GroupTree, Written};
use super::{Check, Demand, Level, Phase, RelativeCheck, Scenario, limits};
use crate::import::Summary;
use crate::metrics::Metric;
use crate::time::{Instant, Span};

/// Builds the parts of one scenario, and keeps a list of the files that they use.
struct Builder<'a> {
    attachments: &'a Attachments,
    files: Vec<Summary>,
}

pub(super) fn scenario(root: Node, stem: &str, attachments: &Arc<Attachments>) -> Result<Scenario> {
    let mut builder = Builder {
        attachments,
        files: Vec::new(),
    };
    let groups = group::trees(&root)?;
    let initial = builder.phase(&root, &groups)?;
    let app = app::app(&root.section("app"))?;
    let duration = duration(&root, &initial)?;
    let (events, sets) = event::events(&root, &initial)?;
    let changes = phases::changes(&mut builder, &root, &initial, &sets, duration)?;
    let (last, end) = (
        changes.last().map_or(&initial, |it| &it.phase),
        Instant::START + duration,
    );
    let afterwards = phases::afterwards(&mut builder, &root, &initial, &sets, last, end);
    let phases = changes.iter().map(|it| &*it.phase).chain([&initial]);
    let instances = phases.fold(1, |most, it| most.max(it.fleet.instances));
    let mut storage = [None, None, None];
    for level in Level::ALL.into_iter().filter(|&level| initial.has(level)) {
        storage[level as usize] = Some(layer::storage(
            &root.section(level.name()),
            level,
            instances,
        )?);
    }
    let (checks, relative_checks) = checks(&root);
    let scenario = Scenario {
        title: title(&root, stem),
        duration,
        warmup: warmup(&root, duration)?,
        interval: root
            .get("interval")
            .unwrap_or_else(|| round_interval(duration)),
        window: root.require("window")?,
        runs: root.require("runs")?,
        seed: root.require("seed")?,
        allow_short: root.require("allow_short")?,
        scale: root.require("scale")?,
        keys_grow: root.require("keys_grow")?,
        initial,
        changes,
        afterwards,
        storage,
        app,
        events,
        checks,
        relative_checks,
        drills: drill::drills(&root)?,
        written: Arc::new(Written {
            root,
            groups,
            sets,
            files: builder.files,
            attachments: attachments.clone(),
        }),
    };
    limits::check(&scenario)?;
    Ok(scenario)
}

impl Builder<'_> {
    fn phase(&mut self, root: &Node, groups: &[GroupTree]) -> Result<Phase> {
        let built = groups.iter().map(|group| self.group(group));
        Ok(Phase {
            groups: built.collect::<Result<_>>()?,
            db: db::db(&root.section("db"))?,
            pools: db::pools(root, groups)?,
            fleet: app::fleet(&root.section("app"))?,
            throughput: layer::throughput(&root.section("cache"))?,
            sets: Vec::new(),
        })
    }

    fn note_file(&mut self, summary: &Summary) {
        let same = |known: &Summary| known.path == summary.path && known.facts == summary.facts;
        if !self.files.iter().any(same) {
            self.files.push(summary.clone());
        }
    }
}

pub(super) fn title(root: &Node, stem: &str) -> String {
    let title = root.get::<Arc<str>>("title");
    title.as_deref().unwrap_or(stem).to_owned()
}

fn duration(root: &Node, phase: &Phase) -> Result<Span> {
    let traces = phase
        .groups
        .iter()
        .filter_map(|group| match &group.traffic.demand {
            Demand::Replay(replay) => Some(replay.trace.duration()),
            _ => None,
        });
    match root.get("duration").or(traces.max()) {
        None => Err(root.lacks("duration")),
        Some(duration) if duration > limits::MAX_DURATION => {
            let limit = limits::MAX_DURATION;
            let message = format!("the trace covers {duration}, above the limit of {limit}");
            Err(root
                .place
                .error(message)
                .help("set `duration` to replay the start of it"))
        }
        Some(duration) => Ok(duration),
    }
}

fn warmup(root: &Node, duration: Span) -> Result<Span> {
    let warmup = root.require("warmup")?;
    if warmup >= duration {
        let error = root.place_of("warmup").refuse("leaves nothing to measure");
        return Err(error.help(format!(
            "it must be shorter than `duration`, which is {duration}"
        )));
    }
    Ok(warmup)
}

/// The round step that comes nearest to giving the timeline 1,000 rows.
fn round_interval(duration: Span) -> Span {
    const SECONDS: [i64; 17] = [
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200,
    ];
    let below_a_second = (0..9).flat_map(|power| [1, 2, 5].map(|n| n * 10_i64.pow(power)));
    let steps = below_a_second
        .map(Span::from_nanos)
        .chain(SECONDS.map(Span::from_secs));
    let misfit = |step: &Span| (duration.seconds() / step.seconds() / 1_000.0).ln().abs();
    steps
        .min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
        .unwrap_or(duration)
}

fn checks(root: &Node) -> (Vec<Check>, Vec<RelativeCheck>) {
    let groups = root.named("group").enumerate();
    let groups = groups.map(|(index, (name, group))| (Some(index), format!("{name}."), group));
    let (mut checks, mut relative) = (Vec::new(), Vec::new());
    for (group, prefix, owner) in std::iter::once((None, String::new(), root)).chain(groups) {
        for (name, node) in owner.named("check") {
            if let (Some(metric), Value::Bounds(bounds)) = (Metric::named(name), &node.value) {
                for bound in bounds {
                    let check = Check {
                        group,
                        metric,
                        relation: bound.relation,
                        bound: bound.value,
                        text: format!("{prefix}{name} {}", bound.text),
                    };
                    match bound.times_baseline {
                        Some(factor) => relative.push(RelativeCheck { check, factor }),
                        None => checks.push(check),
                    }
                }
            }
        }
    }
    (checks, relative)
}
