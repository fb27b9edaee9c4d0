"""Awkward text, and running a text transform on a list of strings through libheadrace.so."""

import ctypes as c
import json
import random
from functools import cache

from command import BUILD, DATA, needs, pipeline, transforms

AWKWARD = [
    "",
    " ",
    "  two  spaces \t\n\n and   more  ",
    "Don't, I'M sure: they've 'd 'll ''s it's'nt",
    "Café naïve Ångström cafe\u0301 İstanbul ıi STRASSE Straße ǅ ﬁne",  # noqa: RUF001
    "ΟΔΟΣ ὀδυσσεύς Привет, ёжик! שָׁלוֹם مَرْحَبًا हिन्दी ภาษาไทย Tiếng Việt",
    "我爱北京天安门。日本語のテキスト、ﾊﾝｶｸ 한국어 문장 𠀀𠀁",
    "😀 👩\u200d👩\u200d👧 🇫🇷 ❤\ufe0f 👍🏽x",
    "a\x00b\x01c\x7fd\x85e\x0bf\x0cg\x1ch\u200bi\ufeffj\ufffdk\xadl\ue000m",
    "a\xa0b\u2003c\u2028d\u3000e\r\nf",
    "3.14 1,000 ½ ² ٣٤ Ⅷ $5 €6 a_b a-b «a» “b” … ≠ 1e-9",
    "[CLS] a[MASK]b [mask] [SEP][PAD] [UNK] [unused1] [",
    "<s>a</s> b <mask> c  <mask><pad> <|endoftext|>x<|endoftext| <unk>",
    *(letter * count for letter in "aé字" for count in (99, 100, 101, 700)),
    "pneumonoultramicroscopicsilicovolcanoconiosis https://example.org/a?b=c#d " + "=" * 300,
]


def shuffled_scraps(count=5000):
    """The awkward text, cut anywhere and joined by chance."""
    chance = random.Random(1)
    whole = " ".join(text[:80] for text in AWKWARD)

    def scrap():
        start = chance.randrange(len(whole))
        return whole[start : start + chance.randint(1, 9)]

    return ["".join(scrap() for _ in range(chance.randint(1, 12))) for _ in range(count)]


def real_text():
    folder = needs(DATA / "text")
    speeches = (folder / "tinyshakespeare.txt").read_text().split("\n\n")
    reviews = [path.read_text().split("\n") for path in sorted(folder.glob("sentiment/*.txt"))]
    return speeches + [line for lines in reviews for line in lines]


CORPORA = {"awkward": lambda: AWKWARD + shuffled_scraps(), "real": real_text}

INT32, UINT32, STRING, JSON_ARGUMENT = 5, 6, 13, 7


class Span(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t))


class Tensor(c.Structure):
    _fields_ = (
        ("dtype", c.c_int64),  # each of these two is an int and its padding
        ("rank", c.c_int64),
        ("dims", c.c_int64 * 8),
        ("data", c.c_void_p),
    )

    def value(self):
        dtype, rank = c.c_int(self.dtype).value, c.c_int(self.rank).value
        element = {INT32: c.c_int32, UINT32: c.c_uint32, STRING: Span}[dtype]
        items = c.cast(self.data, c.POINTER(element))[: self.dims[0] if rank else 1]
        if dtype == STRING:
            items = [c.string_at(span.data, span.size).decode() for span in items]
        return items if rank else items[0]


class Argument(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("kind", c.c_int),
        ("integer", c.c_int64),
        ("number", c.c_double),
        ("pointer", c.c_char_p),
    )


@cache
def library():
    loaded = c.CDLL(str(BUILD / "libheadrace.so"))
    loaded.hr_pipeline_new.restype = c.c_void_p
    loaded.hr_row_get.restype = c.POINTER(Tensor)
    return loaded


def transformed(texts, op, **params):
    """The result for each text. With offsets, that is [tokens, starts, limits]."""
    hr = library()
    encoded = [text.encode() for text in texts]
    spans = (Span * len(texts))(*(Span(c.cast(text, c.c_void_p), len(text)) for text in encoded))
    array = Tensor(STRING, 1, (len(texts),), c.addressof(spans))
    arguments = [
        Argument(name.encode(), JSON_ARGUMENT, pointer=json.dumps(value).encode())
        for name, value in params.items()
    ]
    pipeline, iterator, row = c.c_void_p(hr.hr_pipeline_new()), c.c_void_p(), c.c_void_p()
    hr.hr_pipeline_arrays(pipeline, (c.c_char_p * 1)(b"text"), c.byref(array), c.c_size_t(1))
    hr.hr_pipeline_map(pipeline, b"text", op.encode(), (Argument * (len(arguments) + 1))(*arguments))
    error = c.create_string_buffer(1024)
    assert hr.hr_iter_open(pipeline, None, c.byref(iterator), error) == 0, error.value
    columns = (
        [b"text", b"text_offsets_start", b"text_offsets_limit"] if params.get("with_offsets") else [b"text"]
    )
    results = []
    for _ in texts:
        assert hr.hr_iter_next(iterator, c.byref(row), error) == 0, error.value
        values = [hr.hr_row_get(row, column).contents.value() for column in columns]
        results.append(values if len(values) > 1 else values[0])
        hr.hr_row_free(row)
    hr.hr_iter_free(iterator)
    hr.hr_pipeline_free(pipeline)
    return results


def assert_same(texts, ours, theirs):
    wrong = [(text, a, b) for text, a, b in zip(texts, ours, theirs, strict=True) if a != b]
    assert not wrong, f"{len(wrong)} of {len(texts)} differ: {ascii(wrong[:4])[:1500]}"


def sentence_piece_pipeline(folder):
    """A pipeline file whose one row, "ab", a model of three pieces turns into the ids 1 and 2."""
    model = b""
    for text, kind in ("<unk>", 2), ("\u2581a", 1), ("b", 1):
        piece = b"\x0a%c%b\x18%c" % (len(text.encode()), text.encode(), kind)
        model += b"\x0a%c%b" % (len(piece), piece)
    (folder / "pieces.model").write_bytes(model)
    (folder / "rows.txt").write_text("ab\n")
    tokenize = {"op": "sentence_piece_tokenizer", "model": "pieces.model", "out_type": "int"}
    source = {"op": "text_file", "path": "rows.txt"}
    return pipeline(folder / "pieces.json", source, transforms(tokenize, column="text"))
