"""PostgreSQL beside SQLite, and beside apalis on the same server."""

import statistics
from pathlib import Path

from harness import databases, medians, ms, new_judge, probe, report, report_ratio, run
from queues import JOBS, apalis, drain_seconds


def measure(scratch: Path, server: str) -> None:
    def latency(url: str | None) -> float:
        return statistics.median(run(probe(), "latency", "one", 100, cwd=new_judge(scratch, url)).numbers())

    with databases(server) as database:
        one, all_tests, local, peer = medians(
            5,
            lambda: drain_seconds(new_judge(scratch, database()), "one"),
            lambda: drain_seconds(new_judge(scratch, database()), "hdu2612"),
            lambda: drain_seconds(new_judge(scratch), "one"),
            lambda: apalis(database(), "drain", JOBS)[0],
        )
        for what, ours in (("1 test", one), ("31 tests", all_tests)):
            rates = f"{JOBS / ours:,.0f}/s", f"apalis {JOBS / peer:,.0f}/s"
            report_ratio(f"PostgreSQL: drain 20,000 with {what} each", *rates, peer / ours, 1)
        report("SQLite: drain 20,000 with 1 test each", f"{JOBS / local:,.0f}/s")
        ours, local, peer = medians(
            3,
            lambda: latency(database()),
            lambda: latency(None),
            lambda: statistics.median(apalis(database(), "latency", 100)),
        )
        report_ratio("PostgreSQL: enqueue to verdict, median", ms(ours), f"apalis {ms(peer)}", peer / ours, 1)
        report("SQLite: enqueue to verdict, median", ms(local))
        busy, flat_out = (
            run(probe(), "busy", "one", 64, job_ms, cwd=new_judge(scratch, database())).numbers()[0]
            for job_ms in (100, 1)
        )
        report("64 workers on 100 ms jobs, share of time busy", f"{busy:.1%}", "", "target 90%", busy >= 0.9)
        report("64 workers on 1 ms jobs, claimed singly", f"{flat_out * 64_000:,.0f}/s")
