import pytest
from binding import hr


@pytest.fixture(params=["eager", "compiled", "without passes"])
def mode(request):
    """Wraps a function so that it runs in that way."""
    if request.param == "eager":
        return lambda function: function
    return lambda function: hr.jit(function, without="all" if request.param == "without passes" else None)
