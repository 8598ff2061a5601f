"""Groups without labels.

``partners``      each cluster's nearest other, for ``ward`` and ``spanning``; ``hierarchy`` makes their matrices
``cop``, ``sep``  the COP index, the search for a tree's best partition, and in ``sepcop`` their estimator
``contests``      particles on a network, and in ``communities`` their estimator
``auto``          ours
"""
