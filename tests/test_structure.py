"""The rules of docs/architecture.md, read off the source."""

import ast
import importlib
from pathlib import Path

import pytest

import pathplugin
from pathplugin.jit import Struct

ROOT = Path(pathplugin.__file__).parent
ORDER = [
    "jit", "runtime", "topology", "engine", "accelerators", "worlds", "search", "mesh",
    "traffic", "scheduling", "crowd", "maps", "arcade", "cli", "pyinstaller",
]  # fmt: skip
TREES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): ast.parse(file.read_text("utf-8"))
    for file in ROOT.glob("*/**/*.py")
}


def package(module):
    return module.split(".")[0]


def imports(module):
    """Each dotted name that a module imports, less our own prefix."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def our_imports(module):
    names = [name for name in imports(module) if name.startswith("pathplugin.")]
    return [name.removeprefix("pathplugin.") for name in names]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names(module, *, defined):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) == defined:
            yield node.attr
        elif defined and isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif defined and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def test_a_package_imports_only_from_those_before_it():
    assert {*map(package, TREES)} == {*ORDER}
    for module in TREES:
        for name in our_imports(module):
            assert ORDER.index(package(name)) <= ORDER.index(package(module)), (module, name)


def test_no_modules_import_each_other_in_a_circle():
    def needs(module):
        names = our_imports(module)
        return {name if name in TREES else name.rpartition(".")[0] for name in names} & {*TREES}

    waiting = {module: needs(module) for module in TREES}
    while free := [module for module, needed in waiting.items() if not needed & {*waiting}]:
        for module in free:
            del waiting[module]
    assert waiting == {}


def test_no_package_uses_the_private_names_of_another():
    owners = {}
    for module in TREES:
        for name in filter(is_private, private_names(module, defined=True)):
            owners.setdefault(name, set()).add(package(module))
    for module in TREES:
        for name in our_imports(module):
            assert package(name) == package(module) or not is_private(name.rpartition(".")[2])
        for name in {*private_names(module, defined=False)} & owners.keys():
            assert package(module) in owners[name], (module, name)


def test_only_jit_knows_numba():
    users = {m for m in TREES for name in imports(m) if package(name) in ("numba", "llvmlite")}
    assert {*map(package, users)} == {"jit"}


@pytest.mark.parametrize("shape", ["square", "stacked", "hexagonal", "graph"])
def test_a_shape_is_known_only_to_its_world_and_its_own_accelerators(shape):
    users = {m for m in TREES for name in our_imports(m) if name.startswith(f"topology.{shape}")}
    users -= {"topology.stacked"}  # floors are made of squares
    assert len({module for module in users if package(module) != "accelerators"}) == 1


def test_searches_reach_a_tables_bound_only_through_the_lower_bound():
    for module, tree in TREES.items():
        if package(module) in ("engine", "worlds", "search", "scheduling"):
            read = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            assert "landmarks" not in read, module


def test_the_architecture_lists_all_that_a_new_grid_must_write():
    page = (ROOT.parent / "docs" / "architecture.md").read_text("utf-8")
    unwritten = {
        node.name: isinstance(node.body[-1], ast.Raise)
        for module in ("topology.base", "topology.tiling", "topology.lattice")
        for node in ast.walk(TREES[module])
        if isinstance(node, ast.FunctionDef)
    }
    needed = [name for name, raises in unwritten.items() if raises]
    assert needed
    assert [name for name in needed if f"`{name}`" not in page] == []


def test_records_are_small():
    for module in TREES:
        if package(module) not in ("arcade", "cli", "pyinstaller"):
            importlib.import_module(f"pathplugin.{module}".removesuffix(".__init__"))
    records = Struct.__subclasses__()
    for record in records:
        records += record.__subclasses__()
        assert len(record.fields) <= 21, record
