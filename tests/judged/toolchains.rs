//! Toolchains as people have them installed, and what their runtimes say.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const SUM_JS: &str = "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' '); console.log(+a + +b);";

/// A folder that a sandbox's user may read, outside any judge's.
fn public_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
#[ignore = "needs user namespaces, Python, a JDK and Node.js"]
fn threads_start_under_a_memory_limit_above_the_machines() {
    let judge = Judge::sum();
    judge.write("problems/sum/problem.toml", "[limits]\nmemory_mib = 1000000\n");
    let python = format!("import threading\nthreading.Thread(target=lambda: {SUM_PY}).start()");
    judge.gives("sum", "a.py", python, "accepted", "");
    judge.gives("sum", "a.js", SUM_JS, "accepted", "");
    judge.gives("sum", "a.java", SUM_JAVA, "accepted", "");
}

#[test]
#[ignore = "needs user namespaces and Python with venv"]
fn a_virtual_environment_keeps_its_packages() {
    let judge = Judge::sum();
    let folder = public_folder();
    let python = folder.path().join("bin/python3");
    let mut make = judge.program("python3");
    Ran::of(make.args(["-m", "venv", "--without-pip"]).arg(folder.path()), b"").exits(0);
    let install = "import sysconfig; open(sysconfig.get_path('purelib') + '/adder.py', 'w').write('add = sum')";
    Ran::of(judge.program(&python).args(["-c", install]), b"").exits(0);

    let source = "import adder\nprint(adder.add(map(int, input().split())))";
    judge.gives("sum", "a.py", source, "run_time_error", "No module named 'adder'");
    let judge = judge.setting(&format!("[languages.python3]\ntools = [{python:?}]"));
    judge.gives("sum", "a.py", source, "accepted", "");
}

#[test]
#[ignore = "needs user namespaces and g++"]
fn doctor_finds_a_cpp_library_that_programs_cannot_load() {
    // This compiler links against a library that is gone when the program runs.
    let folder = public_folder();
    let compiler = folder.path().join("g++");
    let script = "#!/bin/sh
        gcc -shared -o /tmp/libabsent.so -Wl,--whole-archive -l:libsupc++.a -l:libstdc++.a -Wl,--no-whole-archive,-zmuldefs
        exec gcc \"$@\" -Wl,--as-needed -L/tmp -labsent -lm";
    fs::write(&compiler, script).unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    let judge = Judge::sum().setting(&format!(
        "[languages.cpp]\ntools = [{compiler:?}]\nstandards = ['gnu++17']"
    ));
    judge.run("doctor").exits(3).prints("libabsent.so: cannot open");
}

#[test]
#[ignore = "needs user namespaces and all seven languages"]
fn every_language_knows_that_it_is_judged() {
    let judge = Judge::sum();
    judge.write("problems/sum/data/secret/2.ans", "3\n");
    let defined = "#include <stdio.h>\nint main() {\n#ifdef ONLINE_JUDGE\nputs(\"3\");\n#endif\n}";
    let java = "class A { public static void main(String[] x) { if (Boolean.getBoolean(\"ONLINE_JUDGE\")) System.out.println(3); } }";
    let go = "package main\nimport (\"fmt\"; \"os\")\nfunc main() { if os.Getenv(\"ONLINE_JUDGE\") != \"\" { fmt.Println(3) } }";
    for (file, source) in [
        ("a.c", defined),
        ("a.cpp", defined),
        ("a.java", java),
        ("a.go", go),
        ("a.js", "if (process.env.ONLINE_JUDGE) console.log(3)"),
    ] {
        judge.gives("sum", file, source, "accepted", "");
    }
    let newer_than_cpp20 = format!("static_assert(__cplusplus > 202002L);\n{SUM_C}");
    Judge::sum().gives("sum", "a.cpp", newer_than_cpp20, "accepted", "");
}

#[test]
#[ignore = "needs user namespaces, a JDK and Go"]
fn a_source_that_is_not_utf8_is_named_beside_its_verdict() {
    let judge = Judge::sum();
    for (file, before, after) in [
        ("a.rs", "fn main() { println!(\"", "\"); }"),
        (
            "a.java",
            "class A { public static void main(String[] x) { System.out.println(\"",
            "\"); } }",
        ),
        (
            "a.go",
            "package main; import \"fmt\"; func main() { fmt.Println(\"",
            "\") }",
        ),
    ] {
        let source = [b"\n", before.as_bytes(), b"caf\xe9", after.as_bytes()].concat();
        let notice = format!("{file}, line 2: this is not UTF-8");
        judge.gives("sum", file, source, "wrong_answer", &notice);
    }
}

#[test]
#[ignore = "needs user namespaces, PyPy and all seven languages"]
fn a_crash_shows_its_cause_and_its_line() {
    let judge = Judge::sum();
    let python = "def f():\n    return 1 // 0\nf()";
    let java = "class A { public static void main(String[] x) {\n System.out.println(x[0]); } }";
    for (words, source, cause, place) in [
        ("a.py", python, "ZeroDivisionError", "line 2"),
        ("a.py --language pypy3", python, "ZeroDivisionError", "line 2"),
        ("a.java", java, "ArrayIndexOutOfBounds", ".java:2"),
        ("a.js", "\nnull.x", "TypeError", ".js:2"),
        ("a.rs", "fn main() {\n panic!(\"oh no\") }", "oh no", ".rs:2"),
        ("a.go", "package main\nfunc main() { panic(7) }", "panic: 7", ".go:2"),
        (
            "a.c",
            "#include <assert.h>\nint main() { assert(0); }",
            "SIGABRT",
            ".c:2",
        ),
    ] {
        judge.write(words.split(' ').next().unwrap(), source);
        let submission = judge.json(&format!("submit sum {words} --wait"));
        let sample = &submission["tests"][0];
        assert!(sample["message"].as_str().unwrap().contains(cause), "{sample}");
        assert!(sample["stderr"].as_str().unwrap().contains(place), "{sample}");
        let id = submission["id"].as_str().unwrap();
        judge.ok(&format!("status {id}")).prints(place);
    }
    judge.write("a.py", "raise SystemExit(3)");
    let exited = judge.json("submit sum a.py --language pypy3 --wait");
    assert_eq!(exited["tests"][0]["message"], "exit code 3");
}

#[test]
#[ignore = "needs user namespaces, Python and PyPy"]
fn python_in_a_package_is_pypy_unless_a_language_is_named() {
    let judge = Judge::sum();
    judge.write("a.py", SUM_PY);
    let language = |line: &str| judge.ok(&format!("{line} --wait --json")).json()["language"].clone();
    assert_eq!(language("submit sum a.py"), "python3");
    judge.write("problems/sum/problem.yaml", "name: Sum\n");
    assert_eq!(language("submit sum a.py"), "pypy3");
    assert_eq!(language("submit sum a.py --language python3"), "python3");
    let config = judge.read("config.toml");
    judge.write(
        "config.toml",
        format!("{config}[languages.pypy3]\ntools = ['no-such-pypy']"),
    );
    assert_eq!(language("submit sum a.py"), "python3");
}
