"""Optimizers and the trainer, which `headrace.optim` and `headrace.Model` offer."""
