"""Modules and layers, which `headrace.nn` offers."""
