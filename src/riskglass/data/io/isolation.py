"""Running a compiled parser in a process of its own, where a damaged file can crash, hang or fill memory harmlessly."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from riskglass.errors import DataError, RiskglassError

LEAST_SECONDS = 20
_SLOWEST_BYTES_PER_SECOND = 100_000
_LEAST_MEMORY = 2_000_000_000  # bytes of address space, of which the libraries reserve much
_MEMORY_PER_BYTE = 200  # a compressed cell becomes a Python object

Result = TypeVar("Result")


def parse_apart(parser: Callable[..., Result], path: Path, *arguments: Any) -> Result:
    """Return `parser(path, *arguments)`. The time and memory that it may take grow with the file's size."""
    size = path.stat().st_size
    seconds = LEAST_SECONDS + size / _SLOWEST_BYTES_PER_SECOND
    memory = _LEAST_MEMORY + _MEMORY_PER_BYTE * size
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(memory)],
            input=pickle.dumps((parser, path, arguments)),
            capture_output=True,
            timeout=seconds,
            env=environment,
            check=True,
        )
    except subprocess.SubprocessError:
        raise damaged("it is damaged, or it unpacks to more than the limit on memory") from None
    result = pickle.loads(child.stdout)
    if isinstance(result, RiskglassError):
        raise result
    return result


def damaged(cause: object) -> DataError:
    cause = " ".join(str(cause).split())[:200].rstrip(".")
    return DataError(
        f"The file cannot be read: {cause}. Open it in the program that wrote it and save it again, or as CSV."
    )


def _limit_memory(memory: int) -> None:
    if sys.platform == "linux":
        import resource

        present = resource.getrlimit(resource.RLIMIT_AS)[0]
        memory = memory if present == resource.RLIM_INFINITY else min(memory, present)
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the patients


def _serve() -> None:
    _limit_memory(int(sys.argv[1]))
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # what a parser prints must not mix with the answer
        parser, path, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = parser(path, *arguments)
        except RiskglassError as error:
            result = error
        except Exception as error:  # the parsers raise errors of many types for a damaged file
            result = damaged(str(error) or type(error).__name__)
        pickle.dump(result, answer, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _serve()
