"""Any table as plain numbers, for code that takes nothing else: other libraries' estimators, and pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.columns.intake import Contents, Intake, take_in
from nearkin.columns.scaling import Scaling, fit_scaling
from nearkin.runtime.arrays import Array


@dataclass(frozen=True)
class Flattening:
    """Numbers are z-scored, gaps get the mean, categories become indicators and texts sparse word weights."""

    intake: Intake
    used: Array  # the columns that are neither text nor identifiers
    scaling: Scaling

    def rows(self, X: Any) -> Any:
        return self.of(self.intake.read(X, "the first table"))

    def of(self, contents: Contents) -> Any:
        numbers = self.scaling.apply(contents.values[:, self.used])
        if not self.intake.has_text:
            return numbers
        rows = sparse.hstack([sparse.csr_array(numbers), contents.bag], format="csr")
        # Some of scikit-learn's estimators take only 32-bit indices.
        return sparse.csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)


def fit_flattening(X: Any) -> tuple[Flattening, Contents]:
    intake, contents = take_in(X)
    kinds = intake.schema.kinds if intake.schema else ()
    used = np.flatnonzero([kind not in ("text", "identifier") for kind in kinds])
    weights = np.ones(len(contents.values))
    scaling = fit_scaling("standard", contents.values[:, used], intake.is_category[used], weights)
    return Flattening(intake, used, scaling), contents
