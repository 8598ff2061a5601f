"""Learning from rows as they arrive, in bounded memory.

``intake``       any table as floats, with no vocabulary that could grow
``engine``       what a method must offer; ``batches`` collects rows for those that learn by batches
``course``       an engine with its columns and labels: all that a saved state holds
``adaptive``, ``kaog``, ``particles``, ``ensembles``    the methods
``estimator``    scikit-learn's face, and ``river`` river's
"""
