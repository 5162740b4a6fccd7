#!/usr/bin/env python3
"""Times `loot sim --no-pity` on the elite camp beside a plain Python loop of the same draws. Linux only.

cargo build --release --no-default-features --features cli
python3 benches/sim.py target/release/loot
"""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

TABLE = Path(__file__).parent.parent / "assets/loot/elite_camp.loot.json"
ENTRIES = [("wood", 200, 400), ("iron", 80, 160), ("speedup", 1, 3), ("blueprint", 1, 1), ("heroShard", 1, 1)]
WEIGHTS = [500, 300, 150, 45, 5]
ROUNDS = 7


def python_loop(kills: int) -> None:
    rng, total = random.Random(1), sum(WEIGHTS)
    stacks: Counter[str] = Counter()
    amounts: Counter[str] = Counter()
    for _ in range(kills):
        for _ in range(3):
            ticket = rng.random() * total
            for (item, least, most), weight in zip(ENTRIES, WEIGHTS):
                ticket -= weight
                if ticket < 0:
                    break
            stacks[item] += 1
            amounts[item] += rng.randint(least, most)
    assert sum(stacks.values()) == 3 * kills


def loot_sim(kills: int, generator: str, cores: int) -> None:
    command = [sys.argv[1], "sim", str(TABLE), "--no-pity", "--json", "--kills", str(kills), "--rng", generator]
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    done = subprocess.run(command, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, chosen))
    assert json.loads(done.stdout)["kills"] == kills


RUNS = {
    "Python": (300_000, python_loop),
    "mulberry32, 1 core": (20_000_000, lambda kills: loot_sim(kills, "mulberry32", 1)),
    "keyed, 1 core": (20_000_000, lambda kills: loot_sim(kills, "keyed", 1)),
    "keyed, 2 cores": (20_000_000, lambda kills: loot_sim(kills, "keyed", 2)),
}

# The runs take turns, so that a slow spell of the machine falls on all of them.
nanoseconds: dict[str, list[float]] = {name: [] for name in RUNS}
for _ in range(ROUNDS):
    for name, (kills, run) in RUNS.items():
        start = time.perf_counter_ns()
        run(kills)
        nanoseconds[name].append((time.perf_counter_ns() - start) / kills)
for name, times in nanoseconds.items():
    ratio = median(python / own for python, own in zip(nanoseconds["Python"], times))
    print(f"{name:20}{median(times):8.1f} ns a kill{ratio:7.0f} times as fast")
