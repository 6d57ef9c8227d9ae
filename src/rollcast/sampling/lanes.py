"""Short vectors for kernels, on any CPU that LLVM targets.

Numba's loop vectoriser gives up on the loops that matter here: they are a dozen elements long,
or mix bytes with floats. `load` gives a vector that supports + - * / << >> == <=, with scalars
broadcast. Offsets count elements from the start of a C-contiguous array and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FAST = ("reassoc", "contract", "nsz")


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that vector loads do not straddle two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None)
    return builder.shuffle_vector(first, empty, zeros)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Lanes) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(start, context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` elements from `offset`. The width is a compile-time constant."""
    if not isinstance(width, types.IntegerLiteral) or array.layout != "C":
        return None
    lanes = Lanes(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(array, types.intp, width), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    if array.dtype != lanes.dtype or array.layout != "C":
        return None

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], lanes), align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic(prefer_literal=True)
def full(_: Any, value: Any, width: Any) -> Any:
    """`width` copies of a scalar."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = Lanes(types.unliteral(value), width.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _broadcast(context, builder, args[0], lanes.dtype, lanes)

    return lanes(lanes.dtype, width), generate


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        rest = _broadcast(context, builder, args[2], other, chosen)
        return builder.select(args[0], args[1], rest)

    return chosen(mask, chosen, other), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of a vector of floats."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        scalar = context.get_value_type(lanes.dtype)
        name = f"llvm.vector.reduce.fadd.v{lanes.width}f{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(scalar, [scalar, args[0].type])
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [scalar(0), args[0]], fastmath=_FAST)

    return lanes.dtype(lanes), generate


def _bit_statistic(compute: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def statistic(_: Any, mask: Any) -> Any:
        width = mask.width if isinstance(mask, Lanes) else mask.bitwidth

        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            result = compute(builder, builder.bitcast(args[0], ir.IntType(width)))
            return builder.zext(result, context.get_value_type(types.int64))

        return types.int64(mask), generate

    return statistic


# Of a mask's lanes, or of an integer's bits: how many are true, and which is the first.
count = _bit_statistic(lambda builder, bits: builder.ctpop(bits))
first_true = _bit_statistic(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """Widen unsigned integers, or reinterpret the bits of a type of the same size."""
    result = Lanes(dtype.instance_type, lanes.width)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cast = builder.zext if result.dtype.bitwidth > lanes.dtype.bitwidth else builder.bitcast
        return cast(args[0], context.get_value_type(result))

    return result(lanes, dtype), generate


@intrinsic
def as_floats(_: Any, lanes: Any) -> Any:
    """The values of unsigned integers, as float64."""
    result = Lanes(types.float64, lanes.width)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.uitofp(args[0], context.get_value_type(result))

    return result(lanes), generate


def _define(operation: Callable[..., Any], on_floats: str, on_integers: str) -> None:
    """Register an operator, named by its LLVM instruction or by the sign of a comparison."""
    compares = not on_integers.isidentifier()

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            lanes = left if isinstance(left, Lanes) else right
            if not isinstance(lanes, Lanes):
                return None
            return Lanes(types.boolean, lanes.width) if compares else lanes

        return typer

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.Number)
    @lower_builtin(operation, types.Number, Lanes)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, Lanes))
        pairs = zip(args, signature.args, strict=True)
        left, right = (_broadcast(context, builder, *pair, lanes) for pair in pairs)
        floats = isinstance(lanes.dtype, types.Float)
        if compares:
            compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
            return compare(on_integers, left, right)
        if floats:
            return getattr(builder, on_floats)(left, right, flags=("contract",))
        return getattr(builder, on_integers)(left, right)


_define(operator.add, "fadd", "add")
_define(operator.iadd, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "udiv")
_define(operator.lshift, "", "shl")
_define(operator.rshift, "", "lshr")
_define(operator.and_, "", "and_")
_define(operator.eq, "==", "==")
_define(operator.le, "<=", "<=")
