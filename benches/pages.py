"""Statements and sources of the usual size and of the largest: the time to render one, and its page's latency."""

import json
import random
import shutil
from pathlib import Path

from harness import judged, medians, ms, new_judge, percentile, report, run
from web import Client, serving

PARAGRAPH = r"""Each of the $1 \le n \le \maxn$ \emph{towns} has a height $h_i \le 10^{%d}$, as Figure~\ref{map} shows.
\begin{tabular}{|c|l|}\hline 1 & $\sum_i h_i \le \frac{n}{2}$ \\ \hline 2 & \texttt{none} \\ \hline\end{tabular}

"""
FIGURE = r"\newcommand{\maxn}{200\,000}\begin{figure}\includegraphics{map}\caption{A map}\label{map}\end{figure}"
FUNCTION = '// Step %d.\nint step%d(int n) {\n    return n > %d ? n + 1 : "text"[0];\n}\n'
# How many paragraphs and functions each size has.
SIZES = {"usual": (15, 50), "largest": (4500, 3000)}


def write_statement(folder: Path, paragraphs: int, rng: random.Random) -> int:
    """Each is new, so that no cache has it. Returns its size in KiB."""
    text = FIGURE + "".join(PARAGRAPH % rng.randrange(10**6) for _ in range(paragraphs))
    (folder / "statement/problem.en.tex").write_text(text)
    return len(text) // 1024


def submit(judge: Path, functions: int, rng: random.Random) -> str:
    source = "".join(FUNCTION % (number, number, rng.randrange(9)) for number in range(functions))
    (judge / "steps.c").write_text(source + "int main(void) {}\n")
    line = ["submit", "hdu2612", "steps.c", "--user", "ada", "--wait", "--json"]
    return str(json.loads(run(judged(), *line, cwd=judge, codes=(1,)).output)["id"])


def measure_size(judge: Path, size: str, rng: random.Random) -> None:
    paragraphs, functions = SIZES[size]
    folder = judge / "problems/one"

    def publish() -> float:
        return run(judged(), "problem", "publish", "one", cwd=judge).wall

    def publish_new() -> float:
        write_statement(folder, paragraphs, rng)
        return publish()

    kib = write_statement(folder, paragraphs, rng)
    changed, unchanged = medians(7, publish_new, publish)
    report(f"problem publish, a new statement of {kib} KiB", ms(changed), f"unchanged {ms(unchanged)}")
    newest = [submit(judge, functions, rng) for _ in range(2)][-1]
    admin = run(judged(), "user", "add", "teacher", "--admin", cwd=judge).output.decode().strip()
    with serving(judge) as server:
        client = Client(server)
        figure = client.ask("/problems/one", admin)[1].decode().split('<img src="')[1].split('"')[0]
        paths = {
            "the statement": "/problems/one",
            "a picture": figure,
            f"a source of {4 * functions} lines": f"/submissions/{newest}",
            "its changes": f"/submissions/{newest}/changes",
            "the tests": "/problems/hdu2612/tests",
            "one test": "/problems/hdu2612/test?name=sample/01",
        }
        for what, path in paths.items():
            times = [client.ask(path, admin)[0] for _ in range(300)]
            p99, median = percentile(times, 0.99), percentile(times, 0.5)
            report(f"p99, {size}: {what}", ms(p99), f"median {ms(median)}", "target 20 ms", p99 <= 0.02)


def measure(scratch: Path, seed: int) -> None:
    judge = new_judge(scratch)
    (judge / "problems/one/statement").mkdir()
    shutil.copy(Path(__file__).parent.parent / "docs/submission.png", judge / "problems/one/statement/map.png")
    for size in SIZES:
        measure_size(judge, size, random.Random(f"{seed} {size}"))
