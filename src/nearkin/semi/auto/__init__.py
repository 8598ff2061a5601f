"""AutoLabeler: labels spread on several graphs, and held-out error blends them with the supervised views.

``vantages``    the graphs, which take nothing from the labels
``members``     from the heat of each class to probabilities, for all rows and for held-out labels
``council``     the members' trial and blend
``estimator``   the public class

docs/few-labels.md describes the method.
"""
