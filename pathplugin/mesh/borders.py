"""The sides of the obstacles themselves, by which a way out to open ground is judged.

They form a Fenwick tree of boxes: that of side `k` encloses the last `k & -k` sides up to it. Sides
are only ever appended, or marked with the version that removed them. So a `Borders` never changes
its meaning, and threads can read one while the game edits.
"""

from pathplugin.jit import entry, kernel, routine
from pathplugin.mesh.records import Borders, Bounds, cross, gap_to, length

Probe = tuple[float, float, float, float, float, float]  # a line's ends, and a half-size for each


@routine
def _meeting(borders: Borders, index: int, probe: Probe) -> int:
    """The last side up to an index that may touch a box that moves along a line; or else 0."""
    x, y, to_x, to_y, half_x, half_y = probe
    dx, dy = to_x - x, to_y - y
    while index:
        side = borders.sides[index]
        left, right = side.left - half_x - x, side.right + half_x - x
        bottom, top = side.bottom - half_y - y, side.top + half_y - y
        is_apart = (left > max(dx, 0.0)) | (right < min(dx, 0.0))
        is_apart |= (bottom > max(dy, 0.0)) | (top < min(dy, 0.0))
        off = abs(cross(dx, dy, left + right, bottom + top))
        if is_apart or off > (right - left) * abs(dy) + (top - bottom) * abs(dx):
            index -= index & -index
        elif side.removed_at > borders.version:
            break
        else:
            index -= 1
    return index


@routine
def girth_at(borders: Borders, x: float, y: float, hair: float) -> float:
    """The diameters of the obstacles that cover a point, added up."""
    probe, girth = (x, y, x, borders.top, hair, hair), borders.outside
    index = _meeting(borders, len(borders.sides) - 1, probe)
    while index:
        side, index = borders.sides[index], _meeting(borders, index - 1, probe)
        turn = cross(side.x - x, side.y - y, side.to_x - x, side.to_y - y)
        if side.to_x <= x < side.x and turn > 0:
            girth += side.girth
        elif side.x <= x < side.to_x and turn < 0:
            girth -= side.girth
    return girth * hair


@routine
def is_buried(borders: Borders, x: float, y: float, hair: float) -> bool:
    """Whether a point lies in an obstacle, and not on a side of one."""
    probe = x, y, x, y, hair, hair
    index = _meeting(borders, len(borders.sides) - 1, probe)
    while index:
        side, index = borders.sides[index], _meeting(borders, index - 1, probe)
        if gap_to(x, y, side.x, side.y, side.to_x, side.to_y) <= hair:
            return False
    return girth_at(borders, x, y, hair) > 0


@routine
def enters_obstacle(
    borders: Borders, x: float, y: float, to_x: float, to_y: float, hair: float
) -> bool:
    """Whether a line goes into an obstacle, or out of the outline. It may begin in some."""
    probe, dx, dy = (x, y, to_x, to_y, hair, hair), to_x - x, to_y - y
    index = _meeting(borders, len(borders.sides) - 1, probe)
    while index:
        side, index = borders.sides[index], _meeting(borders, index - 1, probe)
        ax, ay, bx, by = side.x - x, side.y - y, side.to_x - x, side.to_y - y
        before, after = cross(ax, ay, bx, by), cross(ax - dx, ay - dy, bx - dx, by - dy)
        if side.girth == 0 and before > 0:  # a thin wall faces both ways
            before, after = -before, -after
        slack = hair * length(bx - ax, by - ay)
        is_on_it = before >= -slack
        if after > slack and before <= slack and not (is_on_it and side.girth == 0):
            one, other = cross(dx, dy, ax, ay), cross(dx, dy, bx, by)
            slack = length(dx, dy) * (-hair if is_on_it else hair)  # it may set off from a corner
            if min(one, other) <= slack and max(one, other) >= -slack:
                return True
    return False


@kernel
def _probe_of(box: Bounds) -> Probe:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return x, y, x, y, box[2] - x, box[3] - y


@entry
def has_more_vertices(borders: Borders, box: Bounds, most: int) -> bool:
    probe = _probe_of(box)
    index = _meeting(borders, len(borders.sides) - 1, probe)
    while index and most >= 0:
        side, index = borders.sides[index], _meeting(borders, index - 1, probe)
        most -= box[0] <= side.x <= box[2] and box[1] <= side.y <= box[3]
    return most < 0


@entry
def remove_sides(borders: Borders, box: Bounds, owner: int) -> None:
    """From the next version on."""
    probe = _probe_of(box)
    index = _meeting(borders, len(borders.sides) - 1, probe)
    while index:
        side, index = borders.sides[index], _meeting(borders, index - 1, probe)
        if side.owner == owner:
            side.removed_at = borders.version + 1


@entry
def enclose_sides(borders: Borders, first: int) -> None:
    """Work out the boxes from one side on."""
    for index in range(first, len(borders.sides)):
        side, step = borders.sides[index], 1
        side.left, side.right = min(side.x, side.to_x), max(side.x, side.to_x)
        side.bottom, side.top = min(side.y, side.to_y), max(side.y, side.to_y)
        while step < index & -index:
            child, step = borders.sides[index - step], 2 * step
            side.left, side.right = min(side.left, child.left), max(side.right, child.right)
            side.bottom, side.top = min(side.bottom, child.bottom), max(side.top, child.top)
