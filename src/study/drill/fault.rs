//! Each drill's fault, as the events that a user would write for it.

use crate::scenario::{Demand, Fault, Group, Level, Override, Scenario, picked, spelt_share};
use crate::text::{count, counted, number, percent, printable};
use crate::time::{Instant, Span};

/// A share that comes to one key, however many there are.
const ONE_KEY: f64 = 1e-9;
const NO_CACHE: &str = "there is no [cache]";

pub(super) struct Script {
    pub events: Vec<Override>,
    /// From the end of the warm-up, when the fault begins, until it is over.
    pub lasts: Span,
    pub says: String,
}

/// An event's name and its settings, but for `at`.
type Event = (String, Vec<String>);

/// Or else why the drill does not apply to the settled `scenario`.
pub(super) fn script(
    scenario: &Scenario,
    name: &str,
    fault: Fault,
) -> Result<Script, &'static str> {
    let one = |settings: String| vec![(name.to_owned(), vec![settings])];
    let (events, lasts, says) = match fault {
        Fault::None { .. } => (Vec::new(), Span::ZERO, "there is no fault".to_owned()),
        Fault::Flush { .. } | Fault::Outage { .. } if !scenario.initial.has(Level::Cache) => {
            return Err(NO_CACHE);
        }
        Fault::Flush { share } => {
            let says = match share {
                1.0 => "the shared cache is emptied".to_owned(),
                _ => format!("the shared cache loses {} of its keys", percent(share)),
            };
            (
                one(format!("flush={}", spelt_share(share))),
                Span::ZERO,
                says,
            )
        }
        Fault::Outage {
            lasts,
            shards,
            hangs,
        } => {
            let how = if hangs { ",mode=hang,data=kept" } else { "" };
            let event = one(format!("for={lasts},outage={shards},pick=hottest{how}"));
            (
                event,
                lasts,
                outage_in_words(scenario, lasts, shards, hangs),
            )
        }
        Fault::HotKey { share } => hot_key(scenario, name, share)?,
        Fault::Deploy { share, down, every } => deploy(scenario, name, share, down, every)?,
        Fault::SlowDb { lasts, factor } => {
            let slower = |group: &Group| {
                Some(format!(
                    "db.latency={}",
                    group.query_time.spelt_times(factor)
                ))
            };
            let says = format!("queries take {} times as long for {lasts}", number(factor));
            (
                in_each_group(scenario, name, lasts, slower).unwrap_or_default(),
                lasts,
                says,
            )
        }
        Fault::DbErrors { lasts, share } => {
            let event = one(format!("for={lasts},set.db.errors={}", spelt_share(share)));
            (
                event,
                lasts,
                format!("{} of the queries fail for {lasts}", percent(share)),
            )
        }
        Fault::Surge { lasts, factor } => {
            let busier = |group: &Group| match &group.traffic.demand {
                // The event's rate is multiplied by `scale` like any other.
                Demand::Poisson(rate) => Some(format!(
                    "traffic.rate={}",
                    factor * rate.peak() / scenario.scale
                )),
                _ => None,
            };
            let events = in_each_group(scenario, name, lasts, busier)
                .ok_or("the number of `clients` cannot change during a run")?;
            (
                events,
                lasts,
                format!("there is {} times the traffic for {lasts}", number(factor)),
            )
        }
    };
    let events = events.into_iter().map(|(name, mut settings)| {
        settings.insert(0, format!("at={}", scenario.warmup));
        Override::event(&name, &settings)
    });
    Ok(Script {
        events: (events.collect::<Option<_>>()).ok_or("it would take a setting past its limit")?,
        lasts,
        says,
    })
}

fn outage_in_words(scenario: &Scenario, lasts: Span, shards: u32, hangs: bool) -> String {
    let all = scenario.storage(Level::Cache).map_or(1, |it| it.shards);
    let (who, s) = match (shards, count(all.into())) {
        _ if shards == all => ("the whole shared cache".to_owned(), "s"),
        (1, all) => (format!("the busiest shard of {all}"), "s"),
        (_, all) => (format!("the {shards} busiest shards of {all}"), ""),
    };
    match hangs {
        true => format!("{who} hang{s} for {lasts}"),
        false => format!("{who} refuse{s} lookups for {lasts}, and return{s} empty"),
    }
}

/// `None` if there is a group that `setting` has nothing for.
fn in_each_group(
    scenario: &Scenario,
    name: &str,
    lasts: Span,
    setting: impl Fn(&Group) -> Option<String>,
) -> Option<Vec<Event>> {
    let events = scenario.groups().iter().map(|group| {
        let name = (group.name.as_ref()).map_or(name.to_owned(), |it| format!("{name}-{it}"));
        let settings = [format!("for={lasts}"), format!("set.{}", setting(group)?)];
        Some((
            name,
            group.event_target().into_iter().chain(settings).collect(),
        ))
    });
    events.collect()
}

/// It goes from every layer, or an upper one would hide the loss.
fn hot_key(
    scenario: &Scenario,
    name: &str,
    share: Option<f64>,
) -> Result<(Vec<Event>, Span, String), &'static str> {
    let heat = |it: &Group| it.traffic.reads_at(Instant::START) * it.traffic.popularity().share(0);
    let cached = scenario
        .groups()
        .iter()
        .filter(|it| it.last_level().is_some());
    let group = (cached
        .rev()
        .max_by(|one, other| heat(one).total_cmp(&heat(other))))
    .ok_or("no layer caches any key")?;
    let flush = format!(
        "flush={},pick=hottest",
        spelt_share(share.unwrap_or(ONE_KEY))
    );
    let events = group.path().map(|(level, _)| {
        let name = match group.last_level() == Some(level) {
            true => name.to_owned(),
            false => format!("{name}-{}", level.name()),
        };
        let layer = (level != Level::Cache).then(|| format!("layer={}", level.name()));
        let settings = [group.event_target(), layer, Some(flush.clone())];
        (name, settings.into_iter().flatten().collect())
    });
    let of = printable(&group.mention("of"));
    let says = match share {
        None => format!("the hottest key{of} is deleted"),
        Some(share) => format!("the hottest {} of the keys{of} are deleted", percent(share)),
    };
    Ok((events.collect(), Span::ZERO, says))
}

fn deploy(
    scenario: &Scenario,
    name: &str,
    share: f64,
    down: Span,
    every: Span,
) -> Result<(Vec<Event>, Span, String), &'static str> {
    let (instances, restart) = (scenario.initial.fleet.instances, spelt_share(share));
    let event = |settings| vec![(name.to_owned(), vec![settings])];
    match instances {
        1 if !scenario.initial.has(Level::Local) => {
            Err("`app.instances` is 1 and there is no [local] to lose")
        }
        // Nothing could take its requests, so its successor must be up first.
        1 => {
            let says = "the one instance is replaced by an empty one".to_owned();
            Ok((event(format!("restart={restart}")), Span::ZERO, says))
        }
        _ => {
            let batch = picked(share, instances);
            let times = instances.div_ceil(batch);
            let settings =
                format!("every={every},times={times},restart={restart},pick=next,down={down}");
            let says = format!(
                "the {} restart, {batch} every {every}, and each is down for {down}",
                counted(instances.into(), "instance")
            );
            Ok((
                event(settings),
                every.scaled((times - 1).into()) + down,
                says,
            ))
        }
    }
}
