"""Tensors, operators, differentiation and compiling. `headrace` loads this when it is first used."""
