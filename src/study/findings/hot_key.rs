//! Many loads of one key, which coalescing makes one.

use super::case::of_group;
use super::{Case, Finding};
use crate::metrics::Metric;
use crate::scenario::Scope;
use crate::study::remedy;
use crate::text::{count, duration, number};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge()?;
    let herd = strain.herd()?;
    let settings = remedy::coalesce(case.scenario, Scope::Fleet);
    if settings.is_empty() {
        return None;
    }
    let mut evidence = strain.peak();
    // A burst in a trace is far above the key's mean rate.
    if herd.loads >= strain.spare() / 4.0 {
        evidence += &format!(
            " The hottest key{} gets {} requests/s, so each miss of it starts about {} loads \
             before the first ends, {} later.",
            of_group(herd.group),
            number(herd.rate),
            count(herd.loads),
            duration(Span::from_seconds(herd.group.query_time.mean_seconds())),
        );
    }
    evidence += &format!(
        " In all, {} of {} queries were wasted duplicates.",
        count(case.run.figure(Metric::DbDuplicates)),
        count(case.run.figure(Metric::DbQueries)),
    );
    Some(Finding {
        kind: "hot_key",
        title: "many loads of one key",
        run: case.number,
        evidence,
        advice: "Coalescing makes them one load. Jitter only moves the moment.".to_owned(),
        settings,
    })
}
