"""`pathplugin tune`: which node budget fits a frame."""

import argparse
from pathlib import Path

from tqdm import tqdm

from pathplugin.cli import config_edit, map_arguments
from pathplugin.cli.output import Outcome, check_outputs, printable, save
from pathplugin.cli.pictures import draw_trials
from pathplugin.cli.trials import MULTIPLES, Bench, Trial, recommended
from pathplugin.scheduling.config import SchedulerConfig

SUMMARY = "Try node budgets on this map and machine, and recommend one."

_LONGEST_FRAME_MS = 100
_MOST_AGENTS = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--frame-ms",
        type=float,
        default=2.0,
        metavar="MS",
        help="the time that pathfinding may take in a frame (default: 2)",
    )
    add("--agents", type=int, default=200, metavar="N", help="how many ask at once (default: 200)")
    add("--workers", type=int, metavar="N", help="threads that search (default: the file's, or 0)")
    add("--fps", type=float, default=60, help="the frame rate, for workers (default: 60)")
    add(
        "--write", type=Path, metavar="FILE", help="set the budget in a TOML file, keeping the rest"
    )
    add("--plot", type=Path, metavar="FILE", help="draw tick time against wait, as a PNG")


def run(arguments: argparse.Namespace) -> Outcome:
    _check(arguments)
    frame_ms, file = arguments.frame_ms, arguments.write
    config = config_edit.other_settings(file) if file else SchedulerConfig()
    given = {} if arguments.workers is None else {"workers": arguments.workers}
    config = config.replace(**given)
    bench = Bench(map_arguments.load(arguments), config, arguments.agents, 1 / arguments.fps)
    with tqdm(desc="preparing", total=len(MULTIPLES), unit="budget", leave=False) as progress:
        budgets, trials = bench.budgets_around(frame_ms), []
        progress.reset(len(budgets))
        for budget in budgets:
            progress.set_description(f"trying {budget:,}")
            trials.append(bench.measure(budget))
            progress.update()
    best = recommended(trials, frame_ms)
    if arguments.plot:
        title = f"{printable(arguments.map.name)}: {arguments.agents:,} agents ask at once"
        save(arguments.plot, draw_trials(trials, best, frame_ms, title))
    if best and file:
        config_edit.write_settings(file, {"node_budget": best.node_budget} | given)
    data = {
        "frame_ms": frame_ms,
        "agents": arguments.agents,
        "policy": config.policy,
        "workers": config.workers,
        "trials": [trial._asdict() for trial in trials],
        "node_budget": best.node_budget if best else None,
        "written": str(file) if best and file else None,
    }
    return Outcome(best is not None, _report(arguments, trials, best), data)


def _check(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.frame_ms <= _LONGEST_FRAME_MS:
        raise ValueError(
            f"--frame-ms must be above 0 and at most {_LONGEST_FRAME_MS}, not {arguments.frame_ms}"
        )
    if not 1 <= arguments.agents <= _MOST_AGENTS:
        raise ValueError(f"--agents must be from 1 to {_MOST_AGENTS:,}, not {arguments.agents}")
    if not 10 <= arguments.fps <= 1000:
        raise ValueError(f"--fps must be from 10 to 1000, not {arguments.fps}")
    if arguments.plot and arguments.plot.suffix.lower() != ".png":
        raise ValueError(f"{arguments.plot}: the plot is a PNG image, so end its name in .png")
    check_outputs(arguments.map, arguments.write, arguments.plot)


def _report(arguments: argparse.Namespace, trials: list[Trial], best: Trial | None) -> str:
    lines = [
        f"{'':>11}{'full tick (ms)':>20}{'wait (ticks)':>20}",
        f"{'node_budget':>11}{'mean':>10}{'worst':>10}{'mean':>10}{'worst':>10}",
    ]
    lines += [
        f"{trial.node_budget:>11,}{trial.mean_tick_ms:>10.2f}{trial.worst_tick_ms:>10.2f}"
        f"{trial.mean_wait_ticks:>10.1f}{trial.max_wait_ticks:>10,}"
        + ("  <- recommended" if trial is best else "")
        for trial in trials
    ]
    if best is None:
        verdict = f"No budget keeps every tick within {arguments.frame_ms:g} ms: allow more time."
    else:
        verdict = (
            f"Set node_budget = {best.node_budget}: ticks stay within {arguments.frame_ms:g} ms, "
            f"and {arguments.agents:,} requests at once are answered by tick "
            f"{best.max_wait_ticks:,}."
        )
    lines += ["", verdict]
    if arguments.write:
        lines.append(f"{'Wrote' if best else 'Did not write'} {printable(arguments.write)}.")
    return "\n".join(lines)
