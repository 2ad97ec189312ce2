"""ONNX's operators on text."""

import itertools
import random

import numpy as np
import pytest

import opcore
from onnx_models import assert_node_agrees, by_onnx_runtime, node_model, run_node
from opcore.testing import check_op, run_op


def texts(*values):
    return np.array(values, object)


def encoded(x):
    return np.array([text.encode() for text in x.flat], object).reshape(x.shape)


WORDS = texts("Straße", "ΟΔΟΣ", "", "THE", "İᾳ")
LOCALE = {"locale": "C.UTF-8", "stopwords": ["The"]}


@pytest.mark.parametrize(
    ("kind", "inputs", "outputs", "attributes"),
    [
        ("StringConcat", [WORDS[:, None], texts("é", "")], 1, {}),
        ("StringConcat", [np.array("a", object)] * 2, 1, {}),
        ("StringSplit", [texts(" a b  c ", "", "a\xa0b")], 2, {"maxsplit": 1}),
        ("StringSplit", [texts(["aé.é.bé."], [""])], 2, {"delimiter": "é."}),
        ("StringSplit", [np.array("a b", object)], 2, {}),
        ("StringNormalizer", [WORDS], 1, {"case_change_action": "UPPER", **LOCALE}),
        ("StringNormalizer", [WORDS[None]], 1, {"case_change_action": "LOWER", **LOCALE}),
        ("StringNormalizer", [WORDS], 1, {"is_case_sensitive": 1, **LOCALE}),
        ("StringNormalizer", [texts(["the"])], 1, LOCALE),
        ("RegexFullMatch", [WORDS], 1, {"pattern": r"\w*"}),
    ],
)
def test_it_agrees_with_onnx_runtime_and_keeps_its_traits(kind, inputs, outputs, attributes):
    assert_node_agrees(kind, inputs, outputs=outputs, **attributes)
    check_op(kind, list(map(encoded, inputs)), attributes, outputs=outputs, domain="ai.onnx")


def test_turkish_keeps_the_dot_of_its_i():
    (y,) = run_node("StringNormalizer", [texts("iş")], case_change_action="UPPER", locale="tr_TR")
    assert y.tolist() == ["İŞ"]


def test_any_ascii_whitespace_separates_words():
    parts, _ = run_node("StringSplit", [texts("a\tb\r\nc")], outputs=2)
    assert parts.tolist() == [["a", "b", "c"]]


LETTERS = "abAk\u212a1\u0663é \v\n-]{,}"
SUBJECTS = texts(
    "", *LETTERS, *map("".join, itertools.product("aAb1é\n", repeat=2)), "a{,2}", "a.b", "aab"
)
PIECES = r"""a b A k é . ^ $ * + ? | ( ) ( )
    (?: (?i) (?i: (?-i) (?s) (?m) (?U) (?P<n> {2} {1,} {,2} { }
    [ ] [^ - [a-b] [^a] []a] [a-] [\d-a] \d \D \w \W \s \S \b \B \A \z \n \x61 \x{e9} \141 \- \Qa.\E
    [[:alpha:]] [[:^space:]1] [^\W1] \pL \p{Nd} \P{Lu} \p{^Ll} [\p{Lu}b] \1 \Z (?= (?<! (?x) \e"""


def test_patterns_mean_what_they_do_in_re2():
    rng, pieces = random.Random(0), PIECES.split()
    patterns = [*pieces, "a$\n", "(?m)a$\n^", "a*+", "a{1001}", r"(?i)[^\W]", "(a(?i)a)a|b"]
    patterns += ["".join(rng.choices(pieces, k=rng.randint(2, 4))) for _ in range(150)]
    subjects, compared = encoded(SUBJECTS), 0
    for pattern in patterns:
        arguments = "RegexFullMatch", [subjects], {"pattern": pattern}
        try:
            (wanted,) = by_onnx_runtime(*node_model("RegexFullMatch", [SUBJECTS], pattern=pattern))
        except Exception:
            with pytest.raises(opcore.NetError, match="cannot be used"):
                run_op(*arguments, domain="ai.onnx")
        else:
            (got,) = run_op(*arguments, domain="ai.onnx")
            assert SUBJECTS[got].tolist() == SUBJECTS[wanted].tolist(), pattern
            compared += 1
    assert compared > 100


@pytest.mark.parametrize("pattern", [r"\p{Greek}", r"\C"])
def test_what_python_cannot_express_is_refused(pattern):
    with pytest.raises(opcore.NetError, match="unsupported"):
        run_node("RegexFullMatch", [WORDS], pattern=pattern)


@pytest.mark.parametrize("seed", range(12))
def test_ngrams_are_counted_as_in_onnx_runtime(seed):
    rng = np.random.default_rng(seed)
    grams = [rng.permutation([*itertools.product(range(3), repeat=n)])[: 3 * n] for n in (1, 2, 3)]
    pool = np.concatenate([each.ravel() for each in grams])
    x = rng.integers(0, 4, [(3, 12), (9,), (2, 2), (0,)][seed % 4])
    shortest = int(rng.integers(1, 4))
    attributes = {
        "mode": ["TF", "IDF", "TFIDF"][seed % 3],
        "min_gram_length": shortest,
        "max_gram_length": int(rng.integers(shortest, 4)),
        "max_skip_count": int(rng.integers(0, 4)),
        "ngram_counts": [0, 3, 15],
        "ngram_indexes": rng.permutation(20)[:18].tolist(),
        "weights": rng.random(18).tolist(),
    }
    check_op("TfIdfVectorizer", [x], {"pool_int64s": pool.tolist(), **attributes}, domain="ai.onnx")
    if seed < 6:
        assert_node_agrees("TfIdfVectorizer", [x], pool_int64s=pool.tolist(), **attributes)
    else:
        words = x.astype(str).astype(object)
        assert_node_agrees("TfIdfVectorizer", [words], pool_strings=[*map(str, pool)], **attributes)


def test_numbers_are_no_text():
    with pytest.raises(opcore.OperatorError, match="takes text, not int64"):
        run_node("StringConcat", [np.array([1])] * 2)
