"""Runs judged beside its peers and prints the ratios. docs/performance.md has the method."""

import argparse
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import cluster
import comparison
import contest
import course
import large
import packages
import pages
import programs
import queues
import scale
import soak
import solver
import upgrade
import web
from harness import ROOT

REQUIRED_OPTIONS = (
    ("solver", "write-up"),
    ("cluster", "postgres"),
    ("packages", "packages"),
    ("upgrade", "previous"),
    ("upgrade", "postgres"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="the benchmarks to run, if not all")
    parser.add_argument("--write-up", type=Path, help="the HDU 2612 write-up whose C++ is the solver's baseline")
    parser.add_argument("--postgres", metavar="URL", help="a server on which databases may be created")
    parser.add_argument("--packages", type=Path, nargs="+", metavar="DIR", help="real problem packages to check")
    parser.add_argument("--previous", type=Path, metavar="DIR", help="a checkout of the release to upgrade from")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    options = parser.parse_args()
    parts: dict[str, Callable[[Path], None]] = {
        "solver": lambda scratch: solver.measure(scratch, options.write_up, options.seed),
        "comparison": lambda scratch: comparison.measure(scratch, options.seed),
        "queue": queues.measure,
        "programs": programs.measure,
        "web": web.measure,
        "cluster": lambda scratch: cluster.measure(scratch, options.postgres),
        "packages": lambda scratch: packages.measure(scratch, options.packages),
        "scale": lambda scratch: scale.measure(scratch, options.seed),
        "course": lambda scratch: course.measure(scratch, options.postgres, options.seed),
        "contest": lambda scratch: contest.measure(scratch, options.postgres, options.seed),
        "pages": lambda scratch: pages.measure(scratch, options.seed),
        "soak": lambda scratch: soak.measure(scratch, options.seed),
        "large": large.measure,
        "upgrade": lambda scratch: upgrade.measure(scratch, options.previous, options.postgres, options.seed),
    }
    chosen = options.parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no benchmark {unknown.pop()}; choose from {', '.join(parts)}")
    for part, option in REQUIRED_OPTIONS:
        if part in chosen and not getattr(options, option.replace("-", "_")):
            parser.error(f"the benchmark {part} needs --{option}")
    print(f"seed {options.seed}")
    # Not in /tmp, which may be memory, where a commit costs nothing.
    (ROOT / "target").mkdir(exist_ok=True)
    for name in chosen:
        with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
