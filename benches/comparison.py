"""The comparison beside DMOJ's standard checker, in memory."""

import random
import statistics
import time
from pathlib import Path

from dmoj.checkers.floats import check as check_floats
from dmoj.checkers.standard import check

from harness import probe, report_ratio, run

SIZE = 50_000_000


def race(scratch: Path, what: str, expected: bytes, found: bytes) -> None:
    (scratch / "expected").write_bytes(expected)
    (scratch / "found").write_bytes(found)
    ours = statistics.median(run(probe(), "compare", "expected", "found", "", cwd=scratch).numbers())
    times = []
    for _ in range(5):
        started = time.perf_counter()
        assert check(found, expected)
        times.append(time.perf_counter() - started)
    peer = statistics.median(times)
    megabytes = len(expected) / 1e6
    report_ratio(
        f"compare {what}", f"{megabytes / ours:,.0f} MB/s", f"DMOJ {megabytes / peer:,.0f} MB/s", peer / ours, 2
    )


def floats(scratch: Path, rng: random.Random) -> None:
    values = [rng.uniform(-1e3, 1e3) for _ in range(SIZE // 15)]
    expected, found = (b"".join(form % value for value in values) for form in (b"%.9f\n", b"%.7f\n"))
    (scratch / "expected").write_bytes(expected)
    (scratch / "found").write_bytes(found)
    ours = statistics.median(
        run(probe(), "compare", "expected", "found", "float_tolerance 1e-6", cwd=scratch).numbers()
    )
    started = time.perf_counter()
    assert check_floats(found, expected, precision=6)
    peer, megabytes = time.perf_counter() - started, len(expected) / 1e6
    rates = f"{megabytes / ours:,.0f} MB/s", f"DMOJ {megabytes / peer:,.0f} MB/s"
    report_ratio("compare floats within a tolerance", *rates, peer / ours, 2)


def measure(scratch: Path, seed: int) -> None:
    rng = random.Random(seed)
    floats(scratch, rng)
    for digits in (3, 9):
        lines = b"".join(b"%d\n" % rng.randrange(10**digits) for _ in range(SIZE // (digits + 1)))
        race(scratch, f"{digits}-digit integers, identical", lines, bytes(bytearray(lines)))
        race(scratch, f"{digits}-digit integers, CRLF against LF", lines, lines.replace(b"\n", b"\r\n"))
