"""The cases that set one pipeline against one peer."""
