"""The text transforms whose reference is MindSpore's own."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from both_mindspores import compare
from command import needs
from mindspore.dataset import GeneratorDataset
from mindspore.dataset import text as theirs
from texts import AWKWARD, assert_same, shuffled_scraps, transformed

JIEBA = Path("/usr/lib/python3/dist-packages/jieba")

# MindSpore's strings end at a NUL, and it gives one empty token where there are none.
TEXTS = [text for text in AWKWARD + shuffled_scraps(1000) if "\0" not in text and text.strip()]

CASES = [
    ("case_fold", {}, theirs.CaseFold()),
    *(
        ("normalize_utf8", {"normalize_form": form}, theirs.NormalizeUTF8(theirs.NormalizeForm[form.upper()]))
        for form in ("nfc", "nfkc", "nfd", "nfkd")
    ),
    (
        "regex_replace",
        {"pattern": r"(\w)(\W+)", "replace": "$2<$1>"},
        theirs.RegexReplace(r"(\w)(\W+)", "$2<$1>"),
    ),
    ("whitespace_tokenizer", {"with_offsets": True}, theirs.WhitespaceTokenizer(with_offsets=True)),
    ("unicode_char_tokenizer", {"with_offsets": True}, theirs.UnicodeCharTokenizer(with_offsets=True)),
    (
        "regex_tokenizer",
        {"delim_pattern": r"\s+|\p{P}", "keep_delim_pattern": r"\p{P}", "with_offsets": True},
        theirs.RegexTokenizer(r"\s+|\p{P}", r"\p{P}", with_offsets=True),
    ),
]


def results_of(transform, texts):
    columns = ["text", "starts", "limits"] if getattr(transform, "with_offsets", False) else ["text"]
    data = GeneratorDataset([(np.array(text),) for text in texts], ["text"], shuffle=False)
    data = data.map(transform, ["text"], columns, num_parallel_workers=1)
    rows = [
        [value.tolist() for value in row]
        for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    ]
    return [row if len(row) > 1 else row[0] for row in rows]


@pytest.mark.parametrize(("op", "params", "transform"), CASES, ids=[case[0] for case in CASES])
def test_same_as_mindspore(op, params, transform):
    assert_same(TEXTS, transformed(TEXTS, op, **params), results_of(transform, TEXTS))


@pytest.fixture(scope="module")
def hmm_path(tmp_path_factory):
    """The model of Debian's python3-jieba, in cppjieba's format."""
    start, transitions, emissions = (
        runpy.run_path(needs(JIEBA) / "finalseg" / f"prob_{name}.py")["P"]
        for name in ("start", "trans", "emit")
    )
    rows = [start, *(transitions[state] for state in "BEMS")]
    lines = [" ".join(str(row.get(state, -3.14e100)) for state in "BEMS") for row in rows]
    lines += [",".join(f"{key}:{weight}" for key, weight in emissions[state].items()) for state in "BEMS"]
    path = tmp_path_factory.mktemp("jieba") / "hmm_model.utf8"
    path.write_text("\n".join(lines) + "\n")
    return str(path)


@pytest.mark.parametrize("mode", ["mix", "mp", "hmm"])
def test_jieba(hmm_path, mode):
    dictionary = JIEBA / "dict.txt"
    entries = [line.split() for line in dictionary.read_text().splitlines()]
    chance = random.Random(1)
    words = chance.choices([entry[0] for entry in entries], [int(entry[1]) for entry in entries], k=30_000)
    words += [entry[0] for entry in chance.sample(entries, 5000)] + ["\uff0c", "。", "mp3", "1.5", " "] * 500
    chance.shuffle(words)
    texts = ["".join(words[start : start + 20]) for start in range(0, len(words), 20)] + TEXTS
    ours = transformed(
        texts, "jieba_tokenizer", hmm_path=hmm_path, mp_path=str(dictionary), mode=mode, with_offsets=True
    )
    transform = theirs.JiebaTokenizer(
        hmm_path, str(dictionary), theirs.JiebaMode[mode.upper()], with_offsets=True
    )
    assert_same(texts, ours, results_of(transform, texts))


def test_jieba_through_mindspores_interface(hmm_path):
    def make(side):
        tokenizer = side.text.JiebaTokenizer(hmm_path, str(JIEBA / "dict.txt"), side.text.JiebaMode.MP)
        return side.ds.NumpySlicesDataset(["今天天气太好了我们一起去外面玩吧"]).map(tokenizer)

    compare(make)
