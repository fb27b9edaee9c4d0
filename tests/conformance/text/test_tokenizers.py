"""The tokenizers of published models, against Hugging Face's tokenizers and SentencePiece."""

import json
import unicodedata
from pathlib import Path

import pytest
import sentencepiece
from huggingface_hub import hf_hub_download
from texts import CORPORA, assert_same, transformed
from tokenizers import Tokenizer, Truncation

BERTS = [f"google-bert/bert-base-{name}" for name in ("uncased", "cased", "multilingual-cased")]
GPT2, ROBERTA = "openai-community/gpt2", "FacebookAI/roberta-base"
SENTENCE_PIECES = {
    "google-t5/t5-small": "spiece.model",
    "FacebookAI/xlm-roberta-base": "sentencepiece.bpe.model",
}


@pytest.fixture(params=CORPORA)
def texts(request):
    return CORPORA[request.param]()


@pytest.fixture(scope="module")
def characters():
    """Every character that this Python knows."""
    return [chr(code) for code in range(0x110000) if unicodedata.category(chr(code)) not in ("Cn", "Cs")]


def reference(model, add_prefix_space=False):
    settings = json.loads(Path(hf_hub_download(model, "tokenizer.json")).read_text())
    if add_prefix_space:
        settings["pre_tokenizer"]["add_prefix_space"] = True
    return Tokenizer.from_str(json.dumps(settings))


def ids_of(tokenizer, texts, **options):
    return [encoding.ids for encoding in tokenizer.compile().encode_batch(texts, **options)]


def bert(model, texts, **params):
    vocab = hf_hub_download(model, "vocab.txt")
    return transformed(texts, "bert_tokenizer", vocab=vocab, lower_case=model.endswith("uncased"), **params)


def bpe(model, texts, **params):
    return transformed(texts, "bpe_tokenizer", tokenizer=hf_hub_download(model, "tokenizer.json"), **params)


MODELS = {**dict.fromkeys(BERTS, bert), GPT2: bpe, ROBERTA: bpe}


@pytest.mark.parametrize("model", MODELS)
def test_ids(model, texts):
    assert_same(texts, MODELS[model](model, texts, out_type="int"), ids_of(reference(model), texts))


@pytest.mark.parametrize("model", MODELS)
def test_strings(model, texts):
    tokenizer = reference(model).compile()
    expected = [tokenizer.tokenize(text, add_special_tokens=False) for text in texts]
    assert_same(texts, MODELS[model](model, texts), expected)


@pytest.mark.parametrize("model", [BERTS[0], GPT2, ROBERTA])
def test_max_length(model, texts):
    expected = ids_of(reference(model), texts, truncation=Truncation(9))
    assert_same(texts, MODELS[model](model, texts, out_type="int", max_length=9), expected)


@pytest.mark.parametrize("model", [*BERTS, GPT2])
def test_every_character(model, characters):
    texts = [f"a{character}b {character} 1{character}'s" for character in characters]
    assert_same(texts, MODELS[model](model, texts, out_type="int"), ids_of(reference(model), texts))


@pytest.mark.parametrize("add_prefix_space", [False, True])
def test_vocab_and_merges(texts, add_prefix_space):
    ours = transformed(
        texts,
        "bpe_tokenizer",
        vocab=hf_hub_download(GPT2, "vocab.json"),
        merges=hf_hub_download(GPT2, "merges.txt"),
        special_tokens=["<|endoftext|>"],
        add_prefix_space=add_prefix_space,
        out_type="int",
    )
    assert_same(texts, ours, ids_of(reference(GPT2, add_prefix_space), texts))


@pytest.mark.parametrize(("model", "add_prefix_space"), [(GPT2, False), (ROBERTA, True)])
def test_a_file_saved_by_this_version(model, add_prefix_space, texts, tmp_path):
    tokenizer = reference(model, add_prefix_space)
    path = str(tmp_path / "tokenizer.json")
    tokenizer.save(path)
    ours = transformed(texts, "bpe_tokenizer", tokenizer=path, out_type="int")
    assert_same(texts, ours, ids_of(tokenizer, texts))


@pytest.mark.parametrize("model", SENTENCE_PIECES)
@pytest.mark.parametrize(("out_type", "params"), [("string", {}), ("int", {}), ("int", {"add_eos": True})])
def test_sentence_piece(model, texts, out_type, params):
    path = hf_hub_download(model, SENTENCE_PIECES[model])
    processor = sentencepiece.SentencePieceProcessor(model_file=path)
    expected = processor.encode(texts, out_type=int if out_type == "int" else str, **params)
    ours = transformed(texts, "sentence_piece_tokenizer", model=path, out_type=out_type, **params)
    assert_same(texts, ours, expected)
