"""A result as HTML: a summary for notebooks, and one page that needs no other file."""

from __future__ import annotations

import base64
import json
from html import escape
from typing import TYPE_CHECKING

from .result import Result

if TYPE_CHECKING:
    from ._drawing import Picture

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1000px; margin: 2em auto;
       padding: 0 1em; }
h1 { font-size: 1.4em; overflow-wrap: anywhere; }
img { display: block; max-width: 100%; margin: 2em 0; }
pre { font-size: 12.5px; overflow: auto; max-height: 40em; background: #f5f6f8; padding: 0.8em; }
summary { cursor: pointer; font-weight: 600; margin: 0.6em 0; }
"""
CELL = "text-align: left; vertical-align: top; padding: 1px 1.2em 1px 0; overflow-wrap: anywhere"


def summary(result: Result) -> str:
    """The command's report, whose lines are a heading, or a name and a value."""
    rows = []
    for line in filter(None, repr(result).splitlines()):
        if line.startswith("  "):
            name, _, value = line.strip().partition("  ")
            name_cell = f'<td style="{CELL}; white-space: nowrap; opacity: 0.7">{escape(name)}</td>'
            rows.append(f'<tr>{name_cell}<td style="{CELL}">{escape(value.strip())}</td></tr>')
        else:
            rows.append(f'<tr><th colspan="2" style="{CELL}; padding-top: 0.8em">{escape(line)}</th></tr>')
    # The classes keep a notebook's MathJax from reading dollar signs in the user's names.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def pictures(result: Result) -> dict[str, Picture]:
    """Each picture that the result has the data for."""
    from . import plot  # Matplotlib is slow to import, and a summary does not need it

    drawn = {"Mapping on the floor plan": plot.floor_plan(result)}
    if "makespan_ns" in result.data:
        drawn |= {"Time by core": plot.utilisation(result), "Energy": plot.energy(result)}
        if any(min(link["from"], link["to"]) >= 0 for link in result.links):
            drawn["Link load"] = plot.floor_plan(result, "links")
        if result.timeline:
            drawn["Pipeline timeline"] = plot.timeline(result)
        if len(result.generation_ends_ns) > 1:
            drawn["The interval and its bounds"] = plot.convergence(result)
    return drawn


def document(result: Result) -> str:
    title = escape(f"{result.data.get('model', result.source)} on {result.chip['name']}")
    parts = [f"<h1>{title}</h1>", summary(result), *(f"<p>Note: {escape(note)}</p>" for note in result.notes)]
    for name, picture in pictures(result).items():
        parts.append(
            f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(picture._repr_png_()).decode()}">'
        )
    texts = {}
    if "explanation" in result.data:
        texts["Mapping and candidates"] = result.explain()
    if "makespan_ns" in result.data:
        texts["Each core and layer"] = result.details()
    origin = ("version", "seed", "source", "model_hash", "compile", "chip")
    texts["What reproduces this"] = json.dumps(
        {key: result.data[key] for key in origin if key in result.data}, indent=2
    )
    parts += [
        f"<details><summary>{name}</summary><pre>{escape(text.strip())}</pre></details>" for name, text in texts.items()
    ]
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    body = "\n".join(parts)
    return f'<!doctype html>\n<html lang="en"><head>{head}<style>{STYLE}</style></head><body>\n{body}\n</body></html>\n'
