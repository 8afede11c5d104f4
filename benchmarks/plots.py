"""Pictures of what some sections measured."""

from matplotlib.figure import Figure
from matplotlib.patches import Circle

OURS, THEIRS, OTHER_FLEET = "#1f6feb", "#9aa4b2", "#d9480f"
OUR_COLUMNS = {
    "find_path": "pathplugin: find_path",
    "find_paths": "pathplugin: find_paths",
    "2 workers": "pathplugin: find_paths, 2 workers",
    "awaited": "pathplugin: request, tick and await",
    "a task each": "pathplugin: with a new task for each",
    "textbook": "pathplugin: accelerate=False, awaited",
}


def speed(means):
    ratios = {name: ratio for name, ratio in means.items() if name != "map" and "µs" not in name}
    names, values = zip(
        *sorted((ratios | {"nano-astar": 1}).items(), key=lambda item: item[1]), strict=True
    )
    figure = Figure((8, 3.8), layout="constrained")
    axes = figure.subplots()
    colours = [OURS if name in OUR_COLUMNS else THEIRS for name in names]
    bars = axes.barh([OUR_COLUMNS.get(name, name) for name in names], values, color=colours)
    axes.bar_label(bars, [f"{value:.3g}×" for value in values], padding=3)
    axes.set(xscale="log", xlim=(0.01, 3 * max(values)))
    axes.set_xlabel("Speed, × nano-astar (log scale; * solves an easier problem)")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def strait(measured):
    grid, tracks = measured
    figure = Figure((10, 3.2), layout="constrained")
    trails, moment = panels = figure.subplots(1, 2)
    for axes in panels:
        bounds = 0, grid.width, 0, grid.height
        axes.imshow(grid.costs > 1, "Greys", vmax=2, origin="lower", extent=bounds)
        axes.set(xticks=[], yticks=[])
    for unit in range(tracks.shape[1]):
        colour = OURS if unit < tracks.shape[1] / 2 else OTHER_FLEET
        trails.plot(*tracks[:, unit].T, color=colour, linewidth=0.3, alpha=0.6)
        moment.add_patch(Circle(tracks[600, unit], 0.4, color=colour, linewidth=0))
    trails.set_title("Every track")
    moment.set(title="After ten seconds", xlim=(17.5, 52.5), ylim=(10, 30))
    return figure


DRAWINGS = {"speed": speed, "strait": strait}
