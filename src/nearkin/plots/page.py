"""Pictures as files, and the report: one page that needs nothing else and runs nothing."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from nearkin.plots.style import SIZE

Drawing = Callable[[Any], Any]  # draws on the axes
_LONGEST_CELL = 300
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # Equal calls give equal files.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff }
body { max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { font-size: 1.15em; margin: 2em 0 .4em }
p, pre { margin: .25em 0; white-space: pre-wrap; overflow-wrap: anywhere }
img { max-width: 100%; width: 750px; display: block; margin: 1.5em 0 }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: left; vertical-align: top; white-space: nowrap }
th { border-bottom: 2px solid #222 }
td.long { white-space: normal; min-width: 24em; overflow-wrap: anywhere }
tbody { border-bottom: 1px solid #ccc } .lead { background: #eaf2fa; font-weight: 600 }
"""


class Listing(NamedTuple):
    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[Any]]]  # of rows; the first of several is set off from the others
    note: str = ""


def rendered(drawings: Sequence[Drawing], extension: str) -> bytes:
    """The drawings, one below the other, as a file."""
    with rc_context({"svg.hashsalt": "nearkin", "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((SIZE[0], SIZE[1] * len(drawings)), layout="constrained")
        for at, draw in enumerate(drawings):
            draw(figure.add_subplot(len(drawings), 1, at + 1))
        style: dict[str, Any] = {"metadata": _UNDATED[extension]} if extension in _UNDATED else {}
        figure.savefig(file := io.BytesIO(), format=extension, dpi=140, **style)
    return file.getvalue()


def page(title: str, lines: Iterable[str], drawings: Sequence[Drawing], listings: Iterable[Listing]) -> bytes:
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body><h1>{escape(title)}</h1>",
        *(f"<{tag}>{escape(line)}</{tag}>" for line in lines for tag in ["pre" if line[:1] == " " else "p"]),
        *map(_image, drawings),
        *(_table(listing) for listing in listings if listing.groups),
        "</body></html>\n",
    ]
    return "\n".join(parts).encode(errors="replace")


def _image(draw: Drawing) -> str:
    titles: list[str] = []
    picture = base64.b64encode(rendered([lambda ax: titles.append(draw(ax).get_title("left"))], "png")).decode()
    return f'<img alt="{escape(titles[0])}" src="data:image/png;base64,{picture}">'


def _cell(value: Any) -> str:
    text = "" if value is None else str(value)
    shown = escape(text[:_LONGEST_CELL]) + "…" * (len(text) > _LONGEST_CELL)
    return f'<td class="long">{shown}</td>' if len(text) > 40 else f"<td>{shown}</td>"


def _table(listing: Listing) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in listing.header)
    parts = [f'<h2>{escape(listing.title)}</h2><p>{escape(listing.note)}</p><div class="scroll"><table>']
    parts.append(f"<thead><tr>{header}</tr></thead>")
    for group in listing.groups:
        openings = ['<tr class="lead">' if len(group) > 1 else "<tr>", *["<tr>"] * (len(group) - 1)]
        rows = (f"{opening}{''.join(map(_cell, row))}</tr>" for opening, row in zip(openings, group, strict=True))
        parts.append(f"<tbody>{''.join(rows)}</tbody>")
    return "\n".join([*parts, "</table></div>"])
