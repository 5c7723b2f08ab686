"""Eight float32 values that Numba kernels treat as one number, one for each bag.

A row falls in the same bin in every bag, so adding it to eight histograms is one vector add. LLVM maps the vector
to one AVX register, or to two on Arm and SSE. Arrays of lanes are float32, C-ordered, with 8 as their last axis.

Numba's cache does not see edits to this file: after one, delete `__pycache__` beside it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_intrinsic: Callable[[Any], Any] = intrinsic  # Numba types the result wrongly for static checkers

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def zero_lanes(*shape: int) -> np.ndarray:
    """An array of shape (*shape, 8) in which no vector straddles two cache lines."""
    size = math.prod(shape) * WIDTH
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.__array_interface__["data"][0] % 64 // 4
    return memory[skip : skip + size].reshape(*shape, WIDTH)


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == _LANES:
        return value
    single = context.cast(builder, value, value_type, types.float32)
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.sdiv(array.nitems, index.type(WIDTH)))
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [index])


def _holds_lanes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The lanes at `index`, which counts through all the leading axes and is checked only under NUMBA_BOUNDSCHECK."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES(array, index), generate) if _holds_lanes(array) else None


@_intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Set the lanes at `index`. A plain number fills them all."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, arguments[2], signature.args[2])
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, index, value), generate) if _holds_lanes(array) else None


@_intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), lambda context, builder, _, arguments: _as_vector(context, builder, arguments[0], number)


@_intrinsic
def root(typing: Any, lanes: Any) -> Any:
    """The square root in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(_VECTOR, [_VECTOR])
        sqrt = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(sqrt, arguments)

    return _LANES(_LANES), generate


def _define(function: Callable[..., Any], generate: Callable[[Any, Any, Any], Any]) -> None:
    """Make a two-argument function or operator work on lanes, and on lanes with a plain number."""

    @type_callable(function)
    def infer(typing: Any) -> Any:
        return lambda a, b: _LANES if _LANES in (a, b) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (_as_vector(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True))
        return generate(builder, a, b)

    for operands in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *operands)(lower)


def larger(a: Any, b: Any) -> Any:
    """The larger in each lane. Kernels only."""


def smaller(a: Any, b: Any) -> Any:
    """The smaller in each lane. Kernels only."""


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (_name, f"i{_name}"):
        _define(getattr(operator, _operator), getattr(ir.IRBuilder, "f" + _name.removeprefix("true")))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
