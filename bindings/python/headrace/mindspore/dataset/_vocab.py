"""Tokens and their ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..._arguments import Path
from ..._errors import InvalidError
from ._checks import as_names


class Vocab:
    """Made by one of the `from_` methods. Special tokens take the first ids, or the last."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._tokens: dict[int, str] = {}

    @classmethod
    def from_dict(cls, word_dict: Mapping[str, int]) -> "Vocab":
        vocab = cls()
        vocab._ids = dict(word_dict)
        vocab._tokens = {number: token for token, number in word_dict.items()}
        return vocab

    @classmethod
    def from_list(
        cls, word_list: Sequence[str], special_tokens: Sequence[str] | None = None, special_first: bool = True
    ) -> "Vocab":
        special = special_tokens or ()
        tokens = [*special, *word_list] if special_first else [*word_list, *special]
        repeated = [token for token, count in Counter(tokens).items() if count > 1]
        if repeated:
            raise InvalidError(f'the vocabulary has "{repeated[0]}" more than once')
        return cls.from_dict({token: number for number, token in enumerate(tokens)})

    @classmethod
    def from_file(
        cls,
        file_path: Path,
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """One token a line, up to `delimiter`."""
        with open(file_path, encoding="utf-8", newline="\n") as file:
            lines = [line.rstrip("\r\n") for line in file]
        words = [line.partition(delimiter)[0] for line in lines] if delimiter else lines
        return cls.from_list(words if vocab_size == -1 else words[:vocab_size], special_tokens, special_first)

    @classmethod
    def from_dataset(
        cls,
        dataset: Any,
        columns: str | Sequence[str] | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> "Vocab":
        """The commonest tokens first, and equally common ones in sorted order."""
        counts: Counter[str] = Counter()
        names = as_names(columns) if columns else None
        for row in dataset.create_tuple_iterator(names, num_epochs=1, output_numpy=True):
            for tokens in row:
                if tokens.dtype.kind != "U":
                    raise InvalidError(f"a vocabulary is made of strings, not of {tokens.dtype}")
                counts.update(tokens.ravel().tolist())
        least, most = freq_range or (None, None)
        words = [
            word
            for word, count in counts.items()
            if (least or 0) <= count <= (count if most is None else most)
            and word not in (special_tokens or ())
        ]
        words.sort(key=lambda word: (-counts[word], word))
        return cls.from_list(words[:top_k], special_tokens, special_first)

    def vocab(self) -> dict[str, int]:
        return dict(self._ids)

    def tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        """An unknown token gives -1. One result comes without a list."""
        ids = [self._ids.get(token, -1) for token in np.ravel(np.array(tokens, object)).tolist()]
        return ids[0] if len(ids) == 1 else ids

    def ids_to_tokens(self, ids: int | Sequence[int]) -> Any:
        """An unknown id gives an empty string. One result comes without a list."""
        tokens = [self._tokens.get(number, "") for number in np.ravel(ids).tolist()]
        return tokens[0] if len(tokens) == 1 else tokens
