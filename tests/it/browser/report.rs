//! `report.html` works offline, with or without scripts, and keeps users' text as text.

use serde_json::Value;

use super::{HOSTILE, Reader, visit};
use crate::support::{Row, SMALL, Sandbox, UNEVEN_RUNS};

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
    let visit = visit(&dir, &report, Reader::at(800));
    visit.assert_clean();
    let page = &visit.pages[0];
    assert_eq!([&page["title"], &page["heading"]], [HOSTILE; 2]);
    assert_eq!(page["touched"][0]["names"][0], HOSTILE);
    assert_eq!(page["bold"], 0);
}

/// A report whose worst run is not its first, and the row in which that run's queue peaks.
fn uneven_report() -> (Sandbox, [String; 1], Row) {
    let dir = Sandbox::with(UNEVEN_RUNS);
    dir.stampede("run s.toml").exits(0);
    let [first, worst] = ["timeline", "timeline-worst"].map(|file| {
        let rows = dir.csv(&format!("output/s/{file}.csv")).into_iter();
        rows.rev()
            .max_by_key(|row| row.number("queue_max") as u64)
            .unwrap()
    });
    assert!(first.number("queue_max") < worst.number("queue_max"));
    (dir, ["output/s/report.html".to_owned()], worst)
}

fn value(reading: &Value) -> u64 {
    reading["values"][0]
        .as_str()
        .unwrap()
        .replace(',', "")
        .parse()
        .unwrap()
}

/// The seconds that a reading covers, within the first minute.
fn stretch(reading: &Value) -> std::ops::Range<f64> {
    let (from, to) = reading["stop"]
        .as_str()
        .unwrap()
        .split_once(" to ")
        .unwrap();
    let seconds = |time: &str| match time.strip_suffix("ms") {
        Some(millis) => millis.parse::<f64>().unwrap() / 1e3,
        None => time.trim_end_matches('s').parse().unwrap(),
    };
    seconds(from)..seconds(to)
}

#[track_caller]
fn assert_reads(reading: &Value, peak: &Row) {
    assert_eq!(reading["heading"], "Loads waiting for a connection");
    assert_eq!(value(reading) as f64, peak.number("queue_max"));
    let time = stretch(reading);
    assert!(
        time.contains(&peak.number("time_s")) && time.end - time.start < 1.0,
        "{reading}"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_peak_of_the_chart_is_that_of_the_verdict() {
    let (dir, report, peak) = uneven_report();
    let page = &visit(&dir, &report, Reader::at(1_280)).pages[0];
    let texts = page["texts"].as_array().unwrap().iter();
    let mut peaks = texts.filter_map(|text| text.as_str()?.strip_prefix("peak "));
    // The first is that of the connections.
    let drawn = peaks.nth(1).unwrap();
    assert_eq!(drawn.replace(',', ""), peak["queue_max"]);
    let verdict = page["answer"].as_str().unwrap();
    for quoted in [format!(" {drawn} "), format!("run {}", &peak["run"])] {
        assert!(verdict.contains(&quoted), "no {quoted:?} in {verdict:?}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn touching_finds_the_peak_of_the_timeline_at_its_time() {
    let (dir, report, peak) = uneven_report();
    for width in [1_280, 320] {
        let page = &visit(&dir, &report, Reader::at(width)).pages[0];
        let readings = page["touched"].as_array().unwrap().iter();
        assert_reads(readings.rev().max_by_key(|it| value(it)).unwrap(), &peak);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_reads_a_whole_run_on_a_narrow_phone() {
    let (dir, report, peak) = uneven_report();
    let keys = [
        &["ArrowDown", "Home"][..],
        &["ArrowRight"; 80],
        &["ArrowUp", "Escape"],
    ]
    .concat();
    let page = &visit(
        &dir,
        &report,
        Reader {
            keys: &keys,
            ..Reader::at(320)
        },
    )
    .pages[0];
    let [_, along @ .., above, closed] = &page["typed"].as_array().unwrap()[..] else {
        panic!("{page}");
    };
    let mut along = along.to_vec();
    along.dedup();
    assert!(
        along
            .windows(2)
            .all(|pair| stretch(&pair[0]).end == stretch(&pair[1]).start)
    );
    assert_eq!((stretch(&along[0]).start, stretch(above).end), (0.0, 30.0));
    assert_reads(
        along.iter().rev().max_by_key(|it| value(it)).unwrap(),
        &peak,
    );
    assert_eq!(above["heading"], "Database connections in use");
    assert!(closed.is_null());
}

#[test]
#[ignore = "needs Chromium"]
fn a_button_copies_settings_that_give_the_same_runs() {
    let (dir, report, _) = uneven_report();
    let page = &visit(&dir, &report, Reader::at(320)).pages[0];
    let [.., settings, _command] = &page["copied"].as_array().unwrap()[..] else {
        panic!("{page}");
    };
    dir.write("copy.toml", settings.as_str().unwrap());
    dir.stampede("run copy.toml").exits(0);
    assert_eq!(
        dir.read("output/copy/runs.csv"),
        dir.read("output/s/runs.csv")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_is_dark_only_for_those_who_prefer_that() {
    let (dir, report) = hostile_report();
    for prefers_dark in [false, true] {
        let page = &visit(
            &dir,
            &report,
            Reader {
                prefers_dark,
                ..Reader::at(800)
            },
        )
        .pages[0];
        let [ink, paper] = [0, 1].map(|index| {
            let color = page["colors"][index].as_str().unwrap();
            color["rgb(".len()..]
                .split(',')
                .next()
                .unwrap()
                .parse::<u8>()
                .unwrap()
        });
        assert_eq!((ink > 200, paper < 50), (prefers_dark, prefers_dark));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn without_scripts_a_phone_still_gets_the_answer_and_the_charts() {
    let (dir, report) = hostile_report();
    let mut visit = visit(
        &dir,
        &report,
        Reader {
            blocks_scripts: true,
            ..Reader::at(320)
        },
    );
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
    assert_eq!(page["touched"], serde_json::json!([]));
}
