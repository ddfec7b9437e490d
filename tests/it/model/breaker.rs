//! `app.breaker`.

use super::harness::{Model, reads};

/// Queries fail until 8 s, and two failures in a row open the breaker for 3 s.
fn failing(log: &str) -> Model {
    reads(log).with("app.breaker = { failures = 2, open = '3s' }, event.e = { at = 0, for = '8s', set.db.errors = '100%' }")
}

#[test]
fn it_opens_after_failures_in_a_row_and_lets_one_load_through_to_close() {
    // Open from 2 s. The load at 5 s fails, so it is open again from 6 s; that at 9 s closes it.
    failing("a: 0 1 2.5 4.999 5 5.5 8.9 9 9.5; b: 10")
        .gives("db_queries = 5, rejected = 5, succeeded = 2");
}

#[test]
fn a_success_starts_the_count_again() {
    failing("a: 0; b: 8; c: 20; d: 22")
        .with("event.again = { at = '20s', for = '1500ms', set.db.errors = '100%' }")
        .gives("rejected = 0, failed = 2");
}

#[test]
fn a_refusal_by_the_pool_and_a_missed_deadline_count_but_once_each() {
    let healthy = |log| failing(log).with("event.e = 'none'");
    healthy("a: 0; b: 0.1 0.2 2")
        .with("db = { pool = 1, queue = 0 }")
        .gives("db_queries = 1, rejected = 3");
    healthy("a: 0; b: 0.1; c: 2")
        .with("app.timeout = '500ms'")
        .gives("db_queries = 2, rejected = 1");
    healthy("a: 0; c: 2")
        .with("app.timeout = '500ms', db.errors = '100%'")
        .gives("db_queries = 2, rejected = 0");
}

#[test]
fn a_restart_closes_it() {
    failing("a: 0 1 3")
        .with("event.deploy = { at = '2500ms', restart = '100%' }")
        .gives("rejected = 0");
}

#[test]
fn a_crash_does_not_hide_an_error_from_it() {
    failing("a: 0 1 3")
        .with("app.crashes = '100%'")
        .gives("rejected = 1");
}
