"""The operators of torch's own that no net may call, since nets come from files."""

from fnmatch import fnmatchcase

_REFUSED = {
    "touches files": ("from_file", "save", "_print"),
    "touches the state of the process": (
        *("_backward", "_cufft_*", "_test_*", "get_gradients", "record_stream", "*manual_seed"),
    ),
    "can reach memory outside its tensors": (
        *("_unsafe_*index*", "_reshape_alias*", "*resize*", "set", "set_", "set_data"),
        "*sparse_*_tensor*",
    ),
}
_INTERNAL_NAMESPACES = (
    *("*c10d*", "_dtensor", "fsdp", "symm_mem", "streams", "profiler", "debugprims", "rngprims"),
    *("inductor*", "_inductor*", "static_runtime", "_test", "debug_mode_ops", "export"),
)


def refusal(namespace: str, name: str) -> str:
    """Why an operator is refused, in words that follow "which", or else ""."""
    if any(fnmatchcase(namespace, pattern) for pattern in _INTERNAL_NAMESPACES):
        return "belongs to torch's compiler, its debugging or its communication"
    for reason, patterns in _REFUSED.items() if namespace in ("aten", "prims") else ():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return reason
    return ""
