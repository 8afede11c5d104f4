import math
import pickle

import numpy as np
import pytest

from pathplugin import Graph, Search, distance_field, find_path
from tests.scenes import finish, scheduler_on

CORNERS = [(0, 0), (3, 0), (3, 4), (0, 4)]
RING = [(0, 1), (1, 2), (2, 3), (3, 0)]


def test_edges_cost_their_length_a_number_or_a_function():
    assert find_path(Graph(CORNERS, RING), 0, 2).cost == 7
    assert find_path(Graph(CORNERS, RING, costs=[9, 9, 0.1, 0.2]), 0, 2).nodes.tolist() == [0, 3, 2]
    assert find_path(Graph(CORNERS, RING, costs=lambda a, b: 2 * math.dist(a, b)), 0, 2).cost == 14


def test_adjacency_lists_lead_one_way():
    for adjacency in ([[1], [2], [3], [0]], {0: [1], 1: [2], 2: [3], 3: [0]}):
        assert find_path(Graph.from_adjacency(CORNERS, adjacency), 1, 0).cost == 11
    graph = Graph.from_adjacency(CORNERS, [[1, 3], [0], [], [0]], costs=[[1, 2], [3], [], [4]])
    assert find_path(graph, 1, 3).cost == 5


def test_a_reopened_edge_has_its_cost_back():
    graph = Graph(CORNERS, RING, costs=[1, 9, 9, 9])
    graph.close_edge(1, 0)
    assert find_path(graph, 0, 1).cost == 27
    graph.open_edge(0, 1)
    assert find_path(pickle.loads(pickle.dumps(graph)), 1, 0).cost == graph.edge_cost(0, 1) == 1


def test_positions_may_be_3d():
    graph = Graph([(0, 0, 0), (0, 0, 5), (1, 0, 5)], [(0, 1), (1, 2)])
    assert graph.nearest((0.2, 0, 4)) == 1
    assert find_path(graph, 0, 2).waypoints.tolist() == graph.positions.tolist()


def lattice(side):
    """Every edge has its own cost, so landmarks give no exact bound."""
    positions = np.argwhere(np.ones((side, side)))
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
    edges = np.argwhere(np.triu(gaps == 1))
    return Graph(positions, edges, costs=np.random.default_rng(0).uniform(1, 3, len(edges)))


def most_expanded(graph):
    return max(find_path(graph, start, len(graph) - 7 * start - 1).expanded for start in range(30))


def test_a_small_prepared_graph_is_crossed_in_one_jump():
    graph = lattice(16)
    graph.prepare()
    assert most_expanded(graph) == 2
    graph.close_edge(0, 1)
    expanded = [most_expanded(graph) for _ in range(150)]
    assert expanded[10] > 2  # so dear a table is rebuilt only once searches have paid for it
    assert expanded[-1] == 2


def test_signposts_find_any_edge_of_a_hub():
    spokes = range(1, 200)
    graph = Graph(np.zeros((200, 2)), [(0, spoke) for spoke in spokes], costs=list(spokes))
    graph.prepare()
    paths = [find_path(graph, 1, spoke) for spoke in spokes[1:]]
    assert [(path.cost, path.expanded) for path in paths] == [(1 + n, 2) for n in spokes[1:]]


@pytest.mark.parametrize("edits", range(1, 9))
def test_a_search_outlasts_signposts_that_come_and_go(edits):
    graph = lattice(8)
    graph.prepare()
    search, closed = Search(graph, 0, 63), None
    for _ in range(edits):
        if search.step(1) == "complete":
            break
        if closed:
            graph.open_edge(*closed)
        closed = find_path(graph, 0, 63).nodes[3:5].tolist()
        graph.close_edge(*closed)
        graph.prepare()
    assert search.step() == "complete"
    assert search.result.cost == pytest.approx(search.result.cost_from(0))


def test_a_hub_with_thousands_of_edges_is_searched():
    graph = Graph([(x, x % 7) for x in range(5000)], [(0, x) for x in range(1, 5000)], costs=1)
    graph.prepare()
    assert find_path(graph, 17, 4999).nodes.tolist() == [17, 0, 4999]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph(CORNERS, [(0, 4)]), "no node 4"),
        (lambda: Graph(CORNERS, [(0, -1)]), "no node -1"),
        (lambda: Graph(CORNERS, [(0, 1, 5)]), "pairs"),
        (lambda: Graph(CORNERS, RING, costs=[1, 1, -2, 1]), r"costs\[2\] is -2"),
        (lambda: Graph(CORNERS, RING, costs=lambda a, b: math.nan), "NaN"),
        (lambda: Graph(CORNERS, RING, costs=[1, 2]), "for 4 edges"),
        (lambda: Graph([(0, math.nan)], []), "finite"),
        (lambda: Graph([], []), "one or more"),
        (lambda: Graph(CORNERS, RING).close_edge(0, 2), "no edge"),
        (lambda: Graph(CORNERS, RING).set_edge_cost(0, 1, -1), "is -1"),
    ],
)
def test_a_bad_graph_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("workers", [0, 1])
def test_requests_under_way_follow_a_graph_that_outgrows_their_memory(workers):
    graph = Graph([(x, 0) for x in range(400)], [(x, x + 1) for x in range(399)])
    earlier = distance_field(graph, 0)
    with scheduler_on(graph, node_budget=90, workers=workers) as scheduler:
        agent = scheduler.register()
        path = agent.request_path(0, 399, accelerate=False)
        field, batch = agent.request_field(0), agent.request_paths([0, 1], 399, accelerate=False)
        for tick in range(6):
            scheduler.tick()
            graph.set_edge_cost(397, 398, 2 + tick)
        assert agent.pending == 3
        last = graph.add_node(np.zeros((5000, 2)))[-1]
        for node in range(399):
            graph.add_edge(node, last, 1000)
        graph.add_edge(0, last)
        graph.add_edge(last, 399, 5)
        finish(scheduler, path, field, batch)
    assert path.result().nodes.tolist() == [0, last, 399]
    assert batch.result().costs.tolist() == [5, 6]
    assert field.result().cost_at([last, 399]).tolist() == [0, 5]
    assert (earlier.outdated, earlier.cost_at(last)) == (True, math.inf)
    assert find_path(pickle.loads(pickle.dumps(graph)), 1, 399).cost == 6


def test_a_graph_refuses_bad_nodes_and_edges_and_stays_as_it_was():
    graph = Graph(CORNERS, RING)
    for grow, arguments, message in [
        (graph.add_node, [(1, 2, 3)], "must have 2 coordinates"),
        (graph.add_node, [(1, math.nan)], "must be finite"),
        (graph.add_edge, [0, 4], "there is no node 4"),
        (graph.add_edge, [1, 1], "both of its ends"),
        (graph.add_edge, [0, 2, -1], "cost"),
    ]:
        with pytest.raises(ValueError, match=message):
            grow(*arguments)
    assert (len(graph), find_path(graph, 0, 2).cost, graph.add_node((9, 9))) == (4, 7, 4)
    with pytest.raises(RuntimeError, match="must not add nodes"):
        find_path(graph, 0, 2, heuristic=lambda a, b: graph.add_node(a))


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (lambda graph: graph.close_edge(0, 1, two_way="no"), TypeError, "True or False"),
        (lambda graph: graph.add_edge(0, 2, [1, 2]), TypeError, "one number"),
        (lambda graph: graph.set_edge_cost(0, 1, [3]), TypeError, "one number"),
        (lambda graph: graph.add_node(np.zeros((2, 2, 2))), ValueError, "a point or a list"),
    ],
)
def test_a_misshapen_edit_is_named_and_changes_nothing(edit, error, message):
    graph = Graph([(0, 0), (1, 0), (2, 0)], [(0, 1), (1, 2)])
    with pytest.raises(error, match=message):
        edit(graph)
    assert (graph.views.version, len(graph), graph.edge_cost(0, 1)) == (0, 3, 1)


def test_a_mapping_of_costs_may_leave_out_only_nodes_that_lead_nowhere():
    points = [(0, 0), (1, 0)]
    assert Graph.from_adjacency(points, [[1], []], costs={0: [2]}).edge_cost(0, 1) == 2
    with pytest.raises(ValueError, match="one number for each neighbour"):
        Graph.from_adjacency(points, [[1], [0]], costs={0: [2]})
