"""What torch's dispatcher knows of operators. All the bridge's uses of its private names are here.

An operator's name is as torch spells it: "demo::triple", or "demo::triple.overload".
"""

# ruff: noqa: SLF001

import re
from typing import Any

import torch
from torch._library import custom_ops

_AUTOGRAD_KEYS = ("Autograd", "AutogradCPU", "CompositeImplicitAutograd")


def all_names() -> set[str]:
    return set(torch._C._dispatch_get_all_op_names())


def python_names() -> set[str]:
    """The operators that were defined through torch.library, torch's own among them."""
    # torch keeps whatever space stood around the name in the schema.
    return {"".join(name.split()) for name in torch.library._defs.copy()}


def custom_function(name: str) -> Any:
    """The function that `custom_op` made into this operator, or None."""
    return getattr(custom_ops.OPDEFS.get(name), "_init_fn", None)


def source_file(name: str) -> str:
    """The file that opened the library in which an operator is defined, or ""."""
    found = re.search(r"^debug: registered at (.*):\d+$", torch._C._dispatch_dump(name), re.M)
    return found[1] if found else ""


def overload_names(name: str) -> list[str]:
    """This leaves out TorchScript's built-ins, such as `aten::save`, which are not dispatched."""
    schemas = torch._C._jit_get_schemas_for_operator(name)
    names = [f"{name}.{schema.overload_name}".removesuffix(".") for schema in schemas]
    return [each for each in names if source_file(each)]


def find(name: str) -> tuple[Any, Any]:
    """An operator's callable and its schema."""
    namespace, _, rest = name.partition("::")
    base, _, overload = rest.partition(".")
    function = getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")
    return function, function._schema


def is_differentiable(name: str) -> bool:
    if (custom := custom_ops.OPDEFS.get(name)) is not None:
        return custom._backward_fn is not None
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(name, key) for key in _AUTOGRAD_KEYS)
