"""Pictures of results and sweeps. Each function returns a Matplotlib figure."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from . import _core, sweeps
from ._drawing import BLUE, GREY, ORANGE, RED, Picture, energy_ticks, label, tidy, time_ticks
from .result import Result

MOST_LAYERS = 16
MOST_TICKS = 32
STALL_COLOURS = ["#8c564b", ORANGE, "#2ca02c", "#9467bd", "#17becf", "#e377c2", "#bcbd22", "#7f7f7f"]


def _boxes(left: Any, top: Any, right: Any, bottom: Any, **style: Any) -> PolyCollection:
    corners: Any = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return PolyCollection(corners.transpose(2, 0, 1), **style)


def _shades(count: int) -> ListedColormap:
    """Colours in an order, of which neighbours still differ."""
    shades = mpl.colormaps["viridis"](np.linspace(0.1, 0.9, count))[:, :3]
    shades[1::2] **= 0.6
    return ListedColormap(shades)


def _require_simulation(result: Result) -> None:
    if "makespan_ns" not in result.data:
        raise _core.InputError("only a simulation has this picture; simulate or run the program")


def _critical(result: Result) -> dict[int, float]:
    """Each core's share of what sets the lower bound."""
    return {row["core"]: row["share"] for row in result.data.get("bottleneck", {}).get("cores", [])}


def _active(result: Result) -> list[dict[str, Any]]:
    """In the order of their main layers, which is that of the pipeline."""
    cores = [core for core in result.cores if core["program_length"]] or result.cores
    return sorted(cores, key=lambda core: core["main_layer"] or 0)


def _layer_of(result: Result, core: dict[str, Any], most: int = 22) -> str:
    return "" if core["main_layer"] is None else label(result.layers[core["main_layer"]]["name"], most)


def _name_cores(axis: Axis, result: Result, **style: Any) -> None:
    """For an axis with one place for each active core: every core while they are few, and else their layers."""
    cores = _active(result)
    gap = len(cores) / MOST_TICKS
    by_layer = gap > 1 and "layers" in result.data
    ticks: dict[int, str] = {}
    for place, core in enumerate(cores):
        starts = not by_layer or place == 0 or core["main_layer"] != cores[place - 1]["main_layer"]
        if starts and place >= max(ticks, default=-gap) + gap:
            layer = _layer_of(result, core)
            ticks[place] = layer if by_layer else f"{core['id']} ({layer})".removesuffix(" ()")
    axis.set_ticks(list(ticks), list(ticks.values()), fontsize=8, **style)
    axis.set_label_text(f"{len(cores)} cores, by main layer" if by_layer else "core")


def _draw_links(figure: Picture, axes: Axes, result: Result, places: Any) -> None:
    links = [link for link in result.data.get("links", []) if link["from"] >= 0 and link["to"] >= 0]
    if not links:
        raise _core.InputError("this run loads no link between cores; simulate a chip with contended links")
    loads = np.array([link["busy_ns"] for link in links]) / (result.makespan_ns or 1)
    order = np.argsort(loads)  # the busier direction lies on top
    segments = [places[[links[index]["from"], links[index]["to"]]] for index in order]
    widths = (0.5 + loads[order] / (loads.max() or 1)) * min(6, 70 / (places.max() + 1))
    lines = LineCollection(segments, array=loads[order], cmap="plasma_r", norm=Normalize(0), linewidths=widths)
    axes.add_collection(lines)
    figure.colorbar(lines, format=PercentFormatter(1), label="share of the time that a link is busy", shrink=0.8)


def floor_plan(result: Result, show: str = "layers") -> Picture:
    """The chip, coloured by the main layer of each core ("layers"), its "crossbars", or the load on the "links"."""
    _core.require_known("view", show, ["layers", "crossbars", "links"])
    places = np.array([result.floor_plan["x"], result.floor_plan["y"]]).T
    width, height = places.max(axis=0) + 1
    cell = min(6.5 / width, 6.5 / height, 1.5)
    figure = Picture(max(cell * width + 2.5, 5), max(cell * height, 2.5) + 0.7)
    axes = figure.add_subplot(xlim=(-0.6, width - 0.4), ylim=(height - 0.4, -0.6), aspect="equal")
    axes.set_axis_off()

    def squares(ids: Sequence[int], **style: Any) -> PolyCollection:
        x, y = places[list(ids)].T
        boxes = _boxes(x - 0.44, y - 0.44, x + 0.44, y + 0.44, **style)
        axes.add_collection(boxes)
        return boxes

    squares(range(len(places)), facecolors="#eef0f3" if show == "links" else GREY)
    cores = _active(result)
    ids = [core["id"] for core in cores]
    if show == "links":
        _draw_links(figure, axes, result, places)
    elif show == "layers" and "layers" in result.data:
        layers, ranks = np.unique([core["main_layer"] or 0 for core in cores], return_inverse=True)
        norm = BoundaryNorm(np.arange(len(layers) + 1) - 0.5, len(layers))
        boxes = squares(ids, array=ranks, cmap=_shades(len(layers)), norm=norm)
        bar = figure.colorbar(boxes, shrink=0.95)
        ticks = np.unique(
            np.linspace(0, len(layers) - 1, min(len(layers), MOST_TICKS if cell * height > 5 else 12))
            .round()
            .astype(int)
        )
        bar.set_ticks(ticks.tolist(), labels=[label(result.layers[layers[tick]]["name"]) for tick in ticks], fontsize=8)
        bar.minorticks_off()
        bar.ax.invert_yaxis()
    else:
        most = result.chip["core"]["matrix"]["crossbars"]
        boxes = squares(ids, array=[core["crossbars"] for core in cores], cmap="viridis", norm=Normalize(0, most))
        figure.colorbar(boxes, label="crossbars in use", shrink=0.8)
    legend = [Patch(facecolor=GREY, label="unused core")] if len(ids) < len(places) and show != "links" else []
    if (critical := _critical(result)) and show != "links":
        squares(list(critical), facecolors="none", edgecolors=RED, linewidths=float(np.clip(30 / width, 0.8, 3)))
        legend.append(Patch(facecolor="none", edgecolor=RED, linewidth=2, label="in the bottleneck"))
    if max(width, height) <= 14:
        plate = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        for core, (x, y) in enumerate(places):
            axes.text(x, y, str(core), ha="center", va="center", fontsize=7 if width > 8 else 11, bbox=plate)
    if legend:
        figure.legend(handles=legend, loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle("Link load" if show == "links" else "Mapping on the floor plan", x=0.02, ha="left")
    return figure


def utilisation(result: Result) -> Picture:
    """Where each core's time goes, and how busy its units are."""
    _require_simulation(result)
    cores = _active(result)
    figure = Picture(9, 6)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    stalls = {name: [core["stall_ns"][name] for core in cores] for name in cores[0]["stall_ns"]}
    parts = [("busy", [core["busy_ns"] for core in cores], BLUE)]
    parts += [
        (f"stall: {name}", times, colour) for (name, times), colour in zip(stalls.items(), STALL_COLOURS, strict=False)
    ]
    parts += [("idle", [core["idle_ns"] for core in cores], GREY)]
    edges = np.arange(len(cores) + 1) - 0.5
    makespan = result.makespan_ns or 1
    base = np.zeros(len(cores))
    for name, times, colour in parts:
        shares = np.array(times) / makespan
        if shares.max() > 0.002 or name == "busy":
            top.stairs(base + shares, edges, baseline=base, fill=True, color=colour, label=name.replace("_", " "))
        base = base + shares
    if len(cores) <= 64:
        top.vlines(edges, 0, 1, color="white", linewidth=1)
    busy = {unit: [core["units"][unit]["busy_ns"] for core in cores] for unit in ("matrix", "vector")}
    for name, times in {**busy, "local port": [core["local_port_busy_ns"] for core in cores]}.items():
        bottom.stairs(
            np.array(times) / makespan, edges, baseline=None, label=name, linewidth=1.5 if len(cores) < 200 else 0.7
        )
    for axes, title in ((top, "Time by core"), (bottom, "Busy share of each unit")):
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=axes is top)
        tidy(axes, title)
    _name_cores(bottom.xaxis, result, rotation=90 if "layers" in result.data and len(cores) > 6 else 0)
    return figure


def _stacked_bars(axes: Axes, table: pd.DataFrame, colours: Sequence[Any], title: str) -> None:
    left = np.zeros(len(table))
    for (name, column), colour in zip(table.items(), colours, strict=True):
        if column.sum() > 0.001 * table.to_numpy().sum():
            axes.barh(range(len(table)), column, left=left, color=colour, label=str(name).replace("_", " "))
        left = left + column.to_numpy()
    axes.set_yticks(range(len(table)), [label(name) for name in table.index], fontsize=9)
    axes.set(ylim=(max(len(table), 1) - 0.4, -0.6), xlim=(0, 1.05 * left.max(initial=0) or 1))
    axes.xaxis.set(major_formatter=energy_ticks(), major_locator=MaxNLocator(5))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    tidy(axes, title)


def energy(result: Result) -> Picture:
    """The energy of one inference by component, and by layer for a compiled program."""
    _require_simulation(result)
    inferences = max(result.generations, 1) * result.batch
    components = pd.DataFrame({"dynamic": result.dynamic_energy_pj, "static": result.static_energy_pj}) / inferences
    if "energy_per_inference_pj" in result.data and (static := components["static"].sum()):
        # In the steady state static power is drawn for an interval, not for the filling of the pipeline too.
        components["static"] *= (result.energy_per_inference_pj - components["dynamic"].sum()) / static
    totals = components.sum(axis=1)
    components = components.loc[totals[totals > 0].sort_values(ascending=False).index]
    components.index = components.index.str.replace("_", " ")
    rows = result.data.get("layers", [])
    layers = pd.DataFrame([row["dynamic_energy_pj"] for row in rows], [row["name"] for row in rows]) / inferences
    layers = layers.iloc[np.argsort(-layers.sum(axis=1).to_numpy())[:MOST_LAYERS]]
    layers = layers[layers.sum(axis=1).to_numpy() > 0]

    heights = [1 + 0.25 * len(components)] + ([1 + 0.25 * max(len(layers), 7)] if len(layers) else [])
    figure = Picture(9, sum(heights))
    axes = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _stacked_bars(axes[0], components, [BLUE, ORANGE], "Energy of one inference, by component")
    if len(layers):
        title = "Dynamic energy by layer" + (f", the {MOST_LAYERS} largest" if len(layers) == MOST_LAYERS else "")
        _stacked_bars(axes[1], layers, [mpl.colormaps["Paired"](index) for index in range(layers.shape[1])], title)
    return figure


def timeline(result: Result) -> Picture:
    """The first generations passing through the cores, beside each core's share of the critical cycle."""
    _require_simulation(result)
    ids = pd.Index([core["id"] for core in _active(result)])
    spans = pd.DataFrame(result.timeline, columns=["core", "generation", "start_ns", "end_ns"])
    spans = spans[spans["core"].isin(ids)]
    critical = _critical(result)
    figure = Picture(9, float(np.clip(2 + 0.3 * len(ids), 3, 6.5)))
    axes, *side = figure.subplots(
        1, 1 + bool(critical), sharey=True, squeeze=False, width_ratios=[6, 1][: 1 + bool(critical)]
    )[0]
    half = 0.4 if len(ids) <= 64 else 0.5
    rows = ids.get_indexer(pd.Index(spans["core"]))
    count = int(spans["generation"].to_numpy().max(initial=0)) + 1
    style = {"cmap": _shades(count), "norm": Normalize(-0.5, count - 0.5), "antialiaseds": False}
    colours = _boxes(spans["start_ns"], rows - half, spans["end_ns"], rows + half, array=spans["generation"], **style)
    axes.add_collection(colours)
    axes.set(xlim=(0, spans["end_ns"].to_numpy().max(initial=1)), ylim=(len(ids) - 0.5, -0.5))
    axes.xaxis.set(major_formatter=time_ticks(), major_locator=MaxNLocator(6))
    _name_cores(axes.yaxis, result)
    figure.colorbar(
        colours, ax=axes, label="generation", location="bottom", ticks=MaxNLocator(integer=True), shrink=0.5, aspect=35
    )
    tidy(axes, "Pipeline timeline")
    if critical:
        places = ids.get_indexer(pd.Index(list(critical)))
        side[0].hlines(places, 0, list(critical.values()), color=RED, linewidth=float(np.clip(120 / len(ids), 1.5, 14)))
        marks = {"transform": axes.get_yaxis_transform(), "clip_on": False, "markersize": 6 if len(ids) <= 64 else 2}
        axes.plot(np.ones(len(places)), places, "<", color=RED, **marks)
        side[0].set_xlim(0)
        side[0].xaxis.set(major_formatter=PercentFormatter(1, 0), major_locator=MaxNLocator(2, steps=[1, 2, 5]))
        tidy(side[0], "Bottleneck" if result.bottleneck["saturated"] else "Critical cycle")
    return figure


def convergence(result: Result) -> Picture:
    """The time between the ends of generations, settling between the proved bounds."""
    _require_simulation(result)
    ends = np.array(result.generation_ends_ns)
    steps, generations = np.diff(ends, prepend=0), np.arange(1, len(ends) + 1)
    figure = Picture(9, 3.6)
    axes = figure.add_subplot(xlabel="generation", ylabel="interval")
    axes.plot(
        generations,
        steps,
        ".-",
        color=BLUE,
        linewidth=0.8,
        markersize=9 if len(ends) < 50 else 3,
        label="since the generation before",
        zorder=3,
    )
    marks = [*steps]
    lower, upper = result.bounds if "bounds" in result.data else (None, None)
    if lower is not None and upper is not None:
        axes.axhspan(lower, upper, color="#2ca02c", alpha=0.12)
    lines = [
        ("proved upper bound", upper, RED, "--"),
        ("measured interval", result.data.get("interval_ns"), ORANGE, "-"),
    ]
    for name, value, colour, style in [*lines, ("proved lower bound", lower, "#2ca02c", ":")]:
        if value is not None:
            axes.axhline(value, color=colour, linestyle=style, label=name, linewidth=2)
            marks.append(value)
    low, high = min(marks, default=0), max(marks, default=1)
    if 0 < 10 * low < high:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        margin = max(0.15 * (high - low), 0.05 * high, 1)
        axes.set_ylim(max(low - margin, 0), high + margin)
    axes.yaxis.set_major_formatter(time_ticks())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    tidy(axes, "The interval and its bounds")
    return figure


def pareto(table: pd.DataFrame, x: str, y: str, *, colour: str | None = None, maximize: Sequence[str] = ()) -> Picture:
    """A sweep's points over two columns, with each workload's front. Less is better, except in `maximize`."""
    high = [column for column in (x, y) if column in ([maximize] if isinstance(maximize, str) else maximize)]
    front = sweeps.pareto(table, [column for column in (x, y) if column not in high], high).sort_values(x)
    table = table.dropna(subset=[x, y])
    figure = Picture(9, 5)
    axes = figure.add_subplot()
    groups = list(table.groupby(colour, dropna=False)) if colour else [(None, table)]
    if colour and len(groups) > 10 and pd.api.types.is_numeric_dtype(table[colour]):
        figure.colorbar(axes.scatter(table[x], table[y], c=table[colour], s=22), label=label(colour, 60))
    else:
        for value, group in groups:
            axes.scatter(group[x], group[y], s=22, label=f"{label(colour, 40)} = {label(value)}" if colour else "point")
    style: dict[str, Any] = {"where": "pre" if x in high else "post", "fillstyle": "none", "markersize": 9}
    fronts = front.groupby(np.array(sweeps.workloads(front, [x, y])))
    for (name, members), marker in zip(fronts, itertools.cycle("osD^vPX"), strict=False):
        title = f"Pareto front, {label(name, 50)}" if name else "Pareto front"
        axes.step(members[x], members[y], f"{marker}-", color=RED, linewidth=1, label=title, **style)
    for column, axis, set_scale in ((x, axes.xaxis, axes.set_xscale), (y, axes.yaxis, axes.set_yscale)):
        if table[column].min() > 0 and table[column].max() > 30 * table[column].min():
            set_scale("log")
            axis.set_minor_formatter(NullFormatter())
        if ticks := {"_ns": time_ticks, "_pj": energy_ticks}.get(column[-3:]):
            axis.set_major_formatter(ticks())
        axis.set_label_text(label(column[:-3] if ticks else column, 60).replace("_", " "))
    axes.grid(alpha=0.25)
    axes.legend(frameon=True, fontsize=9)
    tidy(axes, f"{len(front)} of {len(table)} points on the front")
    return figure
