"""A problem with 10 GB of tests: the time and the peak memory of each command that handles them."""

import json
import shutil
import time
from pathlib import Path

from harness import Word, judged, new_judge, peak_mib, report, run

# Each test's input and answer have this many MB each.
SIZES_MB = [500] * 6 + [250] * 4 + [100] * 6 + [10] * 40
LIMIT_MIB = 2 * max(SIZES_MB) * 10**6 / 2**20 + 100
MANIFEST = "[limits]\ntime_ms = 20000\noutput_mib = 512\n"
COPY = """#include <unistd.h>
int main(void) { static char b[1 << 16]; for (int n; (n = read(0, b, sizeof b)) > 0;) write(1, b, n); }
"""


def write_package(folder: Path) -> None:
    """Every fourth test has Windows line ends, which have to be taken out."""
    (folder / "data/secret").mkdir(parents=True)
    (folder / "problem.toml").write_text(MANIFEST)
    for number, size in enumerate(SIZES_MB):
        line_end = "\r\n" if number % 4 == 0 else "\n"
        # The answer differs from the input in letter case, so that it is stored by itself.
        for ending, mark in (("in", "a"), ("ans", "A")):
            megabyte = (f"{mark}{number}{line_end}".rjust(100, "0") * 10_000).encode()
            with open(folder / f"data/secret/{number}.{ending}", "wb") as file:
                file.writelines([megabyte] * size)


def measure(scratch: Path) -> None:
    judge = new_judge(scratch)

    def step(what: str, *command: Word) -> None:
        started = time.perf_counter()
        peak = peak_mib(judged(), *command, cwd=judge)
        seconds = time.perf_counter() - started
        report(what, f"{peak:.0f} MiB", f"{seconds:.1f} s", f"limit {LIMIT_MIB:.0f} MiB", peak <= LIMIT_MIB)

    package = scratch / "package"
    write_package(package)
    step("import 10 GB of tests", "problem", "import", package, "--name", "large")
    (judge / "copy.c").write_text(COPY)
    for user in ("ada", "bob"):
        run(judged(), "submit", "large", "copy.c", "--user", user, cwd=judge)
    step("grade two programs on them, side by side", "worker", "--drain", "--slots", 2)
    verdicts = [submission["verdict"] for submission in json.loads(run(judged(), "list", "--json", cwd=judge).output)]
    assert verdicts == ["accepted"] * 2, verdicts

    shutil.rmtree(judge)
    judge = new_judge(scratch)
    (judge / "problems/large").mkdir()
    (judge / "problems/large/problem.toml").write_text(MANIFEST)
    step("add them with `test add`", "test", "add", "large", package / "data")
    for file in (judge / "problems/large/data/secret").iterdir():
        file.write_text("1\n")
    step("publish the problem without them", "problem", "publish", "large")
    step("prune them", "prune")
    report("the database afterwards", f"{(judge / 'data/judged.db').stat().st_size / 2**20:.1f} MiB")
