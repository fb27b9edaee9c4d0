"""Awkward text, with the files that each list of transforms reads."""

import json

from fuzzing import joined
from texts import AWKWARD

WORDS = ["[UNK]", "[CLS]", "[SEP]", "a", "##b", "two", "##s", "caf", "##e"]
DICTIONARY = "北京 50 n\n天安门 10\n天 3\n"
MARKOV_MODEL = "#start\n" + "-1 -2 -3.14e+100 -1\n" * 5 + "我:-1,爱:-9\n爱:-1\n日:-1\n我:-2\n"


def byte_level_tokens():
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [*map(chr, printable), *map(chr, range(256, 324)), "tw", "two", "\u0120a"]


def as_json(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def numbered(tokens):
    return {token: number for number, token in enumerate(tokens)}


def tokenizer_files():
    added = [{"content": "<mask>", "id": 900, "lstrip": True}, {"content": "<s>", "id": 901, "rstrip": True}]
    roberta = {"type": "RobertaProcessing", "cls": ["<s>", 901], "sep": ["</s>", 902]}
    template = {"type": "TemplateProcessing", "single": [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]}
    for post_processor in roberta, template:
        yield as_json(
            {
                "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True},
                "post_processor": post_processor,
                "added_tokens": added,
                "model": {"merges": ["t w", ["tw", "o"]], "vocab": numbered(byte_level_tokens())},
            }
        )


def seeds():
    lines = "\n".join(WORDS)
    files = [(0, lines, ""), (1, lines, ""), (2, "", as_json(numbered(WORDS)))]
    files += [(3, "#version: 0.2\nt w\ntw o\n\u0120 a\n", as_json(numbered(byte_level_tokens())))]
    files += [(4, "", tokenizer) for tokenizer in tokenizer_files()]
    files += [(5, DICTIONARY, MARKOV_MODEL), (6, "a,1\r\ntwo ,2\n", ""), (7, "", ""), (8, "", "")]
    for choice, first, second in files:
        for text in " ".join(AWKWARD[2:8]), " ".join(AWKWARD[8:13]):
            yield bytes([0, choice]) + joined(text.encode(), first.encode(), second.encode())
    yield b"\0\x09" + b"1 -32768 +7"
    yield b"\0\x0a" + b"1.5 -1e4 inf"
