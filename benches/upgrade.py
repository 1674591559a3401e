"""Upgrades a million submissions that the previous release stored, and times the pages on the result."""

import shutil
from pathlib import Path

import web
from harness import built, databases, judged, new_judge, report, run

SUBMISSIONS = 1_000_000


def upgrade(judge: Path, label: str, seed: int) -> None:
    seconds = run(judged(), "queue", cwd=judge).wall
    report(f"{label}: upgrade a million submissions", f"{seconds:.1f} s", "", "limit 60 s", seconds < 60)
    web.routes(judge, seed)


def measure(scratch: Path, previous: Path, server: str, seed: int) -> None:
    old_judged = built("judged", checkout=previous)
    local = new_judge(scratch, release=old_judged)
    remote = scratch / "remote"
    run(built("probe", "--bench", "probe", checkout=previous), "fill", "hdu2612", SUBMISSIONS, cwd=local)
    run(old_judged, "worker", "--drain", cwd=local)
    with databases(server) as database:
        url = database()
        run(old_judged, "copy-to", url, cwd=local)
        shutil.copytree(local / "problems", remote / "problems")
        (remote / "config.toml").write_text(f'database = "{url}"\n')
        upgrade(local, "SQLite", seed)
        upgrade(remote, "PostgreSQL", seed)
