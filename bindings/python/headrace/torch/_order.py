"""Which rows a rank gets: its place among the ranks, and PyTorch's samplers as stages."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils import data

from .._errors import InvalidError, UnsupportedError
from .._pipeline import Pipeline


class Ranks(NamedTuple):
    rank: int
    world: int


def find_ranks(rank: int | None, world: int | None, sampler: Any) -> Ranks:
    is_distributed = type(sampler) is data.DistributedSampler
    if rank is not None or world is not None:
        if is_distributed:
            raise InvalidError('a DistributedSampler has its own rank; leave out "rank" and "world"')
        if world == 1 and rank is None:
            return Ranks(0, 1)
        if rank is None or world is None or not 0 <= rank < world:
            raise InvalidError(f'"rank" must be from 0 to below "world", but they are {rank} and {world}')
        return Ranks(rank, world)
    if is_distributed:
        return Ranks(sampler.rank, sampler.num_replicas)
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return Ranks(torch.distributed.get_rank(), torch.distributed.get_world_size())
    if os.environ.get("WORLD_SIZE", "1") not in ("", "1"):  # every rank would get every row
        raise InvalidError(
            "WORLD_SIZE is set, but there is no process group: call init_process_group() first, "
            'or give "rank" and "world"'
        )
    return Ranks(0, 1)


def _sampled(rows: Pipeline, sampler: Any) -> Pipeline:
    """Types are matched exactly, because a subclass may draw in another way."""
    kind = type(sampler)
    if kind is data.SequentialSampler:
        return rows.take(len(sampler))
    if kind is data.RandomSampler:
        population = rows.take(len(sampler.data_source))
        return population.random_sampler(replacement=sampler.replacement, num_samples=len(sampler))
    if kind is data.SubsetRandomSampler:
        return rows.subset_random_sampler(sampler.indices)
    if kind is data.WeightedRandomSampler:
        return rows.weighted_random_sampler(
            sampler.weights, replacement=sampler.replacement, num_samples=len(sampler)
        )
    if kind is data.DistributedSampler:
        population = rows.take(len(sampler.dataset))
        ordered = population.shuffle() if sampler.shuffle else population
        return ordered.take(sampler.total_size) if sampler.drop_last else ordered
    if isinstance(sampler, Sequence | np.ndarray):
        return rows.subset_sampler(sampler)
    raise UnsupportedError(
        f"the order of a {kind.__name__} can be neither resumed nor shared between ranks; give one of "
        "PyTorch's own samplers or a list of indices, or use a pipeline's sampler stages"
    )


def _seed_of(sampler: Any, generator: Any) -> int | None:
    own_generator = getattr(sampler, "generator", None)
    if type(sampler) is data.DistributedSampler and sampler.seed != 0:
        return int(sampler.seed) % 2**63
    chosen = generator if own_generator is None else own_generator
    return None if chosen is None else int(chosen.initial_seed()) % 2**63


def ordered_rows(rows: Pipeline, shuffle: bool, sampler: Any, generator: Any) -> Pipeline:
    seed, own_seed = _seed_of(sampler, generator), rows._description.seed
    if seed is not None and own_seed not in (None, seed):
        raise InvalidError(
            f"the pipeline's seed is {own_seed}, but the generator's or the sampler's is {seed}"
        )
    if seed is not None:
        rows = rows.seed(seed)
    if sampler is not None:
        return _sampled(rows, sampler)
    return rows.shuffle() if shuffle else rows
