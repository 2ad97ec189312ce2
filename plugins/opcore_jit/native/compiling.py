"""Compiling the driver and each step, once in a process."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from opcore_jit.native.driver import driver_code
from opcore_jit.native.ir import Code
from opcore_jit.native.steps import step_code

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
# They own the machine code. Threads that race may compile a step twice, and both copies stay.
_engines: list[Any] = []


def compiled(code: Code) -> int:
    """The address of the machine code."""
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), jit=True
    )
    module = llvm.parse_assembly(str(code), llvm.create_context())
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_rotate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    _engines.append(engine := llvm.create_mcjit_compiler(module, machine))
    engine.finalize_object()
    # Only the machine code is needed from now on.
    engine.remove_module(module)
    address: int = engine.get_function_address("main")
    return address


@cache
def step_address(name: str, operands: int) -> int:
    return compiled(step_code(name, operands))


llvm.check_jit_execution()
_driver = compiled(driver_code())
_SIGNATURE = None, ctypes.py_object, ctypes.c_int64, ctypes.c_int64
drive: Callable[..., None] = ctypes.CFUNCTYPE(*_SIGNATURE)(_driver)
# This one keeps the GIL, which could take far longer to get back than the call itself.
drive_briefly: Callable[..., None] = ctypes.PYFUNCTYPE(*_SIGNATURE)(_driver)
