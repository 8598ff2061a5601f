"""AdaptiveKNN: neighbours vote in nested windows, and a filter follows which votes to believe.

``window``    the rows, their scales, and one pass that finds the neighbours in every window
``trends``    linear and additive scores, for what neighbours learn slowly
``blend``     the filter, and the record of which window is best
``loop``      predicting and learning, row after row
``engine``    the state; ``single`` serves it one row at a time, and ``estimator`` is the public class
"""
