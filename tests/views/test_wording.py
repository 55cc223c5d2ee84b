"""Everything that can be said can be said in both languages."""

import importlib
import pkgutil
import re
from collections import Counter
from pathlib import Path
from string import Formatter

import pytest

import framewatch
from framewatch.phrase import phrase
from framewatch.views import wording

TABLE = wording.table()
PACKAGE = Path(framewatch.__file__).parent
HANGUL = re.compile("[가-힣]")


def gaps(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_each_wording_has_a_korean_one_with_the_same_values():
    for key, (english, korean) in TABLE.items():
        assert gaps(english) == gaps(korean), key
        has_words = re.search(r"[a-z]{3,} [a-z]{2,}", re.sub(r"{.*?}", "", english))
        assert korean and (HANGUL.search(korean) or not has_words), key
        assert not HANGUL.search(english), key


def test_no_key_stands_in_two_tables():
    modules = [
        importlib.import_module(f"{wording.__name__}.{m.name}")
        for m in pkgutil.iter_modules(wording.__path__)
    ]
    assert [key for key, count in Counter(k for m in modules for k in m.WORDS).items() if count > 1] == []


def test_each_key_in_the_code_has_its_wording():
    families = "|".join({key.partition(".")[0] for key in TABLE if "." in key})
    used = re.compile(rf'(?:phrase|word)\(\s*"([\w.-]*\w)"[,)]|"((?:{families})\.[a-z_.-]*[a-z])"')
    sources = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "wording"]
    keys = {a or b for path in sources for a, b in used.findall(path.read_text(encoding="utf-8"))}
    assert len(keys) > 100
    assert {key for key in keys - set(TABLE) if not key.endswith((".css", ".js", ".html", ".svg"))} == set()


@pytest.mark.parametrize("name", framewatch.samples())
def test_each_step_of_a_sample_is_explained_in_korean(name):
    with framewatch.watch(name, default_bits=(32, 64), stdin=b"1\n") as events:
        said = [framewatch.say(each.explanation, "ko") for each in events if hasattr(each, "explanation")]
    assert said and all(HANGUL.search(text) and not re.search(r"\[\w+\.\w+\]", text) for text in said)


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        (3, "eax에 3을 넣습니다."),
        (2, "eax에 2를 넣습니다."),
        (phrase("kind.canary"), "eax에 카나리를 넣습니다."),
    ],
)
def test_a_korean_particle_agrees_with_its_word(value, sentence):
    assert framewatch.say(phrase("do.put", value, "eax"), "ko") == sentence


def test_english_counts_agree():
    assert [str(phrase("bytes", n)) for n in (1, 2)] == ["1 byte", "2 bytes"]
