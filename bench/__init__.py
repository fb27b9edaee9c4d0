"""Headrace beside other data loaders. `./dev bench` runs __main__.py, which states the method."""
