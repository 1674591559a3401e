use super::*;

const GUARD: &str = "if __name__ == '__main__': pass";
const MAIN: &str = "public static void main(String[] words) {}";

/// The label of the entry, or the candidates.
fn entry(language: &str, files: &[(&str, &str)], named: Option<&str>) -> String {
    let source = |&(path, text): &(&str, &str)| SourceFile {
        path: path.into(),
        bytes: text.into(),
    };
    let files: Vec<_> = files.iter().map(source).collect();
    match Languages::default().entry(language, &files, named) {
        Ok(start) => start.map(|start| start.label).unwrap_or_default(),
        Err(EntryError::Unclear(mut candidates) | EntryError::Unknown { mut candidates, .. }) => {
            candidates.sort();
            format!("{candidates:?}")
        }
    }
}

#[track_caller]
fn picks(language: &str, files: &[(&str, &str)], expected: &str) {
    let reversed: Vec<_> = files.iter().rev().copied().collect();
    assert_eq!(entry(language, files, None), expected);
    assert_eq!(entry(language, &reversed, None), expected);
}

#[test]
fn a_script_is_picked_by_its_name_its_imports_and_its_guard() {
    for language in ["python3", "pypy3"] {
        picks(language, &[("a.py", ""), ("Main.py", ""), ("README", "")], "Main.py");
        picks(language, &[("a.py", ""), ("b.py", "import sys, a as c")], "b.py");
        picks(
            language,
            &[("a.py", "# import b"), ("b.py", "def f():\n  from a import *")],
            "b.py",
        );
        picks(language, &[("a.py", ""), ("b.py", GUARD)], "b.py");
        picks(
            language,
            &[("a.py", ""), ("test_a.py", &format!("import a\n{GUARD}"))],
            "a.py",
        );
        let package = [
            ("p/__init__.py", ""),
            ("p/a.py", ""),
            ("b.py", "from p import (\n  a,\n)"),
        ];
        picks(language, &package, "b.py");
    }
    picks(
        "javascript",
        &[("fast-io.js", ""), ("b.js", "require('./fast-io.js')")],
        "b.js",
    );
    picks(
        "javascript",
        &[("lib/a.mjs", ""), ("b.mjs", "import {\n f } from \"./lib/a.mjs\"")],
        "b.mjs",
    );
}

#[test]
fn what_is_unclear_is_never_guessed() {
    let both = r#"["a.py", "b.py"]"#;
    picks("python3", &[("a.py", ""), ("b.py", "")], both);
    picks("python3", &[("a.py", "import b"), ("b.py", "import a")], both);
    picks("python3", &[("a.py", GUARD), ("b.py", "import a")], both);
    picks(
        "python3",
        &[("a.py", ""), ("test.py", "import a")],
        r#"["a.py", "test.py"]"#,
    );
    picks(
        "cpp",
        &[("a.cpp", "int main() {}"), ("b.cc", "signed main(void)\n{}")],
        r#"["a.cpp", "b.cc"]"#,
    );
    picks(
        "java",
        &[("a.java", &format!("class A {{ {MAIN} }} class B {{ {MAIN} }}"))],
        r#"["A", "B"]"#,
    );
}

#[test]
fn only_a_file_with_a_main_function_can_start() {
    picks(
        "rust",
        &[("a.rs", "// fn main() {}"), ("b.rs", "fn main() {}"), ("c.rs", "")],
        "b.rs",
    );
    picks(
        "go",
        &[("a.go", "func f() {}"), ("cmd/b.go", "func main() {}")],
        "cmd/b.go",
    );
    picks(
        "c",
        &[("a.c", "#ifdef TEST\nint main() {}\n#endif"), ("b.c", "int main() {}")],
        "b.c",
    );
    picks("c", &[("a.c", ""), ("b.c", "")], "");
}

#[test]
fn a_class_is_picked_by_its_place_and_its_users() {
    let helper = format!("public class A {{ {MAIN} /* B */ }}");
    picks(
        "java",
        &[("A.java", &helper), ("B.java", &format!("class B {{ A a; {MAIN} }}"))],
        "B.java",
    );
    let inner = format!("class Main {{ {MAIN} }} public class B {{ {MAIN} static class C {{ {MAIN} }} }}");
    picks("java", &[("a.txt", &inner)], "B");
    assert_eq!(entry("java", &[("a.java", &inner)], Some("B.C")), "B.C");
}

#[test]
fn an_entry_can_be_named_as_people_type_it() {
    let files = [("main.py", ""), ("src/b.py", "")];
    for named in ["src/b.py", "B.py", "./hw/src/b.py", "src\\b.py"] {
        assert_eq!(entry("python3", &files, Some(named)), "src/b.py");
    }
    assert_eq!(entry("python3", &files, Some("ab.py")), r#"["main.py", "src/b.py"]"#);
}

#[test]
fn tests_libraries_and_settings_are_not_the_program() {
    let solution = ("hw.py", "input()");
    for other in [
        ("test_add.py", "import unittest, hw\nsys.stdin = fake"),
        ("checks.py", "import pytest, hw"),
        ("tests/a.py", "import hw"),
        ("setup.py", ""),
    ] {
        picks("python3", &[solution, other], "hw.py");
    }
    for other in ["test/a.js", "a.spec.js", "jest.config.js", "node_modules/b/main.js"] {
        picks(
            "javascript",
            &[("index.js", ""), (other, "require('./index')")],
            "index.js",
        );
    }
    let prime = [("prime.py", ""), ("prime_test.py", "import prime\ninput()")];
    picks("python3", &prime, r#"["prime.py", "prime_test.py"]"#);
}

#[test]
fn a_name_or_a_guard_does_not_outrank_another_source_that_reads_the_input() {
    let solution = ("sum.py", "input()");
    picks("python3", &[("main.py", "input()"), solution], "main.py");
    picks("python3", &[("main.py", "import sum"), solution], "main.py");
    picks(
        "python3",
        &[("main.py", "input()"), ("main.old.py", "input()")],
        "main.py",
    );
    for (path, text) in [
        ("main.py", "print('Hi')"),
        ("old/main.py", "input()"),
        ("main.old.py", "input()"),
        ("gen.py", GUARD),
        ("draft.py", &format!("input()\n{GUARD}")),
    ] {
        picks("python3", &[(path, text), solution], &format!("{:?}", [path, "sum.py"]));
    }
    let template = format!("class Main {{ {MAIN} }}");
    let reader = format!("class Sum {{ Object in = System.in; {MAIN} }}");
    let java = [("Main.java", &*template), ("Sum.java", &reader)];
    picks("java", &java, r#"["Main.java", "Sum.java"]"#);
}

#[test]
fn the_longest_path_that_fits_is_the_one_named() {
    let files = [("a.py", ""), ("v2/a.py", "")];
    assert_eq!(entry("python3", &files, Some("hw/v2/a.py")), "v2/a.py");
    assert_eq!(entry("python3", &files, Some("hw/a.py")), "a.py");
    let guarded = [("a.c", "#ifndef TEST\nint main() {}\n#endif"), ("b.c", "int main() {}")];
    assert_eq!(entry("c", &guarded, Some("a.c")), "a.c");
}
