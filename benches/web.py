"""The server: submissions beside huey's enqueues, every route's latency, and the cost of event streams."""

import http.client
import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import judged, medians, ms, new_judge, peak_mib_of, percentile, probe, report, report_ratio, run
from queues import JOBS, drain_seconds, huey_seconds

USERS = 1000


@dataclass
class Server:
    address: str
    pid: int


@contextmanager
def serving(judge: Path, *options: str) -> Iterator[Server]:
    command: list[str | Path] = [judged(), "serve", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, cwd=judge, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            yield Server(server.stdout.readline().split("//")[1].strip(), server.pid)
        finally:
            server.terminate()


def enrol(judge: Path) -> Path:
    """Gives the students of `probe fill` their tokens, in a file."""
    (judge / "names").write_text("".join(f"student{number}\n" for number in range(USERS)))
    users = json.loads(run(judged(), "user", "add", "--from", "names", "--json", cwd=judge).output)
    (judge / "tokens").write_text("".join(f"{user['token']}\n" for user in users))
    return judge


def post_seconds(scratch: Path, *options: str) -> float:
    judge = enrol(new_judge(scratch))
    with serving(judge, *options) as server:
        seconds = run(probe(), "post", server.address, "tokens", JOBS, cwd=judge).numbers()[0]
    assert run(judged(), "list", "--csv", cwd=judge).output.count(b"\n") == JOBS + 1
    return seconds


def submitting(scratch: Path) -> None:
    alone, grading, huey = medians(
        5,
        lambda: post_seconds(scratch, "--no-worker"),
        lambda: post_seconds(scratch),
        lambda: huey_seconds(scratch, JOBS)[0],
    )
    for what, ours, target in (("submit over 64 connections", alone, 2), ("the same, grading them too", grading, None)):
        report_ratio(what, f"{JOBS / ours:,.0f}/s", f"huey {JOBS / huey:,.0f}/s", huey / ours, target)


def drain_beside_streams(scratch: Path, has_streams: bool) -> float:
    judge = enrol(new_judge(scratch))
    with serving(judge, "--no-worker") as server:
        if has_streams:
            listener = subprocess.Popen(
                [probe(), "listen", server.address, "tokens"], cwd=judge, stdout=subprocess.PIPE
            )
            assert listener.stdout and listener.stdout.readline() == b"open\n"
        seconds = drain_seconds(judge, "hdu2612", 10 * JOBS)
    if has_streams:
        listener.communicate()
    return seconds


def streams(scratch: Path) -> None:
    without, beside = medians(
        5, lambda: drain_beside_streams(scratch, False), lambda: drain_beside_streams(scratch, True)
    )
    result = f"{beside / without:.2f}× (limit 1.1×)"
    report(
        "drain 200,000 beside 1,000 event streams", ms(beside), f"none {ms(without)}", result, beside <= 1.1 * without
    )


class Client:
    """One request at a time on one connection. Each returns its seconds and the answer's body."""

    def __init__(self, server: Server) -> None:
        self.connection = http.client.HTTPConnection(server.address)

    def ask(
        self, path: str, token: str, body: bytes | None = None, kind: str = "multipart/form-data; boundary=b"
    ) -> tuple[float, bytes]:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        started = time.perf_counter()
        self.connection.request("POST" if body else "GET", path, body, headers)
        answer = self.connection.getresponse()
        content = answer.read()
        assert answer.status < 300, (path, content)
        return time.perf_counter() - started, content

    def submit(self, problem: str, token: str) -> tuple[float, bytes]:
        body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="1.out"\r\n\r\n66 88 6\r\n--b--'
        return self.ask(f"/api/v1/problems/{problem}/submissions?wait=true", token, body)


def routes(judge: Path, seed: int) -> None:
    """`judge` has a million submissions. A new one arrives before every tenth request, so no cache stays warm."""
    rng, tokens = random.Random(seed), (enrol(judge) / "tokens").read_text().split()
    admin = run(judged(), "user", "add", "teacher", "--admin", cwd=judge).output.decode().strip()
    os.sync()
    with serving(judge) as server:
        client = Client(server)
        report("the first scoreboard after a start", ms(client.ask("/scoreboard", admin)[0]))
        own = "/ /problems/hdu2612 /submissions /submissions?verdict=judge_error /submissions/ID /scoreboard"
        api = "/problems /problems/hdu2612 /problems/hdu2612/inputs /submissions?problem=hdu2612 /submissions/ID"
        admins = "/submissions?problem=one&verdict=accepted /queue /users /problems/hdu2612/tests /scores.csv /metrics"
        for path in [*own.split(), *(f"/api/v1{path}" for path in api.split()), *admins.split()]:
            times = []
            for number in range(500):
                if number % 10 == 0:
                    token = rng.choice(tokens)
                    newest = json.loads(client.submit("hdu2612", token)[1])["id"]
                times.append(client.ask(path.replace("ID", newest), admin if path in admins.split() else token)[0])
            p99 = percentile(times, 0.99)
            report(f"p99 of {path}", ms(p99), f"median {ms(percentile(times, 0.5))}", "target 20 ms", p99 <= 0.02)
        p99 = percentile([client.submit("hdu2612", rng.choice(tokens))[0] for _ in range(500)], 0.99)
        report("p99 of submitting and waiting for the verdict", ms(p99), "", "target 20 ms", p99 <= 0.02)
        report("server's peak memory", f"{peak_mib_of(server.pid):.0f} MiB")


def measure(scratch: Path) -> None:
    submitting(scratch)
    streams(scratch)
