"""Remembers a function's results on its first argument, so that they are freed along with that.

`functools.cache` would keep every object alive, or tie it to itself in a cycle. The results here are
bitmaps of up to a million tests, and the command line runs without the cycle collector.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def memoized(function: F) -> F:
    slot = f"_memo_{function.__name__}"

    @wraps(function)
    def remembering(owner: Any, *arguments: Any) -> Any:
        results = owner.__dict__.get(slot)
        if results is None:
            results = owner.__dict__[slot] = {}
        result = results.get(arguments, results)
        if result is results:
            result = results[arguments] = function(owner, *arguments)
        return result

    return cast(F, remembering)
