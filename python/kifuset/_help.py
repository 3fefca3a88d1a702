"""The help of the options that a function takes as `**flags`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from . import _native

Function = TypeVar("Function", bound=Callable[..., Any])
FLAGS = {name: (text, choices) for name, text, choices in _native.job_flags()}


def with_options(options: type) -> Callable[[Function], Function]:
    """Lists the keys of a `TypedDict` in a function's signature and docstring, for `help()`."""

    def describe(name: str) -> str:
        text, choices = FLAGS[name.removesuffix("_")]
        listed = f". Values: {', '.join(choices)}" if choices else ""
        return textwrap.fill(f"{name}: {text}{listed}", 92, subsequent_indent="    ")

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *positional, flags = signature.parameters.values()
        names = list(options.__annotations__)
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=None) for name in names]
        vars(function)["__signature__"] = signature.replace(parameters=[*positional, *added, flags])
        lines = [inspect.getdoc(function) or "", "", *map(describe, names)]
        function.__doc__ = "\n".join(lines)
        return function

    return decorate
