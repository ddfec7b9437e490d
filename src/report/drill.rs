//! What `drill` hands over.

use serde::Serialize;

use super::csv::{self, Sheet};
use super::findings::{self, FindingJson};
use super::json::OutcomeJson;
use super::junit::{Suite, Test, TestResult};
use super::outline::drill as outline;
use super::{Block, FileSet, Report, Warnings, html};
use crate::metrics::Metric;
use crate::study::{Card, CommandLine, Drilled, Row, Scorecard, Verdict};

/// The verdict of a drill that does not apply.
pub(super) const SKIPPED: &str = "skipped";

/// Each is the worst of a drill's runs.
pub(super) const FIGURES: [Metric; 4] = [
    Metric::Failed,
    Metric::WorstErrorRatio,
    Metric::WorstLatencyP99Ms,
    Metric::RecoveryS,
];

impl Report for Scorecard {
    fn files(&self) -> FileSet {
        let mut files = FileSet::default();
        files.add("drill.csv", sheet(&self.cards));
        files.add("report.html", html::drill(self));
        files
    }

    fn page(&self) -> Vec<Block> {
        let mut page = vec![Block::Heading(self.title.clone())];
        page.extend(self.cards.iter().map(|it| Block::Table(outline::table(it))));
        page.push(Block::List(outline::premises(&self.cards)));
        let played = self.cards.iter().flat_map(Card::played);
        page.extend(played.flat_map(|(_, it)| outline::story(it, 1)));
        let summaries = self
            .cards
            .iter()
            .map(|it| format!("{}: {}.", it.label, outline::summary(it)));
        page.push(Block::List(summaries.collect()));
        page
    }

    fn json(&self) -> impl Serialize {
        ScorecardJson {
            title: &self.title,
            command: &self.command,
            variants: self.cards.iter().map(Into::into).collect(),
        }
    }

    fn tests(&self) -> Vec<Suite> {
        vec![Suite {
            name: self.title.clone(),
            cases: self.cards.iter().flat_map(cases).collect(),
        }]
    }

    fn passed(&self) -> bool {
        self.cards.iter().all(Card::passed)
    }

    fn warnings(&self) -> Warnings<'_> {
        let cards = self.cards.iter();
        cards.map(|it| (&*it.label, it.warnings.clone())).collect()
    }
}

pub(super) fn cases(card: &Card) -> impl Iterator<Item = Test> {
    card.rows.iter().map(|row| {
        let played = row.result.as_ref();
        Test {
            name: format!("{}: {}", card.label, row.drill),
            verdict: match played.map(|it| it.verdict) {
                Ok(Verdict::Holds) => TestResult::Passed,
                Ok(Verdict::Collapses) => TestResult::Failed,
                Ok(Verdict::Recovers) | Err(_) => TestResult::Excused,
            },
            message: played.map_or_else(
                |why| format!("does not apply, since {why}"),
                outline::account,
            ),
            replay: played.ok().map(|it| it.variant.replay.clone()),
        }
    })
}

pub(super) fn sheet<'a>(cards: impl IntoIterator<Item = &'a Card>) -> Vec<u8> {
    let header = ["variant", "drill", "verdict"]
        .into_iter()
        .chain(FIGURES.map(Metric::name));
    let mut sheet =
        Sheet::new(header.chain(["holds_up_to", "recovers_up_to", "limit", "reason", "replay"]));
    for card in cards {
        for row in card.rows.iter().map(RowJson::from) {
            let figures = [
                row.failed,
                row.worst_error_ratio,
                row.worst_latency_p99_ms,
                row.recovery_s,
                row.holds_up_to,
                row.recovers_up_to,
            ];
            let labels = [&card.label, row.drill, row.verdict].map(csv::name);
            let words = [row.limit, row.reason].map(|it| it.unwrap_or_default().to_owned());
            let replay = row.replay.map_or_else(String::new, ToString::to_string);
            sheet.row(
                labels
                    .into_iter()
                    .chain(figures.map(csv::figure))
                    .chain(words)
                    .chain([replay]),
            );
        }
    }
    sheet.finish()
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "drill")]
struct ScorecardJson<'a> {
    title: &'a str,
    command: &'a CommandLine,
    variants: Vec<CardJson<'a>>,
}

#[derive(Serialize)]
pub(super) struct CardJson<'a> {
    variant: &'a str,
    passed: bool,
    keys_grow: bool,
    assumptions: Vec<String>,
    warnings: &'a [String],
    drills: Vec<RowJson<'a>>,
}

impl<'a> From<&'a Card> for CardJson<'a> {
    fn from(card: &'a Card) -> Self {
        Self {
            variant: &card.label,
            passed: card.passed(),
            keys_grow: card.premises.scenario.keys_grow,
            assumptions: outline::premises(std::slice::from_ref(card)),
            warnings: &card.warnings,
            drills: card.rows.iter().map(Into::into).collect(),
        }
    }
}

#[derive(Serialize)]
struct RowJson<'a> {
    drill: &'a str,
    verdict: &'a str,
    failed: Option<f64>,
    worst_error_ratio: Option<f64>,
    worst_latency_p99_ms: Option<f64>,
    recovery_s: Option<f64>,
    holds_up_to: Option<f64>,
    recovers_up_to: Option<f64>,
    /// Whether more traffic might have either verdict too.
    may_be_more: Option<bool>,
    limit: Option<&'a str>,
    reason: Option<&'a str>,
    replay: Option<&'a CommandLine>,
    fault: Option<&'a str>,
    findings: Vec<FindingJson<'a>>,
    settings: Option<serde_json::Value>,
    outcome: Option<OutcomeJson<'a>>,
}

impl<'a> From<&'a Row> for RowJson<'a> {
    fn from(row: &'a Row) -> Self {
        let played: Option<&Drilled> = row.result.as_ref().ok();
        let (variant, headroom) = (
            played.map(|it| &it.variant),
            played.and_then(|it| it.headroom.as_ref()),
        );
        let [failed, worst_error_ratio, worst_latency_p99_ms, recovery_s] =
            FIGURES.map(|metric| played?.worst(metric));
        let troubled = played.filter(|it| it.verdict != Verdict::Holds);
        Self {
            drill: row.drill,
            verdict: played.map_or(SKIPPED, |it| it.verdict.name()),
            failed,
            worst_error_ratio,
            worst_latency_p99_ms,
            recovery_s,
            holds_up_to: headroom.map(|it| it.holds.multiple()),
            recovers_up_to: headroom.map(|it| it.recovers.multiple()),
            may_be_more: headroom.map(|it| it.holds.is_open() || it.recovers.is_open()),
            limit: played.and_then(Drilled::limit),
            reason: row.result.as_ref().err().copied(),
            replay: variant.map(|it| &it.replay),
            fault: played.map(|it| &*it.fault),
            findings: troubled.map_or_else(Vec::new, |it| findings::json(&it.variant)),
            settings: variant.map(|it| it.scenario.settings()),
            outcome: variant.map(|it| (&it.outcome).into()),
        }
    }
}
