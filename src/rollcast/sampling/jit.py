"""How kernels are compiled and cached.

Kernels never allocate: Python code builds their state, as named records of arrays. That lets
Numba drop reference counting, which otherwise costs more than a tree update does.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_path

from rollcast.fingerprint import code_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned subscript spares the test for a negative one, which matters in the hottest loops.
index = np.uintp

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Sums may be reordered and fused, but infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba checks only a function's own file, so an edited callee would stay stale.
    # A folder named after the digest of all imported code cannot.
    root = Path(os.environ.get("ROLLCAST_CACHE") or user_cache_path("rollcast"))
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / "kernels" / code_digest(function.__module__)[:16])
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


def step(function: Function) -> Function:
    """Compile a function that only compiled code may call: it has no wrapper for Python."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A `step` so small and hot that the call itself would show in a profile."""
    compile_inline = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile_inline(function))
