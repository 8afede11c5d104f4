"""The libraries of the `navmesh` extra. `NavMesh` can be named without them, but not made."""

__all__ = ["pythoncdt", "require", "shapely"]

_missing: ImportError | None = None
try:
    import pythoncdt
    import shapely
except ImportError as error:
    _missing, pythoncdt, shapely = error, None, None  # type: ignore[assignment]


def require() -> None:
    if _missing:
        raise ImportError(
            'navigation meshes need Shapely and PythonCDT: pip install "pathplugin[navmesh]"'
        ) from _missing
