//! The random scenarios draw every setting, each by its whole path.

use std::collections::BTreeSet;

use serde_json::Value;

use super::agreement::CASES;
use super::random_scenario::random_scenario;
use crate::support::Sandbox;

#[test]
fn the_random_scenarios_use_every_setting() {
    let schema = Sandbox::new().stampede("schema").json();
    let (mut declared, mut used) = (BTreeSet::new(), BTreeSet::new());
    collect_declared(&schema, &schema, "", &mut declared);
    for case in 0..CASES {
        let settings = serde_json::to_value(random_scenario(case).settings()).unwrap();
        collect_used(&settings, "", &mut used);
    }
    assert!(declared.contains("edge.lock.poll") && declared.contains("event.*.set.db.pool"));
    // The simulator reads none of these: `scale` and `keys_grow` are multiplied in before it starts.
    let idle = [
        "check",
        "drill",
        "keys_grow",
        "runs",
        "scale",
        "title",
        "variant",
    ];
    let unused = declared
        .difference(&used)
        .filter(|path| !path.ends_with(".taken_at"));
    assert_eq!(unused.collect::<Vec<_>>(), idle);
}

fn joined(path: &str, key: &str) -> String {
    format!("{path}.{key}").trim_start_matches('.').to_owned()
}

/// Groups and variants only repeat the top level, and checks and drills are no part of a run.
fn collect_declared(schema: &Value, node: &Value, path: &str, paths: &mut BTreeSet<String>) {
    if ["group", "variant", "check", "drill"].contains(&path) {
        return;
    }
    if let Some(reference) = node["$ref"].as_str() {
        collect_declared(
            schema,
            schema.pointer(&reference[1..]).unwrap(),
            path,
            paths,
        );
    }
    let alternatives = node["anyOf"].as_array().into_iter().flatten();
    for child in alternatives.chain(node.get("items")) {
        collect_declared(schema, child, path, paths);
    }
    if let Some(named) = node.get("additionalProperties") {
        collect_declared(schema, named, &joined(path, "*"), paths);
    }
    for (key, child) in node["properties"].as_object().into_iter().flatten() {
        paths.insert(joined(path, key));
        collect_declared(schema, child, &joined(path, key), paths);
    }
}

fn collect_used(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
    for item in value.as_array().into_iter().flatten() {
        collect_used(item, path, paths);
    }
    for (key, child) in value.as_object().into_iter().flatten() {
        let path = match path {
            "group" => String::new(),
            "event" => joined(path, "*"),
            _ => joined(path, key),
        };
        collect_used(child, &path, paths);
        paths.insert(path);
    }
}
