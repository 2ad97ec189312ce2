"""Caffe2's import names, mapped onto opcore.

This file sees to it that asking for a part of Caffe2 that is not here gets an error that says so.
"""

import sys
from types import ModuleType
from typing import Any


class _MissingModules:
    """The last of the import system's finders, so it is asked only for what no other has."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        # `importlib.util.find_spec` asks the same finders, and must get None for an answer.
        # Only the caller tells it from an import. Should that be renamed, Python's own error shows.
        if not name.startswith("caffe2."):
            return
        if sys._getframe(2).f_code.co_name.startswith("_find_and_"):  # noqa: SLF001
            from caffe2._absent import refuse_module

            refuse_module(name)


class _Package(ModuleType):
    """The import system sets each submodule as an attribute of its package, and so is seen here."""

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType) and value is not vars(self).get(name):
            _adopt(f"{self.__name__}.{name}", value)
        super().__setattr__(name, value)


def _adopt(full_name: str, module: ModuleType) -> None:
    if sys.modules.get(full_name) is not module:
        return
    if "__path__" in vars(module):
        module.__class__ = _Package
        for name, value in list(vars(module).items()):
            if isinstance(value, ModuleType):
                _adopt(f"{full_name}.{name}", value)
        return
    own_getattr = vars(module).get("__getattr__")

    def __getattr__(name: str) -> Any:
        try:
            if own_getattr:
                return own_getattr(name)
            raise AttributeError(f"module {full_name!r} has no attribute {name!r}")
        except AttributeError as error:
            if name.startswith("_"):
                raise
            unknown = error
        from caffe2._absent import missing_attribute

        return missing_attribute(full_name, name, unknown, sys._getframe(1))  # noqa: SLF001

    vars(module)["__getattr__"] = __getattr__


sys.meta_path.append(_MissingModules)
sys.modules[__name__].__class__ = _Package
