//! Modules depend one way only, in the order of the table in `docs/architecture.md`.

use std::collections::HashMap;

#[test]
fn a_module_uses_only_those_above_it() {
    let table = include_str!("../../docs/architecture.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `"));
    let names = |line: &'static str| line.split('|').next().unwrap().split('`').step_by(2);
    let rows: HashMap<_, _> = table
        .enumerate()
        .flat_map(|(row, line)| names(line).map(move |name| (name, row)))
        .collect();
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap().to_str().unwrap();
        let module = path.split(['/', '.']).next().unwrap();
        if path.ends_with(".rs") && !["lib", "main"].contains(&module) {
            for rest in std::fs::read_to_string(entry.path()).unwrap().split("crate::").skip(1) {
                let after_brace = rest.strip_prefix('{').map(|list| list.split('}').next().unwrap());
                let used = after_brace.unwrap_or_else(|| rest.split([':', ';', ')']).next().unwrap());
                assert!(
                    used.split(", ").all(|used| used == module || rows[used] < rows[module]),
                    "{path} uses {used}"
                );
            }
        }
    }
}

#[test]
fn commands_and_routes_reach_the_database_only_through_use_cases() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = ["cli", "http"]
        .into_iter()
        .flat_map(|module| walkdir::WalkDir::new(source.join(module)));
    for entry in entries
        .map(Result::unwrap)
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "rs"))
    {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        assert!(
            !text.contains("crate::store") && !text.contains(".store()"),
            "{}",
            entry.path().display()
        );
    }
}
