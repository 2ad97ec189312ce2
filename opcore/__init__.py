"""A runtime for graphs of operators.

Each public name is imported on first use, so that `import opcore` costs nothing and a plugin pays
only for what it touches.
"""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    from opcore._api import MODULE_BY_NAME, SUBPACKAGES

    if name == "__all__":
        return sorted(MODULE_BY_NAME)
    if name not in MODULE_BY_NAME and name not in SUBPACKAGES:
        raise AttributeError(f"module 'opcore' has no attribute {name!r}")
    # NumPy, which most names need, cannot be imported again after half an import.
    from opcore.registry._importing import import_whole

    if name in SUBPACKAGES:
        return import_whole(f"opcore.{name}")
    value = globals()[name] = getattr(import_whole(MODULE_BY_NAME[name]), name)
    return value


def __dir__() -> list[str]:
    from opcore._api import MODULE_BY_NAME

    return sorted([*MODULE_BY_NAME, "__version__"])
