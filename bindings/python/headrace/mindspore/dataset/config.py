"""Settings of the whole process. An iterator reads them when it is made."""

import enum
import os
import random
from dataclasses import dataclass, field

from ._checks import whole_number

__all__ = [
    "ErrorSamplesMode",
    "get_enable_shared_mem",
    "get_error_samples_mode",
    "get_num_parallel_workers",
    "get_prefetch_size",
    "get_seed",
    "set_enable_shared_mem",
    "set_error_samples_mode",
    "set_num_parallel_workers",
    "set_prefetch_size",
    "set_seed",
]


class ErrorSamplesMode(enum.IntEnum):
    """What a bad row does: it ends the run, gives way to another row, or is left out."""

    RETURN = 0
    REPLACE = 1
    SKIP = 2


_NO_SEED = 5489


@dataclass
class _Settings:
    seed: int = _NO_SEED
    threads: int | None = None
    prefetch_size: int = 16
    shares_memory: bool = True
    error_mode: ErrorSamplesMode = ErrorSamplesMode.RETURN
    chance: random.Random = field(default_factory=random.Random)  # for what is drawn outside a pipeline


_settings = _Settings()


def _restart_chance() -> None:
    _settings.chance = random.Random(None if _settings.seed == _NO_SEED else _settings.seed)


os.register_at_fork(after_in_child=_restart_chance)


def _seed_of_iterator(number: int, *, is_sharded: bool) -> int:
    """Shards must agree on the order, so theirs never comes from the system."""
    if is_sharded:
        return _settings.seed + number
    return _settings.chance.getrandbits(62) if _settings.seed == _NO_SEED else _settings.seed


def set_seed(seed: int) -> None:
    """Makes every shuffle and random transform repeatable. As in MindSpore, 5489 means that none is set."""
    _settings.seed = whole_number("seed", seed, 0, 2**32 - 1)
    _restart_chance()


def get_seed() -> int:
    return _settings.seed


def set_num_parallel_workers(num: int) -> None:
    """Sets the threads of an iterator, which serve all its operations. The output does not depend on it."""
    _settings.threads = whole_number("num", num, 1, 1024)


def get_num_parallel_workers() -> int:
    return _settings.threads or len(os.sched_getaffinity(0))


def set_error_samples_mode(error_samples_mode: ErrorSamplesMode) -> None:
    """A row that is skipped leaves its batch shorter."""
    _settings.error_mode = ErrorSamplesMode(error_samples_mode)


def get_error_samples_mode() -> ErrorSamplesMode:
    return _settings.error_mode


def set_prefetch_size(size: int) -> None:
    """Only a hint: the queue follows the rows' size and cost."""
    _settings.prefetch_size = whole_number("size", size, 1)


def get_prefetch_size() -> int:
    return _settings.prefetch_size


def set_enable_shared_mem(enable: bool) -> None:
    """Only a hint: the workers are threads, which always share their memory."""
    _settings.shares_memory = enable


def get_enable_shared_mem() -> bool:
    return _settings.shares_memory
