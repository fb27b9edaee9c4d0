"""The cases of tests/support/operators.py, a family to a file."""
