"""Which files a path stands for, and in what order."""

import glob
import json
import os
import re
from collections import defaultdict
from pathlib import Path

from .._arguments import Texts
from .._errors import DataError, FileError, InvalidError

_SUFFIXES = (".parquet", ".arrow", ".arrows", ".feather")
_USUAL_SPLITS = ("train", "validation", "valid", "val", "dev", "test")
_SHARD = re.compile(r"(?P<split>.+)-(?P<number>\d{5})-of-(?P<count>\d{5})\b")


def _natural_order(path: Path) -> list[int | str]:
    """part-2 comes before part-10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def _choose_split(folder: Path, splits: list[str], usage: str | None) -> str:
    chosen = usage or (splits[0] if len(splits) == 1 else "train")
    if chosen not in splits:
        named = ", ".join(sorted(filter(None, splits))) or "none"
        raise InvalidError(f'{folder}: there is no split "{chosen}"; "usage" can name one of: {named}')
    return chosen


def _listed(file: Path, key: str, field: str | None = None) -> list[str]:
    try:
        return [item[field] if field else item for item in json.loads(file.read_bytes())[key]]
    except (ValueError, LookupError, TypeError) as cause:
        raise DataError(f'{file}: it has no list "{key}" as save_to_disk writes it: {cause}') from None


def _split_of(relative: Path) -> str:
    """Empty for a file of no split."""
    shard = _SHARD.match(relative.name)
    named = [*relative.parts[:-1], re.split(r"[-_.]", relative.name)[0]]
    usual = next((name for name in named if name in _USUAL_SPLITS), "")
    return shard["split"] if shard and shard["split"] != "data" else usual


def _require_all_shards(files: list[Path]) -> None:
    shards = [shard for file in files if (shard := _SHARD.match(file.name))]
    for shard in shards:
        if int(shard["count"]) != len(shards):
            raise DataError(
                f"{files[0].parent}: {shard.string} is one of {int(shard['count'])} files, but there are "
                f"{len(shards)}; to read just those, give a pattern"
            )


def _published_files(folder: Path, usage: str | None) -> list[Path]:
    by_split: dict[str, list[Path]] = defaultdict(list)
    for file in sorted(folder.rglob("*"), key=_natural_order):
        relative = file.relative_to(folder)
        if file.suffix.lower() in _SUFFIXES and not any(part.startswith(".") for part in relative.parts):
            by_split[_split_of(relative)].append(file)
    if not by_split:
        raise InvalidError(f"{folder}: there is no Parquet or Arrow file in it")
    if "" in by_split and len(by_split) > 1 and usage is None:
        raise InvalidError(f'{by_split[""][0]} is of no split, unlike the others; give "usage", or a pattern')
    files = by_split[_choose_split(folder, list(by_split), usage)]
    parents = sorted({str(file.parent) for file in files})
    if len(parents) > 1:  # configurations, or partitions whose key is not in the files
        raise InvalidError(f"{folder}: both {parents[0]} and {parents[1]} hold data; give one, or a pattern")
    _require_all_shards(files)
    return files


def _files_in(folder: Path, usage: str | None) -> list[Path]:
    if (splits := folder / "dataset_dict.json").exists():
        return _files_in(folder / _choose_split(folder, _listed(splits, "splits"), usage), None)
    if not (state := folder / "state.json").exists():
        return _published_files(folder, usage)
    if usage is not None:
        raise InvalidError(f'{folder}: it has no splits, so "usage" cannot be "{usage}"')
    return [folder / name for name in _listed(state, "_data_files", "filename")]


def _files_of(path: Path, usage: str | None) -> list[Path]:
    if path.is_dir():
        return _files_in(path, usage)
    if usage is not None:
        raise InvalidError(f'{path}: only a folder has splits, so "usage" cannot be "{usage}"')
    matches = [path] if path.exists() else [Path(match) for match in glob.glob(str(path), recursive=True)]
    if not matches:
        raise FileError(f"{path}: there is no such file")
    return sorted(matches, key=_natural_order)


def find_files(paths: Texts, usage: str | None) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [file.absolute() for path in given for file in _files_of(Path(path), usage)]
    if not files:
        raise InvalidError(f"{paths}: there is no file to read")
    return files
