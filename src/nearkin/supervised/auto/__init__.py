"""The estimators that need no tuning: neighbours vote in several views of a table, and held-out error blends them.

``lessons``     the training rows as learners see them, in an order that owes nothing to the file's
``scores``      a linear score of the sparse part, which joins the table as columns
``views``       a view turns features into coordinates; ``linear``, ``relevance`` and ``additive`` learn them
``members``     the ways in which one view's neighbours are weighed, of which ``kriging`` is two
``panel``       the chosen views with their points, answering queries; ``trial`` chooses them
``learning``    all of that in order, ending in the record that a model file holds
``estimators``  the public classes

docs/auto.md describes the method.
"""
