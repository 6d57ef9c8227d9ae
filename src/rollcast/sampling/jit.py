"""How kernels are compiled and cached.

Kernels never allocate: Python code builds their state, as named records of arrays. That lets
Numba drop reference counting, which otherwise costs more than a tree update does.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from rollcast.fingerprint import code_digest, digest
from rollcast.user_cache import cache_folder

# An unsigned subscript spares the test for a negative one, which matters in the hottest loops.
index = np.uintp

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Sums may be reordered and fused, but infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


class _SelfContained(JITCodeLibrary):
    """A kernel's machine code, with private copies of its steps.

    Otherwise a process that compiles it calls earlier builds of the steps than one that loads it
    from the cache. They round differently, and long chains would take other paths.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = "internal"
        super()._optimize_final_module()


class _KernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _SelfContained(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    folder, usual = _cache_folder(function.__module__), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        jit = numba.njit(cache=bool(folder), nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)
        return cast(Function, jit(function))
    finally:
        numba.config.CACHE_DIR = usual


def _cache_folder(module: str) -> Path | None:
    """None if it cannot be written to; the kernel is then compiled in each process.

    Numba checks only a function's own file, so an edited callee would stay stale, and unlike
    machines could race on one index. A folder for each version of the code and each CPU cannot.
    """
    machine = [numba.__version__, binding.get_host_cpu_features().flatten()]
    folder = cache_folder("kernels") / digest([code_digest(module), *machine])[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code may call: it has no wrapper for Python."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A `step` so small and hot that the call itself would show in a profile."""
    compile_inline = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile_inline(function))
