"""A matrix of payoffs as one SVG. Each cell has its signed number, so colour only helps."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias
from xml.etree import ElementTree

from rich.cells import cell_len, set_cell_size

FORMAT = 1
Cell: TypeAlias = tuple[float, tuple[float, float] | None]  # a value and its interval

_WIDTH, _HEIGHT, _MARGIN, _LINE = 124, 52, 16, 20
_LETTER = 8  # at most, at the size of a label
_LONGEST = 28  # letters in a label
# Blue and orange are told apart by most who are colour-blind, and black reads on both.
_AHEAD, _BEHIND = (103, 169, 220), (241, 150, 70)


def _shade(share: float) -> str:
    full = _AHEAD if share > 0 else _BEHIND
    return "#" + "".join(f"{round(255 + (channel - 255) * abs(share)):02x}" for channel in full)


def _short(name: str, letters: int) -> str:
    return name if cell_len(name) <= letters else set_cell_size(name, letters - 1) + "…"


def _add(parent: ElementTree.Element, tag: str, text: str = "", **style: object) -> None:
    attributes = {key.replace("_", "-"): str(value) for key, value in style.items()}
    ElementTree.SubElement(parent, tag, attributes).text = text


def _draw_cell(group: ElementTree.Element, x: int, y: int, cell: Cell, largest: float) -> None:
    value, interval = cell
    fill, middle = _shade(value / largest), {"x": x + _WIDTH // 2, "text_anchor": "middle"}
    _add(group, "rect", x=x, y=y, width=_WIDTH, height=_HEIGHT, fill=fill, stroke="#888")
    weight = "bold" if interval and not interval[0] <= 0 <= interval[1] else "normal"
    _add(group, "text", f"{value:+z.3f}", y=y + 24, font_size=15, font_weight=weight, **middle)
    if interval:
        bounds = f"{interval[0]:+z.3f} to {interval[1]:+z.3f}"
        _add(group, "text", bounds, y=y + 41, font_size=10, **middle)


def heat_map(
    title: str, notes: Sequence[str], names: Sequence[str], cells: Mapping[tuple[str, str], Cell]
) -> bytes:
    """`cells` is by the names of row and column. Both are numbered, as long names are cut."""
    labels = [f"{number} {name}" for number, name in enumerate(names, 1)]
    left = 2 * _MARGIN + _LETTER * min(max(map(cell_len, labels)), _LONGEST)
    top = _MARGIN + _LINE * (len(notes) + 3)
    heading = max(9 * cell_len(title), *(_LETTER * cell_len(note) for note in notes))
    width = _MARGIN + max(left + _WIDTH * len(names), _MARGIN + heading)
    height = top + _HEIGHT * len(names) + _MARGIN
    svg = ElementTree.Element(
        "svg",
        {"xmlns": "http://www.w3.org/2000/svg", "data-format": str(FORMAT)}
        | {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
        | {"font-family": "DejaVu Sans Mono, Menlo, Consolas, monospace", "font-size": "13"},
    )
    _add(svg, "title", title)
    _add(svg, "rect", width=width, height=height, fill="white")
    _add(svg, "text", title, x=_MARGIN, y=_MARGIN + 14, font_size=14, font_weight="bold")
    for line, note in enumerate(notes, 1):
        _add(svg, "text", note, x=_MARGIN, y=_MARGIN + 14 + _LINE * line, fill="#444")
    for k, label in enumerate(labels):
        _add(svg, "text", _short(label, _LONGEST), x=_MARGIN, y=top + _HEIGHT * k + 30)
        middle, above = left + _WIDTH * k + _WIDTH // 2, _short(label, _WIDTH // _LETTER - 1)
        _add(svg, "text", above, x=middle, y=top - 10, text_anchor="middle")
    largest = max(abs(value) for value, _ in cells.values()) or 1.0
    for (row, column), cell in cells.items():
        group = ElementTree.SubElement(svg, "g")
        _add(group, "title", f"{row} against {column}")
        x, y = left + _WIDTH * names.index(column), top + _HEIGHT * names.index(row)
        _draw_cell(group, x, y, cell, largest)
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, "utf-8", xml_declaration=True)
