"""What searches need from any kind of world."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from pathplugin.topology.numbering import Node, Numbering
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.views import Views


class World(Stored, ABC):
    """The base of `Grid`, `HexGrid`, `Graph` and `NavMesh`.

    A mesh's nodes have no numbers, so it names classes of its own as `path_job` and `batch_job`,
    and its own `line_of_sight` and the like in `questions`.
    """

    # Ours are slots, so that `vars(world)` holds only a game's attributes, which are stored too.
    __slots__ = ("__dict__", "__weakref__", "numbering", "views")

    is_graph: ClassVar[bool]
    questions: ClassVar[Any] = None
    numbering: Numbering
    views: Views

    def prepare(self, profile: Profile | None = None) -> None:
        """Build every look-up table now, as on a loading screen.

        This is optional: otherwise ticks and searches build the tables a slice at a time.
        """
        self.views.kept(profile).prepare()

    @abstractmethod
    def to_world(self, node: ArrayLike, /) -> Any:
        """Where a node lies, or an array of them."""

    def __contains__(self, node: Node) -> bool:
        """Whether this is a node of the world, open or not."""
        try:
            self.numbering.index(node)
        except ValueError:
            if not self.numbering.is_one(node):
                raise
            return False
        return True


def check_world(world: object) -> None:
    if not isinstance(world, World):
        raise TypeError(
            f"world must be a Grid, a HexGrid, a Graph or a NavMesh, not {type(world).__name__}: "
            "wrap an array of costs as Grid(costs)"
        )
