"""`problem check` beside verifyproblem, on real packages and with the same cores."""

import os
import shutil
import statistics
import tempfile
from pathlib import Path

from harness import judged, report, report_ratio, run
from programs import peer


def race(scratch: Path, package: Path) -> float:
    """judged has prepared its toolchains, and has never seen the package. Both run Python with PyPy."""
    judge, cores = Path(tempfile.mkdtemp(dir=scratch)), os.cpu_count() or 1
    (judge / "problems").mkdir()
    (judge / "config.toml").write_text("")
    run(judged(), "doctor", cwd=judge)
    folder = shutil.copytree(package, judge / "problems" / package.name, symlinks=True)

    def check() -> float:
        return run(judged(), "problem", "check", package.name, cwd=judge, codes=(0, 1)).wall

    ours = check()
    parts = ("config", "data", "validators", "graders", "submissions")
    theirs = run(peer("verifyproblem"), folder, "-j", cores, "-p", *parts, codes=(0, 1)).wall
    report_ratio(f"check {package.name}", f"{ours:.1f} s", f"verifyproblem {theirs:.1f} s", theirs / ours, 2)
    with min(path for path in (folder / "submissions/accepted").iterdir() if path.is_file()).open("a") as source:
        source.write("\n")
    report("  again, after editing one submission", f"{check():.1f} s")
    shutil.rmtree(judge)
    return theirs / ours


def measure(scratch: Path, packages: list[Path]) -> None:
    mean = statistics.geometric_mean(race(scratch, package) for package in packages)
    report("check, geometric mean of those", "", "", f"{mean:.2f}× (target 2×)", mean >= 2)
