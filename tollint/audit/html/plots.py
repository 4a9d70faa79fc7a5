"""The geometry of the report's plots. They are drawn as plain SVG, and so need no script."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from tollint.audit.lineage import Step
from tollint.audit.statistics import Baseline
from tollint.resolve.arithmetic import step
from tollint.rules.model import Override, Tolerance
from tollint.wording import number

_LEFT, _RIGHT, _TOP = 46, 390, 8
_ERROR_BOTTOM, _HISTORY_BOTTOM = 208, 118
_EXPONENTS = (-10, 10)
"""The range of `|ref|`, in powers of two."""
_MOST_DEFAULTS = 3
_MOST_TICKS = 6

Point = tuple[float, float]


class Tick(NamedTuple):
    """A label on an axis, and its coordinate."""

    at: float
    label: str


class Curve(NamedTuple):
    """One line of a plot: its CSS classes, its label in the legend, and its SVG path."""

    style: str
    label: str
    path: str


class Plot(NamedTuple):
    """All that a template needs to draw one plot."""

    bottom: int
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    curves: Sequence[Curve]
    left: int = _LEFT
    right: int = _RIGHT
    top: int = _TOP


class _LogAxis:
    """A logarithmic y axis that spans whole decades. A zero gets a line of its own below them."""

    def __init__(self, values: Iterable[float], bottom: int) -> None:
        distinct = set(values)
        powers = [math.log10(value) for value in distinct if value] or [0]
        self.low = math.floor(min(powers) - 0.05)
        self.high = math.ceil(max(powers) + 0.05)
        self.bottom = bottom
        self.has_zero = 0 in distinct

    def at(self, value: float) -> float:
        """Return the y coordinate of a value."""
        return self._at_power(math.log10(value)) if value else self.bottom

    def _at_power(self, power: float) -> float:
        floor = self.bottom - 20 if self.has_zero else self.bottom
        return round(floor + (_TOP - floor) * (power - self.low) / (self.high - self.low), 1)

    @property
    def ticks(self) -> list[Tick]:
        powers = range(self.high, self.low - 1, -math.ceil((self.high - self.low) / _MOST_TICKS))
        zero = [Tick(self.bottom, "0")] if self.has_zero else []
        return [*(Tick(self._at_power(power), _decade(power)) for power in powers), *zero]


def error_plot(tolerance: Tolerance, baselines: Sequence[Baseline]) -> Plot:
    """Plot the allowed error against `|ref|`, beside the defaults and each dtype's rounding step."""
    low, high = _EXPONENTS
    sizes = [2.0**exponent for exponent in range(low, high + 1)]

    def allowed(value: Tolerance) -> list[Point]:
        atol, rtol = value.narrowed
        return [(size, atol + rtol * size) for size in sizes]

    def x(size: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (math.log2(size) - low) / (high - low), 1)

    lines = [("rule", f"this rule: {tolerance}", allowed(tolerance))]
    defaults = list(dict.fromkeys(baseline.default for baseline in baselines if baseline.default))
    for index, default in enumerate(defaults[:_MOST_DEFAULTS]):
        own = [baseline for baseline in baselines if baseline.default == default]
        label = f"{_default_name(own)}: {default}"
        lines.append((f"default default-{index}", label, allowed(default)))
    for dtype in dict.fromkeys(baseline.dtype for baseline in baselines if baseline.dtype):
        stairs = [(edge, step(dtype, size)) for size in sizes[:-1] for edge in (size, 2 * size)]
        lines.append((f"step step-{dtype}", f"one rounding step of {dtype}", stairs))
    axis = _LogAxis((error for *_, points in lines for _, error in points), _ERROR_BOTTOM)
    curves = []
    for style, label, points in lines:
        path = _path((x(size), axis.at(error)) for size, error in points)
        curves.append(Curve(style, label, path))
    x_ticks = [Tick(x(10.0**power), _decade(power)) for power in range(-3, 4)]
    return Plot(_ERROR_BOTTOM, x_ticks, axis.ticks, curves)


def _default_name(baselines: Sequence[Baseline]) -> str:
    """Name the default that some baselines share, such as `inferred default for half`."""
    noun = "inferred default" if all(baseline.is_inferred for baseline in baselines) else "default"
    dtypes = ", ".join(dict.fromkeys(baseline.dtype for baseline in baselines if baseline.dtype))
    return f"{noun} for {dtypes}" if dtypes else noun


def history_plot(steps: Sequence[Step], now: datetime) -> Plot:
    """Plot an override's atol and rtol, from its first commit until now."""
    tolerances = [rule.tolerance for _, rule in steps if isinstance(rule, Override)]
    # A rebase can leave a commit with an earlier date than its parent's.
    *dates, end = accumulate([*(commit.date if commit else now for commit, _ in steps), now], max)
    span = (end - dates[0]).total_seconds()
    room = _RIGHT - _LEFT - 16  # so that today's values show, however new
    starts = []
    for index, date in enumerate(dates):
        share = (date - dates[0]).total_seconds() / span if span else index / len(dates)
        starts.append(round(_LEFT + room * share, 1))
    axis = _LogAxis((value for tolerance in tolerances for value in tolerance.narrowed), _HISTORY_BOTTOM)
    curves = []
    for key in Tolerance._fields:
        values = [getattr(tolerance, key) for tolerance in tolerances]
        heights = [axis.at(getattr(tolerance.narrowed, key)) for tolerance in tolerances]
        stairs = zip(starts, [*starts[1:], _RIGHT], heights, strict=True)
        path = _path((x, y) for start, stop, y in stairs for x in (start, stop))
        ends = dict.fromkeys(map(number, (values[0], values[-1])))
        curves.append(Curve(key, f"{key} {' to '.join(ends)}", path))
    ticks = [Tick(_LEFT, str(dates[0].date())), Tick(_RIGHT, str(end.date()))]
    return Plot(_HISTORY_BOTTOM, ticks, axis.ticks, curves)


def _decade(power: int) -> str:
    """Write a power of ten as a tick's label."""
    return number(10.0**power) if -3 <= power <= 3 else f"1e{power}"


def _path(points: Iterable[Point]) -> str:
    """Return the SVG path that joins some points."""
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in points)
