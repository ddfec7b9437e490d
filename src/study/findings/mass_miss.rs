//! Many keys missing at once for a reason other than their TTL.

use super::case::Trigger;
use super::{Case, Finding};
use crate::scenario::{Action, Override};
use crate::study::remedy::round;
use crate::text::{clock, counted, duration, number, percent, printable};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge().filter(|strain| strain.has_many_keys())?;
    let (cause, slower) = match case.trigger? {
        Trigger::Traffic(before, after) => {
            let [before, after] = [before, after].map(number);
            let cause = format!(
                "Traffic rose from {before} to {after} requests/s, and asked for keys that the \
                 cache did not hold."
            );
            (cause, None)
        }
        Trigger::Event(event, at) => {
            let (deed, share) = match event.action {
                Action::Flush { share } => {
                    (format!("dropped {} of the keys", percent(share)), share)
                }
                Action::Change { share } => {
                    (format!("invalidated {} of the keys", percent(share)), share)
                }
                Action::ClockJump(jump) => {
                    (format!("moved the clock on by {}", duration(jump)), 0.0)
                }
                Action::Outage(outage) => (
                    format!("took {} down", counted(outage.shards.into(), "shard")),
                    0.0,
                ),
                Action::Write { .. } | Action::Restart { .. } => return None,
            };
            let needed = strain.time_for(share * strain.work(event.group));
            let over = round::span_up(needed.max(2.0 * event.over.seconds()));
            let (at, name) = (clock(at), printable(&event.name));
            (
                format!("From {at}, the event `{name}` {deed}."),
                Override::of_event(&event.name, "over", over).filter(|_| share > 0.0),
            )
        }
        _ => return None,
    };
    let (cure, settings) = match slower {
        Some(slower) => ("Spread the event over time.", vec![slower]),
        None => ("The pool must take the misses.", strain.room_for_peak()),
    };
    Some(Finding {
        kind: "mass_miss",
        title: "many keys missing at once",
        run: case.number,
        evidence: format!("{cause} {}", strain.peak()),
        advice: format!("This is no wave of TTLs, so jitter does not help. {cure}"),
        settings,
    })
}
