"""What the plots share."""

from __future__ import annotations

import io
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter

BLUE = "#2a6fbb"
ORANGE = "#e08a1e"
RED = "#d1232a"
GREY = "#d9dce1"


class Picture(Figure):
    """A figure that shows in a notebook without pyplot, whose global state a library should leave alone."""

    def __init__(self, width: float = 9, height: float = 4) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a layer's name may be in any script
            self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def label(text: object, most: int = 30) -> str:
    """The user's text as text, and short. Exported names differ at their ends."""
    name = "".join(letter if letter.isprintable() else "?" for letter in str(text))
    return (name if len(name) <= most else "…" + name[1 - most :]).replace("$", r"\$")


def scaled(unit: str, factor: float) -> FuncFormatter:
    """Ticks with the nearest prefix, for values that are `factor` of the unit."""
    prefixed = EngFormatter(unit)
    return FuncFormatter(lambda value, _: prefixed(value * factor))


def time_ticks() -> FuncFormatter:
    return scaled("s", 1e-9)


def energy_ticks() -> FuncFormatter:
    return scaled("J", 1e-12)


def tidy(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
