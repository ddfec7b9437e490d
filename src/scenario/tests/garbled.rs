use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::manual::assert_shows_itself;
use crate::scenario::{Override, ScenarioFile, Vary};

const EVERY_SETTING: &str = include_str!("every-setting.toml");

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0", "1", "-1", "0.5", "1e8", "1e308", "nan", "-inf", "99999999999999999999999", "true", "[]",
    "{}", "[[]]", "[{}]", "{ 0 = 'none' }", "{ 9 = {} }", "2026-12-25", "''", "'none'", "'never'",
    "'0s'", "'1ns'", "'-1s'", "'36525d'", "'99999999999999999999d'", "'100%'", "'100000%'",
    "'±100%'", "'1e300%'", "'..'", "'1s..1%'", "'<='", "'随机'", r#""\u001b""#,
];

/// Whatever is accepted can be shown and asked about; whatever is refused can be printed.
fn exercise(text: &str, overrides: &[Override]) {
    let resolve = |variant| ScenarioFile::parse("s.toml", text)?.resolve(variant, overrides);
    for variant in ["all", "less"] {
        match resolve(variant) {
            Ok(scenario) => {
                scenario.warnings();
                assert_shows_itself(&scenario);
            }
            Err(error) => assert!(error.to_string().contains("-->"), "{error}"),
        }
    }
}

#[test]
fn the_ungarbled_scenario_is_valid() {
    let file = ScenarioFile::parse("s.toml", EVERY_SETTING).unwrap();
    for variant in file.variants() {
        assert_shows_itself(
            &file
                .resolve(variant, &[])
                .unwrap_or_else(|error| panic!("{error}")),
        );
    }
}

/// The text with one value replaced, nested ones too.
fn with_value(text: &str, which: Index, value: &str) -> String {
    let starts: Vec<_> = text.match_indices(" = ").map(|(at, _)| at + 3).collect();
    let (head, tail) = text.split_at(*which.get(&starts));
    let ends: &[char] = if tail.starts_with(['[', '{']) {
        &['\n']
    } else {
        &['\n', ',', '}']
    };
    format!(
        "{head}{value}{}",
        &tail[tail.find(ends).unwrap_or(tail.len())..]
    )
}

proptest! {
    #![proptest_config(Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn odd_values_never_panic(edits in prop::collection::vec((any::<Index>(), select(VALUES)), 1..3)) {
        let edit = |text: String, &(which, value): &(Index, &str)| with_value(&text, which, value);
        exercise(&edits.iter().fold(EVERY_SETTING.to_owned(), edit), &[]);
    }

    #[test]
    fn cut_and_spliced_text_never_panics(at: Index, cut in 0..40_usize, insert in "[]\\[{}\"'=.,#\r\n\t 0a±\u{0}]{0,3}") {
        let mut text: Vec<char> = EVERY_SETTING.chars().collect();
        let at = at.index(text.len());
        text.splice(at..text.len().min(at + cut), insert.chars());
        exercise(&String::from_iter(text), &[]);
    }

    #[test]
    fn odd_arguments_never_panic(
        path in select(&["title", "cache.jitter", "cache.rules", "cache.rules.0", "db.latency", "seed", "a..'"][..]),
        value in "([]\\[{}\"'=.,:\\\\ %<±-]|0|1e9|5m|ttl|none){0,8}",
    ) {
        let argument = format!("{path}={value}");
        let errors = [argument.parse::<Vary>().err(), Override::check(&value).err()];
        for error in errors.into_iter().flatten() {
            prop_assert!(error.to_string().contains("-->"));
        }
        if let Ok(setting) = argument.parse() {
            exercise(EVERY_SETTING, &[setting]);
        }
    }
}
