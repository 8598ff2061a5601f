"""Options that several commands share. Commands import the library only once they run, to keep --help quick."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nearkin.cli.grouping import Group
from nearkin.cli.methods import Scale
from nearkin.cli.telling import Telling
from nearkin.files.hints import Hints

FORMATS = "CSV, TSV, xlsx, Parquet, ARFF, KEEL, svmlight or .npy, gzipped or not; - is standard input."
File = Annotated[Path, Argument(metavar="FILE", help=FORMATS)]
Target = Annotated[
    str | None,
    Option("--target", "-t", metavar="COLUMN", help="The column to learn; ARFF, KEEL and svmlight name their own."),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave columns out; repeat it, or use commas.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx or .parquet file; else CSV is printed."),
]
Categorical = Annotated[list[str] | None, Option(metavar="COLUMN", help="Numbers that are category codes.")]
Metric = Annotated[str | None, Option(metavar="NAME", help="heom, gower, euclidean, manhattan, cosine, edit, ...")]
Scaling = Annotated[Scale | None, Option(help="Scaling for a metric on numbers.")]
Neighbors = Annotated[int | None, Option("--neighbors", "-k", min=1, metavar="K", help="Fix k.")]
Vectors = Annotated[Path | None, Option(metavar="X.npy", help="Take the features from this array, or column of lists.")]
Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that names the rows.")]
Explain = Annotated[bool, Option("--explain", help="Add the nearest labelled rows and their labels.")]
Edges = Annotated[
    Path | None, Option(metavar="FILE", help="A network's edges, as two columns of ids and perhaps a weight.")
]
Recall = Annotated[
    float, Option(min=0.01, max=1, metavar="SHARE", help="Below 1, find only this share of the neighbours, faster.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seed for everything random.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, metavar="N", help="Threads; by default, all usable cores.")]


def _hints(
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="The character between cells, if it is misjudged.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="CHAR", help="The decimal mark, if the numbers don't show it.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, unless UTF-8, UTF-16 or Windows-1252.")
    ] = None,
    skip: Annotated[int | None, Option(min=0, metavar="N", help="Lines above the header.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    dates: Annotated[Literal["day-first", "month-first"] | None, Option(help="If the dates don't show it.")] = None,
) -> Hints:
    return Hints(delimiter, decimal, encoding, skip, sheet, dates)


Reading = Annotated[Hints, Group(_hints)]
Told = Annotated[Telling, Group(Telling)]
