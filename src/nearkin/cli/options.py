"""Options that several commands share. Commands import the library only once they run, to keep --help quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearkin.cli.methods import Scale

File = Annotated[Path, Argument(metavar="FILE", help="A CSV or TSV file with a header, gzipped or not.")]
Target = Annotated[str, Option("--target", "-t", metavar="COLUMN", help="The column to learn.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave columns out; repeat it, or use commas.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="Instead of standard output.")]
Categorical = Annotated[list[str] | None, Option(metavar="COLUMN", help="Numbers that are category codes.")]
Metric = Annotated[str | None, Option(metavar="NAME", help="heom, gower, euclidean, manhattan, cosine, edit, ...")]
Scaling = Annotated[Scale | None, Option(help="Scaling for a metric on numbers.")]
Neighbors = Annotated[int | None, Option("--neighbors", "-k", min=1, metavar="K", help="Fix k.")]
Vectors = Annotated[Path | None, Option(metavar="X.npy", help="Take the features from this array, a row for each row.")]
Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that names the rows.")]
Explain = Annotated[bool, Option("--explain", help="Add the nearest labelled rows and their labels.")]
Edges = Annotated[
    Path | None, Option(metavar="FILE", help="A network's edges, as two columns of ids and perhaps a weight.")
]
Json = Annotated[bool, Option("--json", help="Give the summary as JSON.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seed for everything random.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, metavar="N", help="Threads; by default, all usable cores.")]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="The character between cells, if it is misjudged.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, if the numbers don't show it.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The encoding, unless UTF-8, UTF-16 or Windows-1252.")]
Skip = Annotated[int | None, Option(min=0, metavar="N", help="Lines above the header.")]
