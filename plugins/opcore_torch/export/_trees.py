"""Where each flat input and output of a program lies in the structures that `forward` has."""

import json
from collections.abc import Iterator
from typing import Any

from opcore_torch.export._schema import Json


def output_names(module: Json) -> list[str]:
    """Keys and indices joined, such as "logits", "states_0" or "output_1"."""
    paths = _paths(_tree(module, "out_spec"), module)
    whole = [path if path and isinstance(path[0], str) else ("output", *path) for path in paths]
    return ["_".join(map(str, path)) for path in whole]


def input_sources(module: Json) -> list[str]:
    """Each input as the program's guards spell it, such as "L['batch']['ids']"."""
    parameters = module["module_call_graph"][0]["signature"].get("forward_arg_names") or []
    sources = []
    for is_keyword, first, *rest in _paths(_tree(module, "in_spec"), module):
        parameter = first if is_keyword or first >= len(parameters) else parameters[first]
        sources.append("L" + "".join(f"[{key!r}]" for key in (parameter, *rest)))
    return sources


def described_call(signature: Any) -> Json:
    """The part of a description that this module reads, for a program that is in memory."""
    specs = {key: getattr(signature, key) for key in ("in_spec", "out_spec")}
    trees = {key: json.dumps([1, _described(spec)]) for key, spec in specs.items()}
    described = trees | {"forward_arg_names": signature.forward_arg_names}
    return {"module_call_graph": [{"signature": described}]}


def _described(spec: Any) -> Json:
    keys = getattr(spec.context, "_fields", spec.context)
    # torch 2.9 has only the attribute, which later versions warn of.
    children = spec.children() if hasattr(spec, "children") else spec.children_specs
    return {
        "type": None if spec.is_leaf() else "container",
        "context": json.dumps(keys, default=str),
        "children_spec": [_described(child) for child in children],
    }


def _tree(module: Json, key: str) -> Json:
    tree: Json = json.loads(module["module_call_graph"][0]["signature"][key])[1]
    return tree


def _paths(tree: Json, module: Json) -> Iterator[tuple[Any, ...]]:
    if tree["type"] is None:
        yield ()
    for key, child in zip(_keys(tree, module), tree["children_spec"], strict=True):
        for path in _paths(child, module):
            yield key, *path


def _keys(tree: Json, module: Json) -> list[Any]:
    """Each kind of container describes itself in its own way. Positions serve for any."""
    context, count = tree["context"], len(tree["children_spec"])
    if tree["type"] == "collections.namedtuple":
        keys = module.get("treespec_namedtuple_fields", {}).get(context, {}).get("field_names")
    else:
        keys = json.loads(context) if isinstance(context, str) and context[:1] == "[" else None
    # A dataclass lists its fields that hold something, and then those that are None.
    keys = keys[0] if keys and isinstance(keys[0], list) else keys
    return keys if keys and len(keys) == count else list(range(count))
