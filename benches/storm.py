#!/usr/bin/env python3
"""Times `loot need` and `loot plan` beside Storm, the probabilistic model checker, on the same models.

cargo build --release --no-default-features --features cli
pip install stormpy
python3 benches/storm.py target/release/loot

Storm is GPL, so it is only run from here. Its time is that of building and solving a model for the mean, without
starting Python. Ours is that of the whole process, which also gives the whole curve.
"""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROUNDS = 5


@dataclass
class Model:
    name: str
    files: dict[str, object]
    arguments: list[str]
    # In the PRISM language, with the label "done". None if it has too many states for Storm.
    prism: str | None


def chain(body: str, done: str, reward: str = "true : 1;") -> str:
    return f'dtmc\nmodule m\n{body}\nendmodule\nlabel "done" = {done};\nrewards {reward} endrewards\n'


def need(name: str, table: object, needs: list[str], prism: str | None, rate: str = "") -> Model:
    return Model(name, {"t.loot.json": table}, ["need", *needs, "--from", "t.loot.json" + rate], prism)


def item_set(size: int, skips_owned: bool = False) -> Model:
    """All of a set whose weights are 1, 2, 3 and so on, or else its rarest piece when duplicates are skipped."""
    pieces = range(size)
    pick = [{"item": f"i{n}", "weight": n + 1} for n in pieces]
    variables = "".join(f"i{n} : bool;\n" for n in pieces)
    if skips_owned:
        total = "+".join(f"(i{n}?0:{n + 1})" for n in pieces)
        ways = " + ".join(f"0.1*(i{n}?0:{n + 1})/({total}) : (i{n}'=true)" for n in pieces)
        prism = chain(f"{variables}[] !i0 -> 0.9 : true + {ways};", "i0")
        table = {"drops": [{"chance": 0.1, "skip_owned": True, "pick": pick}]}
        return need(f"One piece of {size}, no duplicates", table, ["i0"], prism if size <= 20 else None)
    ways = " + ".join(f"{n + 1}/{size * (size + 1) // 2} : (i{n}'=true)" for n in pieces)
    prism = chain(f"{variables}[] true -> {ways};", " & ".join(f"i{n}" for n in pieces))
    names = [f"i{n}" for n in pieces]
    return need(f"A set of {size}", {"drops": [{"pick": pick}]}, names, prism if size <= 20 else None)


def banner(copies: int, spark: int) -> Model:
    """Soft and hard pity, a 50/50, and a free copy on every so many pulls."""
    pick = [
        {"item": "hero", "weight": 3, "rarity": "top", "featured": True},
        {"item": "other", "weight": 3, "rarity": "top"},
        {"item": "dust", "weight": 994},
    ]
    table = {
        "pity": {"top": {"rarity": "top", "soft_start": 74, "step": "6%", "hard": 90, "featured": "50%"}},
        "variables": {"spark": {"max": spark}},
        "drops": [
            {"pity": "top", "pick": pick},
            {"nothing": True, "update": {"spark": "spark + 1"}},
            {"item": "hero", "when": f"spark == {spark}", "update": {"spark": "0"}},
        ],
    }
    hit = "(m=89 ? 1 : min(1, 0.006 + max(0, m-72)*0.06))"

    def gain(hero: int) -> str:
        return f"(s'=mod(s+1,{spark})) & (n'=min({copies}, n+{hero}+(s={spark - 1}?1:0)))"

    body = f"""m : [0..89]; owed : bool; s : [0..{spark}]; n : [0..{copies}];
    [] n<{copies} -> (1-{hit}) : (m'=m+1) & {gain(0)}
        + {hit}*(owed?1:0.5) : (m'=0) & (owed'=false) & {gain(1)}
        + {hit}*(owed?0:0.5) : (m'=0) & (owed'=true) & {gain(0)};"""
    return need(f"{copies} copies with a spark", table, [f"hero={copies}"], chain(body, f"n={copies}"))


def gold(amount: int) -> Model:
    ways = " + ".join(f"1/101 : (g'=min({amount}, g+{n}))" for n in range(50, 151))
    prism = chain(f"g : [0..{amount}];\n[] g<{amount} -> {ways};", f"g={amount}")
    return need(f"{amount:,} gold", {"drops": [{"item": "gold", "amount": "50-150"}]}, [f"gold={amount}"], prism)


def materials(ore: int, gems: int) -> Model:
    table = {
        "pity": {"p": {"hard": 40}},
        "drops": [{"pity": "p", "chance": 0.02, "item": "gem", "on_failed_roll": [{"item": "ore", "amount": "1-3"}]}],
    }
    hit = "(m=39?1:0.02)"
    ways = " + ".join(f"(1-{hit})/3 : (m'=m+1) & (o'=min({ore}, o+{n}))" for n in (1, 2, 3))
    body = f"m : [0..39]; o : [0..{ore}]; g : [0..{gems}];\n[] true -> {hit} : (m'=0) & (g'=min({gems}, g+1)) + {ways};"
    prism = chain(body, f"o={ore} & g={gems}")
    return need(f"{ore} ore and {gems} gems, with pity", table, [f"ore={ore}", f"gem={gems}"], prism)


def daily_cap(eggs: int) -> Model:
    """At most five a day, at 60 kills an hour. The reward is in hours."""
    table = {
        "variables": {"today": {"max": 5, "reset_seconds": 86400}},
        "drops": [{"item": "egg", "chance": 0.004, "when": "today < 5", "update": {"today": "today + 1"}}],
    }
    today = "(t=1439?0:d)"
    body = f"""t : [0..1439]; d : [0..5]; e : [0..{eggs}];
    [] e<{eggs} & {today}<5 -> 0.004 : (t'=mod(t+1,1440)) & (d'={today}+1) & (e'=e+1)
        + 0.996 : (t'=mod(t+1,1440)) & (d'={today});
    [] e<{eggs} & {today}=5 -> (t'=t+1);"""
    prism = chain(body, f"e={eggs}", "true : 1/60;")
    return need(f"{eggs} eggs under a daily cap", table, [f"egg={eggs}"], prism, "@60/h")


def route(mounts: int) -> Model:
    """Ten keys from guards, then a boss with pity, again and again. The reward is in hours."""
    stages = [
        {"sources": [{"table": "guard.loot.json", "rate": "60/h"}], "until": "owned('key') >= 10"},
        {"sources": [{"table": "boss.loot.json", "rate": "6/h", "cost": {"key": 10}}], "until": "owned('key') < 10"},
    ]
    files: dict[str, object] = {
        "guard.loot.json": {"drops": [{"item": "key", "chance": 0.25}]},
        "boss.loot.json": {"pity": {"p": {"hard": 100}}, "drops": [{"item": "mount", "chance": 0.02, "pity": "p"}]},
        "p.plan.json": {"stages": stages, "until": f"owned('mount') >= {mounts}"},
    }
    hit = "(m=99?1:0.02)"
    body = f"""k : [0..10]; m : [0..99]; n : [0..{mounts}];
    [] n<{mounts} & k<10 -> 0.25 : (k'=k+1) + 0.75 : true;
    [] n<{mounts} & k=10 -> {hit} : (k'=0) & (m'=0) & (n'=n+1) + (1-{hit}) : (k'=0) & (m'=m+1);"""
    prism = chain(body, f"n={mounts}", "k<10 : 1/60; k=10 : 1/6;")
    return Model(f"A route to {mounts} mounts", files, ["plan", "p.plan.json"], prism)


def timed(solve: Callable[[], float]) -> tuple[float, float]:
    """The answer, and the median of the seconds that it takes."""
    answer, times = 0.0, []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        answer = solve()
        times.append(time.perf_counter() - start)
    return answer, median(times)


def ours(loot: Path, folder: Path, model: Model) -> float:
    answer = json.loads(subprocess.check_output([loot, *model.arguments, "--json"], cwd=folder))
    if not answer["exact"]:
        sys.exit(f"{model.name} was estimated")
    return float(answer["mean"])


def storms(path: Path) -> float:
    storm = importlib.import_module("stormpy")
    program = storm.parse_prism_program(str(path))
    formulas = storm.parse_properties('R=? [F "done"]', program)
    model = storm.build_model(program, formulas)
    return float(storm.model_checking(model, formulas[0], only_initial_states=True)[model.initial_states[0]])


def compare(loot: Path, model: Model) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in model.files.items():
            (folder / file).write_text(json.dumps(content))
        mean, seconds = timed(lambda: ours(loot, folder, model))
        if model.prism is None:
            return f"| {model.name} | {seconds * 1000:,.0f} ms | | |"
        (folder / "model.prism").write_text(model.prism)
        other, others = timed(lambda: storms(folder / "model.prism"))
    # Storm's default solver stops at one part in a million.
    if abs(mean / other - 1) > 1e-4:
        sys.exit(f"{model.name}: {mean} against Storm's {other}")
    return f"| {model.name} | {seconds * 1000:,.0f} ms | {others * 1000:,.0f} ms | {others / seconds:.1f} |"


def main() -> None:
    models = [item_set(14), item_set(18), item_set(100), item_set(16, True), item_set(100, True)]
    models += [banner(7, 300), gold(100_000), materials(300, 10), daily_cap(30), route(3)]
    print("| Model | `loot` | Storm | Times as fast |\n|---|---|---|---|")
    for model in models:
        print(compare(Path(sys.argv[1]).resolve(), model), flush=True)


if __name__ == "__main__":
    main()
