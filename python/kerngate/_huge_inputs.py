"""PyTorch takes a quarter of a minute to draw 2^31 numbers on the host, so a problem that wants
that many gets the card as its default device."""

import contextlib
import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from ._arrays import HOST
from ._fresh import replaced
from ._native import harness

MOST_ON_HOST = 1 << 28
DRAWS = ("rand", "randn", "randint")


class TooMany(BaseException):
    """No Exception, which the problem might catch."""


def draw_few(draw: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    size = options.get("size", arguments[-1] if arguments else ())
    size = size if isinstance(size, list | tuple) else arguments
    is_plain = all(isinstance(each, int) for each in size)
    if is_plain and "device" not in options and math.prod(size) > MOST_ON_HOST:
        raise TooMany
    return draw(*arguments, **options)


def make_inputs(make: Callable[[], Any]) -> Any:
    torch, card = sys.modules.get("torch"), harness.card()
    if torch is None or card == HOST or not torch.version.cuda:
        return make()
    with contextlib.suppress(TooMany), contextlib.ExitStack() as undo:
        for name in DRAWS:
            draw = functools.partial(draw_few, getattr(torch, name))
            undo.enter_context(replaced(torch, name, draw))
        return make()
    with contextlib.suppress(Exception), torch.device("cuda", card):
        return make()
    return make()  # it needs the host, as for NumPy or a generator of its own
