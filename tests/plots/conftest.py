import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    """Axes that must be drawable once the test is over."""
    figure = Figure()
    yield figure.add_subplot()
    figure.draw_without_rendering()
