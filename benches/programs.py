"""Sandboxed runs beside bubblewrap, whole submissions beside DMOJ and problemtools, and compiling beside g++."""

import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from harness import judged, medians, ms, new_judge, peak_mib, report, report_ratio, run

TESTS = 200
ECHO = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", n); }\n'
WORK = """#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int n; scanf("%d", &n);
    volatile unsigned *cells = malloc(64 << 20), x = 1;
    for (int round = 0; round < 12; round++) for (int i = 0; i < 16 << 20; i++) cells[i] = x = x * 5 + 1;
    printf("%d\\n", n);
}
"""


def peer(name: str) -> Path:
    """A program of a package that is installed beside this Python."""
    return Path(sys.executable).parent / name


def write_package(folder: Path, tests: int) -> None:
    """One folder that judged and problemtools read as a package, and DMOJ by its init.yml."""
    files = {
        "problem.yaml": "name: Echo\n",
        ".timelimit": "2",
        "problem_statement/problem.en.tex": "\\problemname{Echo}\n",
        "submissions/accepted/echo.c": ECHO,
        "init.yml": "test_cases:\n"
        + "".join(f"- {{in: data/secret/{n}.in, out: data/secret/{n}.ans, points: 1}}\n" for n in range(tests)),
    }
    files |= {f"data/secret/{n}.{ending}": f"{n}\n" for n in range(tests) for ending in ("in", "ans")}
    (folder / "data/sample").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def submit(judge: Path, problem: str, file: str | Path) -> dict[str, Any]:
    submission: dict[str, Any] = json.loads(
        run(judged(), "submit", problem, file, "--wait", "--json", cwd=judge).output
    )
    return submission


def judging_seconds(judge: Path, problem: str, file: str | Path) -> float:
    return float(submit(judge, problem, file)["timings"]["judging_us"]) / 1e6


def one_run(judge: Path) -> None:
    box = "--unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64"
    bwrap = ["bwrap", *box.split(), "--ro-bind", str(judge), "/box", "/box/echo"]
    many, one, wrapped = medians(
        7,
        lambda: judging_seconds(judge, "echo", "echo.c"),
        lambda: judging_seconds(judge, "single", "echo.c"),
        lambda: statistics.median(run(*bwrap, stdin=judge / "one").wall for _ in range(30)),
    )
    ours = (many - one) / (TESTS - 1)
    report_ratio("one test of a trivial C program, checked", ms(ours), f"bubblewrap {ms(wrapped)}", wrapped / ours, 2)


def whole_submission(judge: Path) -> None:
    config = {"problem_storage_globs": [str(judge / "problems/echo")], "runtime": {"gcc": "/usr/bin/gcc"}}
    (judge / "judge.yml").write_text(json.dumps(config))

    def dmoj() -> float:
        ran = run(
            peer("dmoj-cli"),
            "-c",
            "judge.yml",
            "-e",
            "C",
            "--no-ansi",
            "--",
            "submit",
            "echo",
            "C",
            "echo.c",
            cwd=judge,
        )
        assert ran.output.count(b" AC ") == TESTS, ran.output[-2000:]
        return ran.wall

    ours, *peers = medians(
        5,
        lambda: run(judged(), "submit", "echo", "echo.c", "--wait", cwd=judge).wall,
        dmoj,
        lambda: run(peer("verifyproblem"), "problems/echo", "-p", "submissions", cwd=judge).wall,
    )
    for name, seconds in zip(("DMOJ", "problemtools"), peers, strict=True):
        report_ratio("a C submission with 200 tests", ms(ours), f"{name} {ms(seconds)}", seconds / ours, 5)


def compiling(judge: Path) -> None:
    (judge / "echo.cpp").write_text(
        "#include <bits/stdc++.h>\nint main() { std::vector<int> v(1); std::cin >> v[0];"
        " std::sort(v.begin(), v.end()); std::cout << v[0] << '\\n'; }\n"
    )
    submit(judge, "single", "echo.cpp")
    ours, plain = medians(
        5,
        lambda: judging_seconds(judge, "single", "echo.cpp"),
        lambda: run("g++", "-O2", "-std=gnu++23", "echo.cpp", "-o", "plain", cwd=judge).wall,
    )
    report_ratio("compile with bits/stdc++.h, and run once", ms(ours), f"g++ {ms(plain)}", plain / ours, 2)


def accuracy(judge: Path) -> None:
    for name in ("echo", "work"):
        confined, free = [], []
        for _ in range(15):
            confined.append(submit(judge, "single", f"{name}.c")["tests"][0])
            free.append(run(judge / name, stdin=judge / "one").cpu)
        cpu, free_cpu = statistics.median(test["cpu_us"] for test in confined) / 1e6, statistics.median(free)
        is_close = abs(cpu - free_cpu) <= max(0.002, free_cpu / 20)
        report(f"reported CPU time of {name}.c", ms(cpu), f"unconfined {ms(free_cpu)}", "within 5% or 2 ms", is_close)
        memory = statistics.median(test["memory_bytes"] for test in confined) / 2**20
        free_memory = peak_mib(judge / name, cwd=judge)
        is_close = abs(memory - free_memory) <= max(1, free_memory / 20)
        other = f"unconfined {free_memory:.2f} MiB"
        report(f"reported memory of {name}.c", f"{memory:.2f} MiB", other, "within 5% or 1 MiB", is_close)


def measure(scratch: Path) -> None:
    judge = new_judge(scratch)
    write_package(judge / "problems/echo", TESTS)
    write_package(judge / "problems/single", 1)
    (judge / "one").write_text("1\n")
    for name, source in (("echo", ECHO), ("work", WORK)):
        (judge / f"{name}.c").write_text(source)
        run("gcc", "-O2", f"{name}.c", "-o", name, cwd=judge)
    os.sync()
    one_run(judge)
    accuracy(judge)
    compiling(judge)
    whole_submission(judge)
