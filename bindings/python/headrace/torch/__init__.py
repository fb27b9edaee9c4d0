"""A loader that stands in for `torch.utils.data.DataLoader`."""

from ._data_loader import DataLoader

__all__ = ["DataLoader"]
