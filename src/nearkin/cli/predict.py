"""nearkin predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nearkin.cli import options


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="A file written by nearkin fit.")],
    file: options.File,
    output: options.Output = None,
    explain: options.Explain = False,
    vectors: options.Vectors = None,
    jobs: options.Jobs = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Label new rows: the table comes back with the columns predicted and confidence.

    Example: nearkin predict churn.nearkin new.csv -o labelled.csv
    """
    from nearkin.cli.examples import can_explain
    from nearkin.cli.inputs import require_all_used
    from nearkin.cli.outputs import check_output, stage_beside
    from nearkin.cli.predicting import Predictor
    from nearkin.cli.progress import stage
    from nearkin.files.following import Follower
    from nearkin.files.models import read_model
    from nearkin.files.tables import as_path
    from nearkin.files.writing import TableWriter

    check_output(output, file, model_file, vectors)
    telling.check(output, model_file, file, vectors)
    stage(f"Reading {model_file.name}")
    model, notes = read_model(model_file)
    if not hasattr(model, "predict"):
        raise ValueError(f"{model_file}: a {type(model).__name__} does not predict; use a model from nearkin fit")
    if explain and not can_explain(model):
        raise ValueError(f"{model_file}: a {type(model).__name__} cannot name its examples; leave out --explain")
    if hasattr(model, "n_jobs"):
        model.set_params(n_jobs=jobs)
    predictor = Predictor(model_file, model, notes, vectors, explain, telling.shows)
    target = notes.get("target") if not str(notes.get("target")).lower().endswith(".npy") else None
    with TableWriter(output) as writer:
        stage_beside(output, "Predicting")
        for sheet in filter(None, Follower(as_path(file), hints, target, is_live=False).sheets()):
            table = predictor.answered(sheet)
            stage_beside(output, f"Predicting, {predictor.n_rows:,} rows done")
            writer.write(table, sheet)
        require_all_used(vectors, predictor.n_rows)
    telling.tell(f"predict: {file.name}", *predictor.summary(output), predictor.drawings, predictor.listings)
