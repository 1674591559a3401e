"""The queue beside apalis and huey. Every side commits with synchronous=FULL."""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from huey import SqliteHuey

from harness import built, judged, medians, ms, new_judge, percentile, probe, report, report_ratio, run

JOBS = 20_000


def apalis(place: Path | str, mode: str, count: int) -> list[float]:
    """`place` is a folder for SQLite files, or a PostgreSQL URL."""
    program = built("apalis-peer", "--example", "apalis-peer", "--manifest-path", "benches/apalis/Cargo.toml")
    return run(
        program, mode, place if isinstance(place, str) else Path(tempfile.mkdtemp(dir=place)) / "jobs.db", count
    ).numbers()


def huey_seconds(scratch: Path, count: int) -> tuple[float, float]:
    """Enqueues, then drains with one worker's loop."""
    queue = SqliteHuey(filename=str(Path(tempfile.mkdtemp(dir=scratch)) / "huey.db"), fsync=True)
    job = queue.task(name="nothing")(lambda: None)
    started = time.perf_counter()
    for _ in range(count):
        job()
    enqueued = time.perf_counter()
    while (task := queue.dequeue()) is not None:
        queue.execute(task)
    return enqueued - started, time.perf_counter() - enqueued


def drain_seconds(judge: Path, problem: str, count: int = JOBS) -> float:
    """The whole command, with its start, its log and its closing of the database."""
    run(probe(), "fill", problem, count, cwd=judge)
    seconds = run(judged(), "worker", "--drain", cwd=judge).wall
    verdicts = [
        row["verdict"] for row in json.loads(run(judged(), "list", "--json", "--limit", JOBS, cwd=judge).output)
    ]
    assert (verdicts.count("accepted"), verdicts.count("wrong_answer")) == (JOBS * 4 // 5, JOBS // 5)
    return seconds


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def from_another_process(judge: Path) -> None:
    (judge / "all.txt").write_text("66 88 66")
    with subprocess.Popen([judged(), "worker"], cwd=judge, stderr=subprocess.DEVNULL) as worker:
        try:
            for _ in range(200):
                time.sleep(random.uniform(0.02, 0.05))
                run(judged(), "submit", "one", "all.txt", cwd=judge)
            before = cpu_seconds(worker.pid)
            time.sleep(10)
            idle = (cpu_seconds(worker.pid) - before) / 10
        finally:
            worker.terminate()
    query = "SELECT (judged_at - submitted_at) / 1e6 FROM judgings JOIN submissions ON serial = submission"
    p95 = percentile([row[0] for row in sqlite3.connect(judge / "data/judged.db").execute(query)], 0.95)
    report("enqueue to verdict from another process, p95", ms(p95), "", "target 25 ms", p95 <= 0.025)
    report("idle worker, share of a core", f"{idle:.2%}", "", "target 1%", idle < 0.01)


def measure(scratch: Path) -> None:
    os.sync()
    one, all_tests, peer = medians(
        21,
        lambda: drain_seconds(new_judge(scratch), "one"),
        lambda: drain_seconds(new_judge(scratch), "hdu2612"),
        lambda: apalis(scratch, "drain", JOBS)[0],
    )
    huey = huey_seconds(scratch, JOBS)[1]
    for what, ours, target in (("1 test", one, 2), ("31 tests", all_tests, 1)):
        rate = f"{JOBS / ours:,.0f}/s"
        report_ratio(f"drain 20,000 with {what} each", rate, f"apalis {JOBS / peer:,.0f}/s", peer / ours, target)
        report_ratio("", "", f"huey {JOBS / huey:,.0f}/s", huey / ours, None)
    ours, peer = medians(
        3,
        lambda: statistics.median(run(probe(), "latency", "one", 100, cwd=new_judge(scratch)).numbers()),
        lambda: statistics.median(apalis(scratch, "latency", 100)),
    )
    report_ratio("enqueue to verdict in one process, median", ms(ours), f"apalis {ms(peer)}", peer / ours, 2)
    from_another_process(new_judge(scratch))
