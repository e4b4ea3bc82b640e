"""Tells a function that asserts from one whose `return` was forgotten. Both give None."""

import dis
import inspect
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# Also the helpers of unittest, mock, NumPy and pandas.
_ASSERTING = re.compile(r"AssertionError$|assert[_A-Z]")


def asserts(function: Callable[..., Any]) -> bool:
    """Whether the function asserts, itself or through the user's own helpers.

    A helper that returns a value does not count, since that value may be the result that was not passed on.
    """
    pending, seen = list(_bodies(function)), set()
    while pending:
        body = pending.pop()
        seen.add(body)
        if _has_assertion(body.__code__):
            return True
        helpers = (each for value in _named_by(body, function) for each in _bodies(value) if each not in seen)
        pending += (each for each in helpers if _is_own(each) and not _returns_value(each.__code__))
    return False


def _bodies(value: Any) -> Iterator[FunctionType]:
    while type(value) in (partial, MethodType, staticmethod, classmethod):
        value = value.func if type(value) is partial else value.__func__
    if type(value) is not FunctionType:
        value = inspect.getattr_static(type(value), "__call__", None)
    if type(value) is FunctionType and type(body := inspect.unwrap(value)) is FunctionType:
        yield body


def _named_by(body: FunctionType, hook: Any) -> Iterator[Any]:
    """What the names in a function may stand for. A method is looked for in the hook's and the module's classes."""
    names = {name for code in _nested(body.__code__) for name in code.co_names}
    values = [body.__globals__[name] for name in names & body.__globals__.keys()]
    values += [sys.modules[name] for name in names if name in sys.modules]
    for cell in body.__closure__ or ():
        with suppress(ValueError):
            values.append(cell.cell_contents)
    classes = [value for value in list(body.__globals__.values()) if issubclass(type(value), type)]
    yield from values
    for owner in (*values, *classes, getattr(hook, "__self__", hook)):
        if type(owner) is not ModuleType or _is_own_file(vars(owner).get("__file__")):
            yield from (inspect.getattr_static(owner, name, None) for name in names - {"__init__"})


def _is_own(body: FunctionType) -> bool:
    """A library's assertions are about the library."""
    return _is_own_file(body.__code__.co_filename) and str(body.__module__).partition(".")[0] != "jurat"


@lru_cache(maxsize=1024)
def _is_own_file(path: str | None) -> bool:
    libraries = ("<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    return path is not None and not path.startswith(libraries)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(maxsize=1024)
def _has_assertion(code: CodeType) -> bool:
    return any(
        step.opname == "LOAD_ASSERTION_ERROR"
        or step.argval is AssertionError
        or _ASSERTING.match(str(step.argval) if step.opcode in dis.hasname else "")
        for each in _nested(code)
        if each is code or not _returns_value(each)
        for step in dis.get_instructions(each)
    )


@lru_cache(maxsize=1024)
def _returns_value(code: CodeType) -> bool:
    return any(
        (step.opname == "RETURN_CONST" and step.argval is not None)
        or (step.opname == "RETURN_VALUE" and (before.opname, before.argval) != ("LOAD_CONST", None))
        for before, step in pairwise(dis.get_instructions(code))
    )
