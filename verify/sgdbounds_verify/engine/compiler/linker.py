"""From a kernel's LLVM text to a function that Python can call."""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import llvmlite
from llvmlite import binding

from sgdbounds_verify.engine.compiler import cache, driver

_TYPES = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64}
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *(_TYPES[each] for each in driver.ARGUMENTS.values()))
_LOCK = threading.Lock()
_LOADED: dict[str, Callable[..., int]] = {}
_MOST_LOADED = 1024


@lru_cache
def _processor() -> tuple[str, str]:
    """The name and features to compile for: this machine's, unless `SGDBOUNDS_CPU` names another."""
    if name := os.environ.get("SGDBOUNDS_CPU"):
        return name, ""
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM lists none on an Arm Mac, where the name implies them.
        features = ""
    return binding.get_host_cpu_name(), features


def has_room() -> bool:
    """Whether the vector registers hold 256 doubles, and not 64 as without AVX-512."""
    return "+avx512f" in _processor()[1]


def _machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_processor(), opt=2, reloc=relocation, jit=True)


def _name(source: str) -> str:
    """A digest of all that shapes the machine code."""
    toolchain = (llvmlite.__version__, binding.get_process_triple(), Path(__file__).read_bytes())
    return hashlib.sha256(repr((source, toolchain, _processor())).encode()).hexdigest()[:32]


def object_code(source: str, machine: binding.TargetMachine) -> bytes:
    module = binding.parse_assembly(source)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = binding.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def compiled(source: str, check: Callable[[Callable[..., int]], bool]) -> Callable[..., int]:
    """The function `advance` of this text, which releases the GIL.

    New code goes to `check` first, which may raise, and is cached only if that approves.
    """
    with _LOCK:
        if source not in _LOADED:
            machine, name = _machine(), _name(source)
            stored = cache.read(name)
            code = stored or object_code(source, machine)
            function = _function(code, machine)
            if stored is None and check(function):
                cache.write(name, code)
            if len(_LOADED) == _MOST_LOADED:
                del _LOADED[next(iter(_LOADED))]
            _LOADED[source] = function
        return _LOADED[source]


def _function(code: bytes, machine: binding.TargetMachine) -> Callable[..., int]:
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    function = _SIGNATURE(engine.get_function_address("advance"))
    vars(function)["engine"] = engine  # It owns the memory that holds the code.
    return function
