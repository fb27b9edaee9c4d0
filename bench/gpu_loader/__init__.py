"""The loader on a GPU, beside its peers; `./dev gpu-bench loader` runs it."""
