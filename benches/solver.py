"""`judged solve` beside the write-up's C++, by CPU time."""

import statistics
from pathlib import Path

from harness import judged, medians, ms, probe, report, report_ratio, run

GENERATED = ["open", "random", "many-kfcs", "snake", "maze"]
# The bundled maps on which stopping early gains least.
WORST = ["20-open-corners", "24-snake", "25-longest-walk"]


def measure(scratch: Path, write_up: Path, seed: int) -> None:
    text = write_up.read_text()
    (scratch / "peer.cpp").write_text(text[text.index("#include <iostream>") :])
    run("g++", "-O2", "-w", "peer.cpp", "-o", "peer", cwd=scratch)

    def race(what: str, maps: bytes) -> float:
        file = scratch / "maps.in"
        file.write_bytes(maps)
        commands: list[list[str | Path]] = [[judged(), "solve", "hdu2612"], [scratch / "peer"]]
        assert run(*commands[0], stdin=file).output == run(*commands[1], stdin=file).output
        ours, peer = medians(5, lambda: run(*commands[0], stdin=file).cpu, lambda: run(*commands[1], stdin=file).cpu)
        report_ratio(f"solve {what}", ms(ours), f"C++ {ms(peer)}", peer / ours, 3)
        return peer / ours

    ratios = [race(f"500 {shape} maps", run(probe(), "maps", shape, 200, 500, seed).output) for shape in GENERATED]
    ratios.append(race("20,000 6×6 maps", run(probe(), "maps", "random", 6, 20_000, seed).output))
    mean = statistics.geometric_mean(ratios)
    report("solve, geometric mean of those", "", "", f"{mean:.2f}× (target 8×)", mean >= 8)
    secret = Path(__file__).parent.parent / "problems/hdu2612/data/secret"
    for name in WORST:
        race(f"500 copies of {name}", (secret / f"{name}.in").read_bytes() * 500)
