"""A short vector of floats as a numba type.

numba's auto-vectoriser cannot keep a scan's inputs and sums in registers, because it must assume
that the arrays overlap. With explicit vectors it can, and LLVM maps them to whatever the CPU has.

numba does not see that its cached kernels depend on this file: after an edit, delete __pycache__.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The LANES values of a C-contiguous array that start at the tuple `index`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return Lanes(array.dtype)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(array, index, lanes), generate


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """`scalar` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        first = builder.insert_element(empty, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, _integers(0))

    return Lanes(scalar)(scalar), generate


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, rounded once. In a sum of two products, LLVM might fuse either."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", left, arguments[0].type, arguments, fastmath=())

    return left(left, right, addend), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        operands = [vector.type.element(0), vector]
        return _call(builder, "vector.reduce.fadd", lanes, vector.type.element, operands)

    return lanes.dtype(lanes), generate


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """The exponential of values that are at most 0, as decays are."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if lanes.dtype == types.float32:
            return _exp_float32(builder, arguments[0])
        return _call(builder, "exp", lanes, arguments[0].type, arguments)

    return lanes(lanes), generate


def _exp_float32(builder: Any, power: Any) -> Any:
    """exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where a Taylor series reaches float32 accuracy."""

    def constant(value: float) -> Any:
        return ir.Constant(power.type, [value] * LANES)

    def multiply_add(left: Any, right: Any, addend: Any) -> Any:
        return builder.fadd(builder.fmul(left, right, flags=_FUSE), addend, flags=_FUSE)

    floor = constant(-87.0)  # exp(-87) is about the smallest normal float32
    power = builder.select(builder.fcmp_ordered("<", power, floor), floor, power)
    # Adding 1.5 * 2^23 rounds to an integer and leaves it, with the exponent's bias, in low bits.
    rounder = constant(1.5 * 2**23 + 127)
    rounded = multiply_add(power, constant(1 / math.log(2)), rounder)
    remainder = multiply_add(builder.fsub(rounded, rounder), constant(-math.log(2)), power)
    series = constant(1 / math.factorial(6))
    for order in range(5, -1, -1):
        series = multiply_add(series, remainder, constant(1 / math.factorial(order)))
    two_to_the_k = builder.shl(builder.bitcast(rounded, _integers(0).type), _integers(23))
    return builder.fmul(series, builder.bitcast(two_to_the_k, power.type))


_FUSE = ("contract",)  # lets a product and a sum become one fused multiply-add


def _define_operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) and left == right else None

    @lower_builtin(function, Lanes, Lanes)
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=_FUSE)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.mul, "fmul")


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _integers(value: int) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), LANES), [value] * LANES)


def _call(
    builder: Any, name: str, lanes: Lanes, returns: Any, operands: Any, fastmath: Any = ("reassoc",)
) -> Any:
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(returns, [operand.type for operand in operands]),
        f"llvm.{name}.v{LANES}f{lanes.dtype.bitwidth}",
    )
    return builder.call(function, operands, fastmath=fastmath)
