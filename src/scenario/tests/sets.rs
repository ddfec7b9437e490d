use std::sync::Arc;

use super::{GROUPED, PLAIN, resolved};
use crate::scenario::{Level, Scenario};

fn pools(scenario: &Scenario) -> Vec<(i64, u32)> {
    let phases = scenario.phases();
    phases
        .map(|(at, phase)| (at.seconds() as i64, phase.pools[0].size))
        .collect()
}

#[test]
fn the_set_that_began_later_wins_while_it_lasts() {
    let events = [
        "event.inner={ at = 20s, for = 10s, set = { db.pool = 2 } }",
        "event.outer={ at = 10s, for = 40s, set = { db.pool = 1 } }",
        "event.lasting={ at = 40s, set = { db.pool = 3 } }",
    ];
    let expected = [(0, 10), (10, 1), (20, 2), (30, 1), (40, 3), (50, 3)];
    assert_eq!(pools(&resolved(PLAIN, &events)), expected);
}

#[test]
fn repeats_share_their_settings_and_stop_at_the_end() {
    let scenario = resolved(PLAIN, &["event.e={at=10m,every=20m,for=10m,set.db.pool=1}"]);
    let expected = [
        (0, 10),
        (600, 1),
        (1_200, 10),
        (1_800, 1),
        (2_400, 10),
        (3_000, 1),
    ];
    assert_eq!(pools(&scenario), expected);
    assert!(Arc::ptr_eq(
        &scenario.changes[0].phase,
        &scenario.changes[2].phase
    ));
}

#[test]
fn a_repeat_takes_over_from_one_that_still_lasts() {
    let scenario = resolved(
        PLAIN,
        &["event.e={at=10s,every=10s,times=2,for=15s,set.db.pool=1}"],
    );
    assert_eq!(pools(&scenario), [(0, 10), (10, 1), (20, 1), (35, 10)]);
}

#[test]
fn a_groups_own_value_shadows_a_set_for_all() {
    let ttls = |sets: &[&str]| -> Vec<_> {
        let scenario = resolved(GROUPED, sets);
        let groups = scenario.changes[0].phase.groups.iter();
        let caches = groups.map(|group| group.layer(Level::Cache));
        caches
            .map(|cache| cache.map(|cache| cache.ttl.base.seconds()))
            .collect()
    };
    let event = "event.e={ at = 1m, set.cache.ttl = 9s }";
    assert_eq!(ttls(&[event]), [Some(9.0), Some(60.0)]);
    assert_eq!(ttls(&[event, "event.e.group=b"]), [Some(300.0), Some(9.0)]);
    assert_eq!(ttls(&[event, "cache=none"]), [None, Some(60.0)]);
}
