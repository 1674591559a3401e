//! Programs that come as an editor or a build tool has left them, with and without a problem's driver.

use crate::support::archives::zip;
use crate::support::*;

const ADD_PY: &str = "def add(a, b): return a + b";
const ADD_C: &str = "long add(long a, long b) { return a + b; }";
const DRIVER_PY: &str = "from solution import add\nprint(add(*map(int, input().split())))";

fn write_zip(judge: &Judge, files: &[(&str, &str)]) {
    let members: Vec<_> = files.iter().map(|&(path, text)| (path, text.as_bytes())).collect();
    judge.write("hw.zip", zip(&members));
}

#[track_caller]
fn accepts(judge: &Judge, files: &[(&str, &str)]) {
    write_zip(judge, files);
    let ran = judge.run("submit sum hw.zip --wait");
    assert_eq!(ran.code, 0, "{files:?}\n{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs user namespaces and all seven languages"]
fn a_project_is_built_without_its_tests_and_its_tools() {
    let judge = Judge::sum();
    let with_header = format!("#include <empty.h>\n{SUM_C}");
    let cmake = [
        ("src/sum.c", &*with_header),
        ("include/empty.h", ""),
        ("build/CMakeFiles/Id.cpp", "int main() {}"),
    ];
    accepts(&judge, &cmake);
    accepts(&judge, &[("a.cpp", SUM_C), ("a_test.cpp", "#include <gtest/gtest.h>")]);

    let junit = "import org.junit.Test; class AddTest {}";
    accepts(
        &judge,
        &[
            ("src/main/java/A.java", SUM_JAVA),
            ("src/test/java/AddTest.java", junit),
        ],
    );

    let sums = "pub fn sum(text: &str) -> i64 { text.split_whitespace().flat_map(str::parse::<i64>).sum() }";
    let prints = "fn main() { if let Ok(text) = std::io::read_to_string(std::io::stdin()) && true { println!(\"{}\", my_hw::sum(&text)) } }";
    let manifest = "[package]\r\nname = \"my-hw\"\r\nedition = \"2024\"\r\n";
    accepts(
        &judge,
        &[("Cargo.toml", manifest), ("src/lib.rs", sums), ("src/main.rs", prints)],
    );
    accepts(&judge, &[("go.mod", "module hw\ngo 1.999.0\n"), ("a.go", SUM_GO)]);

    let module = [
        ("report.pdf", ""),
        ("hw/go.mod", "module hw"),
        ("hw/a.go", &SUM_GO.replace("import", "import _ \"hw/p\"\nimport")),
        ("hw/p/p.go", "package p"),
    ];
    accepts(&judge, &module);
    accepts(&judge, &[("README", ""), ("program/a.go", SUM_GO)]);

    let in_package_test = format!("package test; {SUM_JAVA} class B {{ Helper helper; }}");
    let helper = ("test/Helper.java", "package test; class Helper {}");
    accepts(&judge, &[("README", ""), ("test/A.java", &in_package_test), helper]);
    let template = [
        ("a.cpp", &*format!("#include \"box.h\"\n{SUM_C}")),
        ("box.h", "#ifndef BOX\n#define BOX\n#include \"box.cpp\"\n#endif"),
        ("box.cpp", "#include \"box.h\"\ntemplate <class T> void f() {}"),
    ];
    accepts(&judge, &template);
    accepts(&judge, &[("main.py", SUM_PY), ("draft.py", "def (")]);

    let large = "#".repeat(300_000);
    let python = [
        ("sum.py", SUM_PY),
        ("report.pdf", &large),
        ("env/pyvenv.cfg", ""),
        ("env/bin/main.py", &large),
    ];
    accepts(&judge, &python);
    accepts(
        &judge,
        &[
            ("calendar/__main__.py", SUM_PY),
            ("calendar/__init__.py", ""),
            ("README", ""),
        ],
    );
    accepts(
        &judge,
        &[("p/main.py", "import p.sum"), ("p/sum.py", SUM_PY), ("README", "")],
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn odd_paths_are_never_a_fault_of_the_judge() {
    let judge = Judge::sum();
    accepts(
        &judge,
        &[("a.c", SUM_C), ("b", ""), ("b/c", ""), ("d/e", ""), ("d", "")],
    );
    judge.write("problems/sum/data/secret/2.files/words", "");
    accepts(&judge, &[("a.c", SUM_C), ("words/b", "")]);

    let long = format!("{}b", format!("{}/", "a".repeat(190)).repeat(25));
    write_zip(&judge, &[("a.c", SUM_C), (&long, "")]);
    judge.refuses("submit sum hw.zip", "is too long");
    write_zip(&judge, &[("a.c", SUM_C), ("b\u{1}", ""), ("b\u{2}", "")]);
    judge.refuses("submit sum hw.zip", "two files are called b_");
}

#[test]
#[ignore = "needs user namespaces, Python and a JDK"]
fn a_driver_finds_the_solution_among_several_files() {
    let judge = Judge::sum();
    let c = "#include <stdio.h>\nlong add(long, long);
        int main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\", add(a, b)); }";
    let java = "public class Main { public static void main(String[] x) { A.main(x); } }";
    let drivers = [
        ("python3/main.py", DRIVER_PY),
        ("c/main.c", c),
        ("java/Main.java", java),
    ];
    judge.write_all("problems/sum/include", &drivers);

    let imports = "from helper import add";
    accepts(
        &judge,
        &[("src/hw.py", imports), ("src/helper.py", ADD_PY), ("README", "")],
    );
    accepts(&judge, &[("main.py", imports), ("helper.py", ADD_PY)]);
    accepts(&judge, &[("Solution.py", ADD_PY), ("draft.py", "")]);
    accepts(&judge, &[("hw.py", ADD_PY), ("test_hw.py", "import unittest, hw")]);
    accepts(&judge, &[("add.c", ADD_C), ("try.c", "int main() {}")]);
    let template = "public class Main { public static void main(String[] x) {} }";
    accepts(&judge, &[("src/A.java", SUM_JAVA), ("src/Main.java", template)]);

    write_zip(&judge, &[("hw.py", ADD_PY), ("draft.py", "")]);
    judge.run("submit sum hw.zip --wait").exits(1).prints("any of");
    judge
        .ok("submit sum hw.zip --entry hw.py --wait")
        .prints("gets hw.py as solution.py");
    write_zip(&judge, &[("hw.py", ADD_PY), ("solution.py", "")]);
    let overruled = judge.run("submit sum hw.zip --entry hw.py --wait");
    overruled.exits(1).prints("which is solution.py");
    let long_name = format!("public class {} {{}}", "A".repeat(300));
    judge.gives("sum", "a.java", long_name, "compile_error", "");
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_reference_that_is_only_a_function_never_makes_empty_answers() {
    let judge = Judge::for_programs();
    let files = [
        ("problem.toml", "reference = 'add.py'"),
        ("add.py", ADD_PY),
        ("submissions/accepted/add.py", ADD_PY),
        ("include/python3/main.py", DRIVER_PY),
        ("data/sample/1.in", "1 2\n"),
    ];
    judge.write_all("problems/p", &files[..2]);
    judge.write_all("problems/p", &files[3..]);
    judge
        .run("problem check p")
        .exits(1)
        .prints("prints nothing on any test");

    judge.write_all("problems/p", &files);
    judge.write("problems/p/problem.toml", "reference = 'submissions/accepted/add.py'");
    judge.gives("p", "a.py", "def add(a, b): return 0", "wrong_answer", "expected 3");
    judge.write("problems/p/include/python3/main.py", format!("print(7)\n{DRIVER_PY}"));
    judge.gives("p", "a.py", ADD_PY, "accepted", "");
}
