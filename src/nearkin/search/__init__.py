"""Exact neighbour search: filter fast and roughly, with proven margins, then measure the survivors exactly.

``index``       the public class; ``batches`` is what any search hands back, ``lists`` spreads that over rows
``metrics``     a fitted metric, which turns rows into points; ``distance`` measures them in float64
``copies``      equal rows, which are searched once
``sieves``      rough images of the points (``frame``, ``codes``, ``axes``); ``dense`` chooses among them
``sifting``     queries going through a sieve, within its ``margins``
``tree``        the k-d tree over an image
``walk``        a group of queries, one to a vector lane, walks the tree and screens its leaves by ``tiles``
``collector``   each lane's bound on its k-th distance, and the points that may lie within it
``ranking``     measured candidates in (distance, row) order
``approximate`` for a recall below 1: k-means ``cells`` of the same images, visited by ``probes``

docs/search.md derives the margins.
"""
