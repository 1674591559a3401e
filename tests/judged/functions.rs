//! Function exercises: a submission is a function, and the problem's driver calls it.

use serde_json::json;

use crate::support::*;

const PYTHON: &str = "def add(a, b):\n    return a + b\n";
const C: &str = "long add(long a, long b) { return a + b; }";

fn exercise(submit_as: &str) -> Judge {
    let judge = Judge::sum();
    judge.write(
        "problems/sum/problem.toml",
        format!("submit_as = {{ {submit_as} }}\n[limits]\ntime_ms = 3000\n"),
    );
    let c = "#include <stdio.h>\nlong add(long, long);\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", add(a, b)); }";
    // Nothing in this driver's imports tells which file it wants.
    let python = "import importlib\nprint(importlib.import_module('stud' + 'ent').add(*map(int, input().split())))";
    judge.write_all("problems/sum/include", &[("c/main.c", c), ("python3/main.py", python)]);
    judge
}

#[test]
#[ignore = "needs Python and user namespaces"]
fn a_right_function_passes_whatever_its_file_is_called_and_only_languages_with_a_driver_are_offered() {
    let judge = exercise("python3 = 'student.py', c = 'add.c'");
    for name in ["homework␣(1).py", "main.py", "random.py", "STUDENT.PY", "a.py.txt"] {
        judge.write(&name.replace('␣', " "), PYTHON);
        assert_eq!(
            judge.json(&format!("submit sum {name} --wait"))["verdict"],
            "accepted",
            "{name}"
        );
    }
    judge.gives("sum", "main.c", C, "accepted", "");
    judge.write_all(
        "project",
        &[
            ("src/mine.py", "from helper import add"),
            ("src/helper.py", PYTHON),
            ("README.md", ""),
        ],
    );
    judge.ok("submit sum project --wait");
    let other = "def double(n):\n    return 2 * n\n";
    judge.write_all(
        "class",
        &[
            ("ada/sum.py", PYTHON),
            ("ada/double.py", other),
            ("bob/task1.py", PYTHON),
            ("bob/task2.py", other),
        ],
    );
    judge
        .run("submit sum --each class --wait")
        .exits(1)
        .prints("accepted")
        .says("bob: ")
        .says("--entry");
    judge
        .ok("submit sum --each class --entry task1.py --wait")
        .says("enqueued 1 hand-in");
    judge.write("a.cpp", "int main() {}");
    judge.refuses("submit sum a.cpp", "sum takes programs only in c, pypy3, python3");

    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    ada.get("/problems/sum")
        .shows("value=\"python3\"")
        .hides("value=\"java\"");
    assert_eq!(
        ada.get("/api/v1/problems/sum").json()["languages"],
        json!(["c", "pypy3", "python3"])
    );
    let pasted = ada.upload(
        "/api/v1/problems/sum/submissions?wait=true",
        &[("=text", PYTHON.as_bytes()), ("=language", b"python3")],
    );
    assert_eq!(pasted.json()["verdict"], "accepted");
    judge
        .ok(&format!(
            "export {} --out pasted",
            pasted.json()["id"].as_str().unwrap()
        ))
        .prints("pasted text.py");
}

#[test]
#[ignore = "needs Java and user namespaces"]
fn a_java_class_passes_from_any_file_and_from_an_editors_package() {
    let judge = exercise("java = 'Adder.java'");
    let driver = "public class Main { public static void main(String[] x) { var in = new java.util.Scanner(System.in); System.out.println(Adder.add(in.nextInt(), in.nextInt())); } }";
    judge.write("problems/sum/include/java/Main.java", driver);
    let class = "package edu.example;\npublic class Adder { static int add(int a, int b) { return a + b; } }";
    judge.gives("sum", "Main.java", class, "accepted", "");
}

#[test]
fn a_name_that_could_never_work_is_a_fault_of_the_problem() {
    for (submit_as, words) in [
        ("java = 'Adder.java'", "include/java/ has no driver"),
        ("c = 'main.c'", "would replace every submission"),
        ("c = 'add'", "not the name of a source"),
        ("c = '../add.c'", "takes the name of a file"),
        ("pyhton3 = 'student.py'", "did you mean `python3`"),
    ] {
        let judge = exercise(submit_as);
        judge.write("a.c", C);
        judge.run("submit sum a.c").exits(2).says(words);
    }
}
