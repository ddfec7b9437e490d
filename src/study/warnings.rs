//! What a run shows that a reader of its results should be told.

use crate::metrics::Run;
use crate::scenario::Scenario;

/// A sentence for each warning that only the run can raise, beside [`Scenario::warnings`].
pub(crate) fn of_run(_scenario: &Scenario, _run: &Run) -> Vec<String> {
    Vec::new()
}
