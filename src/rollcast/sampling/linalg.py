"""SciPy's BLAS and LAPACK, called from kernels.

Matrices are C-contiguous, so the Fortran routines see their transposes.
"""

import math
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import step

UPPER, PLAIN, TRANSPOSED = ord("U"), ord("N"), ord("T")


def _routine(library: str, name: str) -> Any:
    """A routine that takes a tuple of arguments. Calling it by name keeps callers cacheable."""
    symbol = f"rollcast_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def by_reference(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Integer):  # a character is its low byte
            value = context.cast(builder, value, kind, types.int32)
        return cgutils.alloca_once_value(builder, value)

    @intrinsic
    def call(_: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            pairs = zip(arguments, cgutils.unpack_tuple(builder, args[0]), strict=True)
            pointers = [
                builder.bitcast(by_reference(context, builder, *pair), cgutils.voidptr_t)
                for pair in pairs
            ]
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
            builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)

        return types.void(arguments), generate

    return call


_dsyrk = _routine("blas", "dsyrk")
_dtrsv = _routine("blas", "dtrsv")
_dgemv = _routine("blas", "dgemv")
_dpotrf = _routine("lapack", "dpotrf")


@step
def column_products(matrix: Floats, out: Floats) -> None:
    """The lower triangle of matrix' matrix."""
    rows, columns = matrix.shape
    _dsyrk((UPPER, PLAIN, columns, rows, 1.0, matrix, columns, 0.0, out, columns))


@step
def row_products(matrix: Floats, out: Floats) -> None:
    """The lower triangle of matrix matrix'."""
    rows, columns = matrix.shape
    _dsyrk((UPPER, TRANSPOSED, rows, columns, 1.0, matrix, columns, 0.0, out, rows))


@step
def multiply(matrix: Floats, vector: Floats, out: Floats, transposed: bool) -> None:
    rows, columns = matrix.shape
    side = PLAIN if transposed else TRANSPOSED
    _dgemv((side, columns, rows, 1.0, matrix, columns, vector, 1, 0.0, out, 1))


@step
def cholesky(matrix: Floats) -> None:
    """Replace a lower triangle by its factor L."""
    size = matrix.shape[0]
    _dpotrf((UPPER, size, matrix, size, 0))


@step
def solve_triangle(lower: Floats, vector: Floats, transposed: bool) -> None:
    """Replace a vector by L^-1, or its transpose, times it."""
    size = lower.shape[0]
    _dtrsv((UPPER, PLAIN if transposed else TRANSPOSED, PLAIN, size, lower, size, vector, 1))


@step
def draw_gaussian(precision: Floats, score: Floats, rng: Generator) -> None:
    """Replace `score` by a draw from N(precision^-1 score, precision^-1), using up `precision`.

    For a handful of dimensions, where a call to LAPACK costs more than the arithmetic.
    """
    size = score.size
    for i in range(size):
        for j in range(i + 1):
            entry = precision[i, j]
            for k in range(j):
                entry -= precision[i, k] * precision[j, k]
            # The diagonal holds reciprocals.
            precision[i, j] = entry * precision[j, j] if j < i else 1 / math.sqrt(entry)
        for k in range(i):
            score[i] -= precision[i, k] * score[k]
        score[i] *= precision[i, i]
    for i in range(size - 1, -1, -1):
        entry = score[i] + rng.standard_normal()
        for k in range(i + 1, size):
            entry -= precision[k, i] * score[k]
        score[i] = entry * precision[i, i]
