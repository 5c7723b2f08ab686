"""The one wrapper for Numba kernels."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

logger = logging.getLogger("riskglass")

# No fastmath: it lets freshly compiled and cached code round differently, so a first run would not repeat.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL, and keep the machine code for later processes."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**_OPTIONS)(function)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that only kernels call, and that is cached with them. Having no Python wrapper halves its compile."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**_OPTIONS, **options)(function)


def typed_kernel(*argument_types: Any) -> Callable[[Callable[..., Any]], Any]:
    """A kernel compiled for one signature only, so that users' strided or read-only arrays cost no second compile."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = kernel(function)

        @functools.cache
        def compiled() -> Any:
            with global_compiler_lock:
                if not dispatcher.signatures:
                    dispatcher.compile(argument_types)
                    dispatcher.disable_compile()
            return dispatcher

        return functools.wraps(function)(lambda *arguments: compiled()(*arguments))

    return decorate


class _CompileNotice(event.Listener):
    """Explains, once, why the first call on a new machine is slow."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("riskglass."):
            self.shown = True
            logger.warning("Compiling riskglass for this computer. This takes a few seconds, the first time only.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
