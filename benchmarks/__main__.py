import argparse
import platform
from pathlib import Path

from benchmarks import (
    crowds,
    demo,
    frames,
    living,
    meshes,
    paths,
    plots,
    questions,
    shapes,
    traffic,
    worlds,
)
from benchmarks.maps import Maps

SECTIONS = {
    section.__name__: section
    for section in (
        *(paths.speed, paths.weighted, paths.awkward, paths.roguelike, paths.unreachable),
        *(frames.waits, frames.spikes, frames.memory, frames.scaling, frames.startup),
        *(living.living, living.workers, living.rally),
        *(worlds.fields, worlds.hexes, worlds.graphs, worlds.options, shapes.shapes),
        *(crowds.crowds, crowds.orders, crowds.strait, crowds.soak),
        questions.questions,
        traffic.traffic,
        *(meshes.meshes, meshes.mesh_edits, meshes.mesh_ticks, meshes.mesh_scaling),
        *(demo.demo, demo.sailing),
    )
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name:12} {run.__doc__}" for name, run in SECTIONS.items()),
    )
    parser.add_argument("sections", nargs="*", metavar="section", help="default: all of them")
    parser.add_argument("--maps", help="a folder of Moving AI maps; default: generated maps")
    parser.add_argument("--plots", type=Path, help="a folder for speed.png and strait.png")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}")
    print(f"Python {platform.python_version()} on {platform.machine()}")
    for name in arguments.sections or SECTIONS:
        measured = SECTIONS[name](Maps(arguments.maps))
        if arguments.plots and name in plots.DRAWINGS:
            plots.DRAWINGS[name](measured).savefig(arguments.plots / f"{name}.png", dpi=100)


if __name__ == "__main__":
    main()
