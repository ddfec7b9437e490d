//! Checks as JUnit XML, which CI systems show as tests.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::format::printable;
use crate::study::CommandLine;

pub(crate) struct Suite {
    pub name: String,
    pub cases: Vec<Test>,
}

pub(crate) struct Test {
    pub name: String,
    pub verdict: TestResult,
    pub message: String,
    pub replay: Option<CommandLine>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestResult {
    Passed,
    Failed,
    /// It failed, and the gate allows that.
    Excused,
}

pub(crate) fn render(suites: impl Iterator<Item = Suite>) -> String {
    let mut report = quick_junit::Report::new("stampede");
    for Suite { name, cases } in suites.filter(|suite| !suite.cases.is_empty()) {
        let name = printable(&name);
        let mut suite = TestSuite::new(&name);
        suite.add_test_cases(cases.iter().map(|case| test_case(&name, case)));
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(suite: &str, case: &Test) -> TestCase {
    let mut status = match case.verdict {
        TestResult::Passed => TestCaseStatus::success(),
        TestResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        TestResult::Excused => TestCaseStatus::skipped(),
    };
    let message = printable(&case.message);
    let replay = case.replay.as_ref().map(|it| printable(&it.to_string()));
    // Some readers show only the message, and some only the description.
    status.set_description(format!("{message}\n{}", replay.unwrap_or_default()));
    status.set_message(message);
    let mut test = TestCase::new(printable(&case.name), status);
    test.set_classname(suite);
    test
}
