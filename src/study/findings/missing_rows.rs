//! Requests for rows that do not exist, which no layer keeps.

use super::{Case, Finding};
use crate::fact::Reason;
use crate::study::remedy;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.strain.as_ref()?;
    let (cause, group) = strain.culprit(|it| it.reason == Reason::Missing)?;
    let what = "Keys with no row are not stored, so each read of one is a query.".to_owned();
    let name = ("missing_rows", "queries for rows that do not exist");
    let finding = case.blame_loads(
        name,
        group,
        None,
        case.share(Some(group), |it| it == cause),
        what,
    );
    Some(
        finding.cured_by(
            [
                vec![remedy::negative_ttl(case.scenario)],
                strain.endurance(),
            ]
            .concat(),
        ),
    )
}
