//! Many loads of one key, which coalescing makes one.

use super::case::of_group;
use super::{Case, Finding};
use crate::metrics::Metric;
use crate::scenario::Scope;
use crate::study::remedy;
use crate::text::{count, duration};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge()?;
    let (group, loads) = strain.herd()?;
    let group = &strain.phase.groups[group];
    let settings = remedy::coalesce(case.scenario, Scope::Fleet);
    if settings.is_empty() {
        return None;
    }
    let evidence = format!(
        "{} One miss of one key{} started {} loads within the {} that a query takes. In all, {} of {} \
         queries were wasted duplicates.",
        strain.peak(),
        of_group(group),
        count(loads),
        duration(Span::from_seconds(group.query_time.mean_seconds())),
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
