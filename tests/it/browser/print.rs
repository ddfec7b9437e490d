//! What a report holds on paper.

use std::process::Command;

use super::chromium;
use crate::support::{SMALL, Sandbox};

/// The text that lies within the pages of a report's PDF.
fn printed(dir: &Sandbox) -> String {
    let pdf = dir.path("report.pdf");
    let printing = chromium(dir)
        .arg(format!("--print-to-pdf={}", pdf.display()))
        .arg(dir.path("output/s/report.html"))
        .output();
    assert!(printing.expect("cannot start Chromium").status.success());
    let text = Command::new("pdftotext")
        .arg("-raw")
        .arg(pdf)
        .arg("-")
        .output();
    String::from_utf8(text.expect("cannot start pdftotext").stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn paper_has_every_column_and_the_folded_settings() {
    for count in [3, 14] {
        // Each variant fills its pool, whose size is thus a figure in its column.
        let pools = 101..101 + count;
        let variants = pools
            .clone()
            .map(|pool| format!("[variant.candidate{}]\ndb.pool = {pool}\n", pool - 100));
        let dir = Sandbox::with(&format!("{SMALL}{}", variants.collect::<String>()));
        dir.stampede("run s.toml --set traffic.rate=40000 --set db.latency=200ms")
            .exits(0);
        let text = printed(&dir);
        let (_, table) = text.split_once("\nComparison").unwrap();
        let (table, rest) = table.split_once("What the metrics mean").unwrap();
        let (_, row) = table.split_once("connections").unwrap();
        let (row, _) = row.split_once("queue").unwrap();
        for pool in pools {
            for (part, word) in [
                (table, format!("candidate{}", pool - 100)),
                (row, pool.to_string()),
            ] {
                assert!(
                    part.split_whitespace().any(|it| it == word),
                    "no {word} in {part}"
                );
            }
            assert!(rest.contains(&format!("pool = {pool}")), "{rest}");
        }
    }
}
