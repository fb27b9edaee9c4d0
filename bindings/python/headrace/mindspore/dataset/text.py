"""MindSpore's transforms of text. With `with_offsets`, a tokenizer gives three columns: the tokens, and the
bytes at which each starts and ends."""

import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._arguments import Path
from ..common import dtype as mstype
from ..common._type_names import name_of
from ._chain import Chain, Step
from ._operation import Operation
from ._vocab import Vocab

__all__ = [
    "AddToken",
    "BasicTokenizer",
    "BertTokenizer",
    "CaseFold",
    "JiebaMode",
    "JiebaTokenizer",
    "Lookup",
    "NormalizeForm",
    "NormalizeUTF8",
    "PythonTokenizer",
    "RegexReplace",
    "RegexTokenizer",
    "SPieceTokenizerOutType",
    "SentencePieceTokenizer",
    "ToNumber",
    "Truncate",
    "TruncateSequencePair",
    "UnicodeCharTokenizer",
    "Vocab",
    "WhitespaceTokenizer",
    "WordpieceTokenizer",
    "to_bytes",
    "to_str",
]


class JiebaMode(enum.IntEnum):
    MIX = 0
    MP = 1
    HMM = 2


class NormalizeForm(enum.IntEnum):
    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


class SPieceTokenizerOutType(enum.IntEnum):
    STRING = 0
    INT = 1


def to_str(array: Any, encoding: str = "utf8") -> Any:
    """An array of bytes as one of strings."""
    return array if array.dtype.kind == "U" else np.char.decode(array, encoding)


def to_bytes(array: Any, encoding: str = "utf8") -> Any:
    """An array of strings as one of bytes."""
    return array if array.dtype.kind == "S" else np.char.encode(array, encoding)


class CaseFold(Operation, name="case_fold"):
    """Folds the case by Unicode's NFKC_Casefold."""


class NormalizeUTF8(Operation, name="normalize_utf8"):
    """Puts text into one of Unicode's normal forms."""

    normalize_form: NormalizeForm = NormalizeForm.NFKC


class RegexReplace(Operation, name="regex_replace"):
    """Replaces the matches of a regular expression in ICU's syntax."""

    pattern: str
    replace: str
    replace_all: bool = True


class _Tokenizer(Operation):
    def _add_to(self, chain: Chain) -> None:
        chain.add(*self._steps(False), width=3 if vars(self)["with_offsets"] else None)


class WhitespaceTokenizer(_Tokenizer, name="whitespace_tokenizer"):
    """Splits at Unicode's white space."""

    with_offsets: bool = False


class UnicodeCharTokenizer(_Tokenizer, name="unicode_char_tokenizer"):
    """Splits into code points."""

    with_offsets: bool = False


class RegexTokenizer(_Tokenizer, name="regex_tokenizer"):
    """Splits at the matches of `delim_pattern`, and keeps those that match `keep_delim_pattern` too."""

    delim_pattern: str
    keep_delim_pattern: str = ""
    with_offsets: bool = False


class JiebaTokenizer(_Tokenizer, name="jieba_tokenizer"):
    """Splits Chinese into words, with cppjieba's model and dictionary."""

    hmm_path: Path
    mp_path: Path
    mode: JiebaMode = JiebaMode.MIX
    with_offsets: bool = False


_SPECIAL_TOKENS = ("CLS", "SEP", "UNK", "PAD", "MASK")
_MARK = "\U0010fffd"  # private, and left alone by case folding


def _folding(keeps_special_tokens: bool) -> list[Operation]:
    if not keeps_special_tokens:
        return [CaseFold()]
    mark = RegexReplace(rf"\[({'|'.join(_SPECIAL_TOKENS)})\]", f"{_MARK}$1")
    return [mark, CaseFold(), *(RegexReplace(_MARK + name.lower(), f"[{name}]") for name in _SPECIAL_TOKENS)]


def _bert_steps(tokenizer: "BasicTokenizer | BertTokenizer", *left_out: str, **changed: Any) -> list[Step]:
    """The engine's tokenizers clean text as Hugging Face's do, so MindSpore's cleaning goes first."""
    cleaning: list[Operation] = [NormalizeUTF8(tokenizer.normalization_form)]
    if tokenizer.lower_case:
        strip_accents = [NormalizeUTF8(NormalizeForm.NFD), RegexReplace(r"\p{Mn}", "")]
        cleaning = [*_folding(tokenizer.preserve_unused_token), *strip_accents]
    cleaning.append(RegexReplace(r"[\p{Cc}\p{Cf}]", " "))
    changed["preserve_special_tokens"] = tokenizer.preserve_unused_token
    split = tokenizer._transform("lower_case", "normalization_form", *left_out, **changed)
    return [*(step._transform() for step in cleaning), split]


class BasicTokenizer(_Tokenizer, name="basic_tokenizer"):
    """Splits as BERT does before WordPiece: at spaces, and around punctuation and CJK ideographs."""

    lower_case: bool = False
    keep_whitespace: bool = False
    normalization_form: NormalizeForm = NormalizeForm.NONE
    preserve_unused_token: bool = True
    with_offsets: bool = False

    def _steps(self, is_pil: bool) -> list[Step]:
        return _bert_steps(self)


def _word_pieces(vocab: Vocab, max_bytes_per_token: int) -> dict[str, Any]:
    return {"word_dict": vocab._ids, "max_chars_per_token": max_bytes_per_token}


class WordpieceTokenizer(_Tokenizer, name="wordpiece_tokenizer"):
    """Cuts each word into the longest pieces that the vocabulary has."""

    vocab: Vocab
    suffix_indicator: str = "##"
    max_bytes_per_token: int = 100
    unknown_token: str = "[UNK]"
    with_offsets: bool = False

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("vocab", **_word_pieces(self.vocab, self.max_bytes_per_token))]


class BertTokenizer(_Tokenizer, name="bert_tokenizer"):
    """BasicTokenizer and then WordpieceTokenizer. It gives strings, and adds no [CLS] or [SEP]."""

    vocab: Vocab
    suffix_indicator: str = "##"
    max_bytes_per_token: int = 100
    unknown_token: str = "[UNK]"
    lower_case: bool = False
    keep_whitespace: bool = False
    normalization_form: NormalizeForm = NormalizeForm.NONE
    preserve_unused_token: bool = True
    with_offsets: bool = False

    def _steps(self, is_pil: bool) -> list[Step]:
        return _bert_steps(self, "vocab", **_word_pieces(self.vocab, self.max_bytes_per_token))


class SentencePieceTokenizer(Operation, name="sentence_piece_tokenizer"):
    """Splits with the SentencePiece model in the file `mode`."""

    mode: Path
    out_type: SPieceTokenizerOutType

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("mode", model=self.mode)]


class PythonTokenizer(Operation):
    """Splits with a function from a string to a list of them."""

    tokenizer: Callable[[str], Sequence[str]]

    def _tokenize(self, text: Any) -> Any:
        return np.array(self.tokenizer(to_str(text).item()), str)

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._tokenize]


class Lookup(Operation, name="lookup"):
    """Turns tokens into ids. Without `unknown_token`, one that the vocabulary lacks is an error."""

    vocab: Vocab
    unknown_token: str | None = None
    data_type: Any = mstype.int32

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform("vocab", word_dict=self.vocab._ids, data_type=name_of(self.data_type))]


class ToNumber(Operation, name="to_number"):
    """Reads strings as numbers."""

    data_type: Any

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(data_type=name_of(self.data_type))]


class AddToken(Operation, name="add_token"):
    """Adds a token to one end."""

    token: str
    begin: bool = True


class Truncate(Operation, name="truncate"):
    """Keeps the start of the last axis."""

    max_seq_len: int


class TruncateSequencePair(Operation, name="truncate_sequence_pair"):
    """Shortens the longer of two columns, or the second on a tie, until together they fit."""

    max_length: int
