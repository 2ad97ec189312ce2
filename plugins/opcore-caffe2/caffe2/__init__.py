"""Caffe2's import names, mapped onto opcore."""

import sys


class _MissingModules:
    """The last of the import system's finders, so it is asked only for what no other has."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        # `importlib.util.find_spec` asks the same finders, and must get None for an answer.
        # Only the caller tells it from an import. Should that be renamed, Python's own error shows.
        if not name.startswith("caffe2."):
            return
        if sys._getframe(2).f_code.co_name.startswith("_find_and_"):  # noqa: SLF001
            # With `name` set, `from package import module` would replace this error by its own.
            raise ModuleNotFoundError(
                f"No module named {name!r}: opcore's caffe2 package does not provide it. "
                "The coverage table in opcore's docs/caffe2.md lists the modules that it has."
            )


sys.meta_path.append(_MissingModules)
