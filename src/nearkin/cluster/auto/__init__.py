"""AutoClusterer: SEP's search on a hierarchy of the neighbour graph, with a cost that the graph gives.

``agglomeration``   the hierarchy
``groups``          its best nodes, and the rows that belong to none
``estimator``       the public class
"""
