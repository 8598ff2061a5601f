"""nearkin stream"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import Scale, distance_settings


class Learner(StrEnum):
    ADAPTIVE = "adaptive"
    KAOG = "kaog"
    PARTICLES = "particles"
    SEA = "sea"
    DWM = "dwm"
    WCEA = "wcea"


_NAMES = dict(zip(Learner, ("AdaptiveKNN", "KAOGInc", "ParticleStream", "SEA", "DWM", "WCEA"), strict=True))


def stream(
    file: Annotated[Path, Argument(metavar="FILE", help=options.FORMATS)] = Path("-"),
    target: options.Target = None,
    output: options.Output = None,
    state: Annotated[Path | None, Option(metavar="FILE", help="Go on from this file, and keep it up to date.")] = None,
    method: Annotated[Learner | None, Option(case_sensitive=False, help="By default adaptive, or the state's.")] = None,
    metric: options.Metric = None,
    scale: options.Scaling = None,
    id_column: options.Id = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    vectors: options.Vectors = None,
    seed: options.Seed = 0,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Predict each row and then learn it, from a file or a pipe: rows come back with predicted and confidence.

    Example: tail -n +1 -f sensors.csv | nearkin stream --target fault --state sensors.nearkin
    """
    from nearkin.cli.outputs import check_output, check_place
    from nearkin.cli.signals import held_signals
    from nearkin.cli.streaming import Selection, Session
    from nearkin.files.following import Follower
    from nearkin.files.tables import as_path

    path = as_path(file)
    check_output(output, None, path, state, vectors)
    check_place(state, path, vectors, option="--state")
    telling.check(output, path, state, vectors)
    with held_signals() as caught:
        model, notes = _resumed(state, method, metric, scale) or (
            _new(method, metric, scale, bool(vectors), seed, state),
            dict[str, Any](),
        )
        selection = Selection(target or notes.get("target"), id_column, ignore, categorical, vectors)
        session = Session(model, notes, selection, Follower(path, hints, target or notes.get("target")), output, state)
        session.run(lambda: bool(caught))
    telling.tell(f"stream: {path.name}", *session.summary(), session.drawings, session.listings)
    if caught:
        raise Exit(128 + caught[0])


def _resumed(state: Path | None, method: Learner | None, metric: str | None, scale: Scale | None) -> Any:
    from nearkin.files.models import read_model

    if not (state and state.exists()):
        return None
    model, notes = read_model(state)
    name = type(model).__name__
    if name not in _NAMES.values():
        raise ValueError(f"{state}: this is a {name}, not the state of a stream; give --state another name")
    given, saved = (
        (method and _NAMES[method], metric, scale),
        (name, getattr(model, "metric", None), getattr(model, "scale", None)),
    )
    if any(asked not in (None, kept) for asked, kept in zip(given, saved, strict=True)):
        raise ValueError(f"{state}: the state is of {model!r}; leave out --method, --metric and --scale, or start anew")
    return model, notes


def _new(
    method: Learner | None, metric: str | None, scale: Scale | None, embedded: bool, seed: int, state: Path | None
) -> Any:
    model = getattr(nearkin, _NAMES[method or Learner.ADAPTIVE])()
    if state and hasattr(model, "estimator"):
        raise ValueError(f"--state holds only data, and {method} keeps other models: pickle it from Python")
    if hasattr(model, "metric"):
        model.set_params(**distance_settings(metric, scale, "euclidean" if embedded else "heom"))
    elif metric or scale:
        raise ValueError("--metric and --scale are for --method kaog and particles; leave them out")
    return model.set_params(random_state=seed) if hasattr(model, "random_state") else model
