"""How a command tells what it found: a summary in words or JSON, a picture, a page."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nearkin.cli.progress import stage
from nearkin.cli.reporting import held_warnings, say

if TYPE_CHECKING:
    from nearkin.plots.page import Drawing, Listing

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Telling:
    as_json: Annotated[bool, Option("--json", help="Give the summary as JSON.")] = False
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw a picture, as .png, .svg, .pdf or .jpg.")] = None
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with the summary, pictures and rows to look at.")
    ] = None

    @property
    def shows(self) -> bool:
        return bool(self.plot or self.report)

    def check(self, *others: Path | None) -> None:
        """Before any long work. ``others`` are the command's inputs and outputs."""
        if not self.shows:
            return
        from nearkin.cli.outputs import check_place

        for option, path, suffixes in (("--plot", self.plot, _PICTURES), ("--report", self.report, (".html", ".htm"))):
            check_place(path, *others, option=option)
            if path and path.suffix.lower() not in suffixes:
                raise ValueError(f"{path}: {option} needs a name that ends in {' or '.join(suffixes)}")
        if find_spec("matplotlib") is None:
            raise ValueError("--plot and --report need Matplotlib; run pip install matplotlib")

    def tell(
        self,
        title: str,
        summary: dict[str, Any],
        lines: Iterable[str],
        drawings: Callable[[], Sequence["Drawing"]],
        listings: Callable[[], Iterable["Listing"]],
        is_result: bool = False,
    ) -> None:
        """Pictures and rows are made only if they are wanted. Words that are the result go to standard output."""
        warned = list(dict.fromkeys(held_warnings))
        lines = [*lines, *(f"Warning: {warning}" for warning in warned)]
        if self.shows:
            from nearkin.files.atomic import replacing
            from nearkin.plots.page import page, rendered

            stage("Drawing")
            pictures = drawings()
            if self.plot:
                with replacing(self.plot) as file:
                    file.write(rendered(pictures, self.plot.suffix[1:].lower()))
            if self.report:
                with replacing(self.report) as file:
                    file.write(page(f"nearkin {title}", lines, pictures, listings()))
            lines += [f"Wrote {' and '.join(str(path) for path in (self.plot, self.report) if path)}."]
        stage("")
        if self.as_json:
            say(json.dumps({**summary, "warnings": warned}))
        else:
            (print if is_result else say)("\n".join(lines))
