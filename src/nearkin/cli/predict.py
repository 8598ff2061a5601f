"""nearkin predict"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from nearkin.cli import options
from nearkin.cli.reporting import counted, counts_in_words, report


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="A file written by nearkin fit.")],
    file: options.File,
    output: options.Output = None,
    explain: options.Explain = False,
    vectors: options.Vectors = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip: options.Skip = None,
) -> None:
    """Label new rows: the table comes back with the columns predicted and confidence.

    Example: nearkin predict churn.nearkin new.csv -o labelled.csv
    """
    from nearkin.cli.examples import explained_by_model
    from nearkin.cli.inputs import check_output, features_for, read_vectors, with_columns
    from nearkin.files.models import read_model
    from nearkin.files.tables import read_sheet, write_table

    check_output(output, model_file, vectors)
    model, notes = read_model(model_file)
    if not hasattr(model, "predict"):
        raise ValueError(f"{model_file}: a {type(model).__name__} does not predict; use a model from nearkin fit")
    if explain and not (hasattr(model, "explain") or hasattr(model, "nearest_labelled")):
        raise ValueError(f"{model_file}: a {type(model).__name__} cannot name its examples; leave out --explain")
    if hasattr(model, "n_jobs"):
        model.set_params(n_jobs=jobs)
    sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    if vectors:
        X: Any = read_vectors(vectors, sheet)
    elif hasattr(model, "feature_names_in_"):
        X = features_for(model._schema, sheet)
    else:
        raise ValueError(f"{model_file}: this model learned from an array without column names; give --vectors")

    added = _answers(model, X)
    if explain:
        added |= explained_by_model(model, X, notes.get("ids"))
    write_table(with_columns(sheet, added), output)

    summary: dict[str, Any] = {"rows": len(X), "output": output and str(output)}
    lines = [f"Predicted {counted(len(X), 'row')}" + (f" into {output}." if output else ".")]
    if "confidence" in added:
        counts = Counter(added["predicted"]).most_common()
        summary |= {"predicted": dict(counts), "mean_confidence": float(added["confidence"].mean())}
        lines.append(f"Classes: {counts_in_words(counts)}.")
        lines.append(f"Mean confidence: {summary['mean_confidence']:.1%}.")
    report(summary, lines, as_json)


def _answers(model: Any, X: Any) -> dict[str, Any]:
    import numpy as np

    if not hasattr(model, "classes_"):
        table = model.predict(X).reshape(len(X), -1)
        return {"predicted" + f"_{n + 1}" * (table.shape[1] > 1): column for n, column in enumerate(table.T)}
    names, predicted, confidence = [str(label) for label in model.classes_], [], []
    step = max(1, 20_000_000 // len(names))  # bounds the table of probabilities
    for start in range(0, len(X), step):
        probabilities = model.predict_proba(X[start : start + step])
        predicted += [names[code] for code in probabilities.argmax(axis=1).tolist()]
        confidence.append(probabilities.max(axis=1).round(4))
    return {"predicted": predicted, "confidence": np.concatenate(confidence)}
