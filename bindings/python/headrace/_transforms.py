"""A function for each of the library's transforms."""

from ._catalog import descriptors, make_function
from ._description import Transform

_functions = {entry["name"]: make_function(entry, Transform) for entry in descriptors("transform")}

globals().update(_functions)
__all__ = list(_functions)
