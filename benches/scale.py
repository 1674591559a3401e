"""How judged's own times and memory grow with tests, submissions and file sizes."""

import shutil
from collections.abc import Callable
from pathlib import Path

import web
from harness import Word, judged, medians, ms, new_judge, peak_mib, probe, report, run
from queues import drain_seconds


def report_growth(what: str, small: float, large: float, limit: float | None) -> None:
    goal = f" (limit {limit:g}×)" if limit else ""
    report(
        what, ms(large), f"small {ms(small)}", f"{large / small:.2f}×{goal}", large <= limit * small if limit else None
    )


def timer(judge: Path, *arguments: Word) -> Callable[[], float]:
    return lambda: run(judged(), *arguments, cwd=judge).wall


def submit(judge: Path, *arguments: Word) -> str:
    return run(judged(), "submit", *arguments, "--wait", cwd=judge, codes=(0, 1)).output.split()[0].decode()


def many_tests(scratch: Path, seed: int) -> None:
    small, large = new_judge(scratch), new_judge(scratch)
    answers = "problems/hdu2612/submissions/accepted/answers"
    seconds = []
    for judge, count in ((new_judge(scratch), 100), (large, 1000)):
        (judge / "new").mkdir()
        for number, text in enumerate(run(probe(), "maps", "random", 200, count, seed).output.split(b"200 200\n")[1:]):
            (judge / f"new/{number}.in").write_bytes(b"200 200\n" + text)
        seconds.append(run(judged(), "test", "add", "hdu2612", "new", cwd=judge).wall)
    report_growth("test add: 1,000 maps, against 100", seconds[0], seconds[1], None)
    submits = medians(41, *(timer(judge, "submit", "hdu2612", answers) for judge in (small, large)))
    report_growth("submit: 1,031 tests, against 31", submits[0], submits[1], 2)
    statuses = medians(41, *(timer(judge, "status", submit(judge, "hdu2612", answers)) for judge in (small, large)))
    report_growth("status: 1,031 tests, against 31", statuses[0], statuses[1], 2)


def many_problems(scratch: Path) -> None:
    small, large = new_judge(scratch), new_judge(scratch)
    for judge, count in ((small, 20), (large, 200)):
        for number in range(count):
            shutil.copytree(judge / "problems/hdu2612", judge / f"problems/copy{number}")
        report(f"publish {count} problems", ms(timer(judge, "worker", "--drain")()))
    for line in ("problem list", "list", "submit copy7 problems/hdu2612/submissions/accepted/answers"):
        times = medians(11, *(timer(judge, *line.split()) for judge in (small, large)))
        report_growth(f"{line.split(' copy')[0]}: 200 problems, against 20", times[0], times[1], None)
    shutil.rmtree(large)


def stocked(scratch: Path, count: int) -> Path:
    judge = new_judge(scratch)
    run(probe(), "fill", "hdu2612", count, cwd=judge)
    peak = peak_mib(judged(), "worker", "--drain", cwd=judge)
    report(f"worker's peak memory, draining {count:,}", f"{peak:.0f} MiB", "", "limit 64 MiB", peak < 64)
    return judge


def many_submissions(scratch: Path, seed: int) -> None:
    small, large = stocked(scratch, 10_000), stocked(scratch, 1_000_000)
    ids = {judge: submit(judge, "hdu2612", "problems/hdu2612/submissions/accepted/answers") for judge in (small, large)}
    times = medians(21, *(timer(judge, "status", id[-12:]) for judge, id in ids.items()))
    report_growth("status: a million stored, against 10,000", times[0], times[1], 1.5)
    for line in ("list", "list --user student7 --limit 10", "list --verdict wrong_answer --problem hdu2612", "queue"):
        times = medians(21, *(timer(judge, *line.split()) for judge in (small, large)))
        report_growth(line, times[0], times[1], 1.5)
    times = medians(3, lambda: drain_seconds(small, "hdu2612"), lambda: drain_seconds(large, "hdu2612"))
    report_growth("drain 20,000 more", times[0], times[1], 1.5)
    web.routes(large, seed)
    report("scores of a million", ms(timer(large, "scores")()))
    report("list --csv of a million", ms(timer(large, "list", "--csv")()))
    report("enqueue a rejudge of a million", ms(timer(large, "rejudge", "--problem", "hdu2612")()))
    shutil.rmtree(large)


def large_answers(scratch: Path) -> None:
    judge = new_judge(scratch)
    with open(judge / "problems/one/problem.toml", "a") as manifest:
        manifest.write("[limits]\noutput_mib = 128\n")
    (judge / "1.out").write_bytes(b"66 88 66" + b" \n" * 50_000_000)
    report("submit a 100 MB answer", ms(medians(5, timer(judge, "submit", "one", "1.out"))[0]))
    report(
        "worker's peak memory, draining five of them", f"{peak_mib(judged(), 'worker', '--drain', cwd=judge):.0f} MiB"
    )
    shutil.rmtree(judge)


def measure(scratch: Path, seed: int) -> None:
    many_tests(scratch, seed)
    many_problems(scratch)
    many_submissions(scratch, seed)
    large_answers(scratch)
