"""Neighbours and predictions on a Dask cluster (the extra ``dask``)."""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ModuleNotFoundError('This needs Dask: pip install ".[dask]" in a clone.', name="dask")

from nearkin.dask.prediction import predict
from nearkin.dask.search import neighbors

__all__ = ["neighbors", "predict"]
