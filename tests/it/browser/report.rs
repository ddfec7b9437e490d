//! `report.html` works offline, with or without scripts, and keeps users' text as text.

use serde_json::Value;

use super::{HOSTILE, visit};
use crate::support::{SMALL, Sandbox};

fn hostile_report() -> (Sandbox, [String; 1]) {
    let dir = Sandbox::with(&format!(
        "title = '{HOSTILE}'\n{SMALL}\n[variant.'{HOSTILE}']\n"
    ));
    dir.stampede("run s.toml").exits(0);
    (dir, ["output/s/report.html".to_owned()])
}

#[test]
#[ignore = "needs Chromium"]
fn it_loads_cleanly_and_shows_a_hostile_title_as_typed() {
    let (dir, report) = hostile_report();
    let visit = visit(&dir, &report, 800, true);
    visit.assert_clean();
    let page = &visit.pages[0];
    assert_eq!([&page["title"], &page["heading"]], [HOSTILE; 2]);
    assert_eq!(page["readOuts"][0][0][1][0], HOSTILE);
    assert_eq!(page["bold"], 0);
}

#[test]
#[ignore = "needs Chromium"]
fn pointing_finds_the_peak_of_the_timeline_at_its_time() {
    let (dir, report) = hostile_report();
    let timeline = dir.csv("output/s/timeline.csv");
    let queue = |row: &&crate::support::Row| row.number("queue_max") as u64;
    let peak = timeline.iter().rev().max_by_key(queue).unwrap();
    assert!(queue(&peak) > 0);
    for width in [800, 360] {
        let visit = visit(&dir, &report, width, true);
        let charts = visit.pages[0]["readOuts"].as_array().unwrap();
        assert_eq!(charts.len(), 3);
        assert_eq!(charts[0][0][0][2], "waiting");
        let waiting = |rows: &&Value| rows[1][2].as_str().unwrap().parse::<u64>().unwrap();
        let worst = charts[0]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .max_by_key(waiting)
            .unwrap();
        assert_eq!(waiting(&worst), queue(&peak));
        let (from, to) = worst[0][0].as_str().unwrap().split_once(" to ").unwrap();
        let [from, to] = [from, to].map(|time| time.trim_end_matches('s').parse::<f64>().unwrap());
        assert!(
            (from..to).contains(&peak.number("time_s")) && to - from < 1.0,
            "{worst}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn without_scripts_a_phone_still_gets_the_answer_and_the_charts() {
    let (dir, report) = hostile_report();
    let mut visit = visit(&dir, &report, 360, false);
    visit
        .console
        .retain(|line| !line.contains("Blocked script execution"));
    visit.assert_clean();
    let page = &visit.pages[0];
    assert!(
        page["answer"]
            .as_str()
            .unwrap()
            .starts_with("The pool ran out.")
    );
    assert_eq!(page["readOuts"], serde_json::json!([[], [], []]));
}
