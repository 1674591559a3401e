"""A class at a deadline, with and without five students who misbehave. The worker is killed halfway."""

import contextlib
import http.client
import io
import json
import os
import random
import stat
import subprocess
import threading
import time
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from harness import judged, new_judge, peak_mib_of, percentile, report, run
from web import serving

STUDENTS = 300
TESTS = 12
# The hand-ins come ever faster over this many seconds.
WINDOW = 60
SOURCES = {
    "a.c": '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", n + OFFSET); } // ',
    "a.cpp": "#include <bits/stdc++.h>\nint main() { int n; std::cin >> n; std::cout << n + OFFSET; } // ",
    "a.py": "print(int(input()) + OFFSET) # ",
}


@dataclass
class HandIn:
    name: str
    contents: bytes
    verdict: str


@dataclass
class Outcome:
    waits: list[float]
    judged: int
    refused: int
    server_mib: float
    worker_mib: float
    disk_mib: float


def homework(rng: random.Random) -> HandIn:
    name, source = rng.choice(list(SOURCES.items()))
    is_right = rng.random() < 0.8
    text = source.replace("OFFSET", "0" if is_right else "1") + str(rng.random())
    return HandIn(name, text.encode(), "accepted" if is_right else "wrong_answer")


@cache
def misbehaviours() -> list[list[HandIn]]:
    """What each of the five sends, evenly over the window."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.out", b"7" * (240 << 20))
    quick = SOURCES["a.c"].replace("OFFSET", "0").encode()
    return [
        [HandIn("a.c", b"int main(void) { for (;;); }", "time_limit_exceeded")] * 4,
        [HandIn("a.c", b"#include <unistd.h>\nint main(void) { pause(); }", "time_limit_exceeded")] * 3,
        [HandIn("a.zip", packed.getvalue(), "output_limit_exceeded")] * 60,
        [HandIn("1.out", random.randbytes(20 << 20).hex().encode(), "wrong_answer")] * 30,
        [HandIn("a.c", quick, "accepted")] * 300,
    ]


def write_problem(folder: Path) -> None:
    (folder / "data/secret").mkdir(parents=True)
    (folder / "problem.yaml").write_text("problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 1}\n")
    (folder / "problem.toml").write_text('accepts = ["answers", "programs"]\n[limits]\noutput_mib = 64\n')
    for number in range(1, TESTS + 1):
        for ending in ("in", "ans"):
            (folder / f"data/secret/{number}.{ending}").write_text(f"{number}\n")


def post(address: str, token: str, hand_in: HandIn, query: str) -> dict[str, Any] | None:
    """Returns nothing if a limit turns it away."""
    head = f'--b\r\nContent-Disposition: form-data; name="file"; filename="{hand_in.name}"\r\n\r\n'
    parts = [head.encode(), hand_in.contents, b"\r\n--b--"]
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": str(sum(map(len, parts))),
    }
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        # A refusal may come before the body has been sent.
        with contextlib.suppress(ConnectionError):
            connection.request("POST", f"/api/v1/problems/echo/submissions{query}", parts, headers)
        answer = connection.getresponse()
        assert answer.status in (201, 413, 429), answer.read()
        submission: dict[str, Any] | None = json.load(answer) if answer.status == 201 else None
        return submission


def disk_mib(judge: Path, processes: list[int]) -> float:
    """The site's data, and the files with no name that these processes hold on its disk."""
    blocks = {}
    for folder in [judge / "data", judge / "data/cache", *(Path(f"/proc/{pid}/fd") for pid in processes)]:
        with contextlib.suppress(OSError):
            for path in folder.iterdir():
                with contextlib.suppress(OSError):
                    file = path.stat()
                    if stat.S_ISREG(file.st_mode) and file.st_dev == judge.stat().st_dev:
                        blocks[file.st_ino] = file.st_blocks
    return sum(blocks.values()) / 2048


class Workers:
    """One worker at a time, which is started again at once when it is killed."""

    def __init__(self, judge: Path) -> None:
        self.judge = judge
        self.peak_mib = 0.0
        self.process = self.start()

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen([judged(), "worker"], cwd=self.judge, stderr=subprocess.DEVNULL)

    def kill(self) -> None:
        self.peak_mib = max(self.peak_mib, peak_mib_of(self.process.pid))
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.kill()
        self.process = self.start()


def deadline(scratch: Path, seed: int, troublemakers: list[list[HandIn]]) -> Outcome:
    rng = random.Random(seed)
    judge = new_judge(scratch)
    write_problem(judge / "problems/echo")
    run(judged(), "round", "set", "practice", "--add", "echo", cwd=judge)
    (judge / "names").write_text("".join(f"student{number}\n" for number in range(STUDENTS + len(troublemakers))))
    users = json.loads(run(judged(), "user", "add", "--from", "names", "--json", cwd=judge).output)
    tokens = [user["token"] for user in users]
    run(judged(), "doctor", cwd=judge, codes=(0, 1, 3))
    plan = [(WINDOW * rng.random() ** 0.5, student, homework(rng)) for student in range(STUDENTS)]
    for student, hand_ins in enumerate(troublemakers, STUDENTS):
        plan += [(WINDOW * number / len(hand_ins), student, hand_in) for number, hand_in in enumerate(hand_ins)]
    os.sync()

    waits: list[float] = []
    expected: dict[str, str] = {}
    with serving(judge, "--no-worker") as server, ThreadPoolExecutor(len(plan)) as pool:

        def send(student: int, hand_in: HandIn) -> None:
            started = time.perf_counter()
            submission = post(server.address, tokens[student], hand_in, "?wait=true" * (student < STUDENTS))
            if student < STUDENTS:
                assert submission and submission["state"] == "done", submission
                waits.append(time.perf_counter() - started)
            if submission:
                expected[submission["id"]] = hand_in.verdict

        workers = Workers(judge)
        killing = threading.Timer(WINDOW / 2, workers.restart)
        try:
            killing.start()
            started = time.perf_counter()
            requests: list[Future[None]] = []
            peak_disk = 0.0
            for moment, student, hand_in in sorted(plan, key=lambda step: step[0]):
                time.sleep(max(0, started + moment - time.perf_counter()))
                requests.append(pool.submit(send, student, hand_in))
                if len(requests) % 10 == 0:
                    peak_disk = max(peak_disk, disk_mib(judge, [server.pid, workers.process.pid]))
            for request in requests:
                request.result()
            while (queue := json.loads(run(judged(), "queue", "--json", cwd=judge).output))["queued"] + queue[
                "running"
            ]:
                time.sleep(1)
            peak_disk = max(peak_disk, disk_mib(judge, [server.pid, workers.process.pid]))
        finally:
            killing.cancel()
            workers.kill()
        server_mib = peak_mib_of(server.pid)

    listed = json.loads(run(judged(), "list", "--all", "--json", cwd=judge).output)
    verdicts = {submission["id"]: submission["verdict"] for submission in listed}
    assert verdicts == expected, [(verdicts.get(key), wanted) for key, wanted in expected.items() - verdicts.items()]
    return Outcome(waits, len(expected), len(plan) - len(expected), server_mib, workers.peak_mib, peak_disk)


def measure(scratch: Path, seed: int) -> None:
    calm = deadline(scratch, seed, [])
    troubled = deadline(scratch, seed, misbehaviours())
    for what, share in (("median", 0.5), ("p99", 0.99)):
        ours, without = percentile(troubled.waits, share), percentile(calm.waits, share)
        is_met = ours <= 2 * without if what == "p99" else None
        result = f"{ours / without:.2f}×" + " (limit 2×)" * (what == "p99")
        report(f"{what} wait of the 300, beside the five", f"{ours:.2f} s", f"without {without:.2f} s", result, is_met)
    for what, ours, without in (
        ("server's peak memory", troubled.server_mib, calm.server_mib),
        ("worker's peak memory", troubled.worker_mib, calm.worker_mib),
        ("peak use of the disk", troubled.disk_mib, calm.disk_mib),
    ):
        report(what, f"{ours:.0f} MiB", f"without {without:.0f} MiB")
    report("verdicts, all right", str(troubled.judged), f"refused {troubled.refused}")
