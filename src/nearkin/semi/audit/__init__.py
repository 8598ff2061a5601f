"""The label audit: ``witnesses`` speak of each row without knowing its label, and ``verdicts`` weighs them."""
