"""Put a phrase into English or Korean. Each table beside this file gives a key's two wordings side by side."""

import importlib
import pkgutil
from functools import cache, lru_cache

from framewatch.phrase import Phrase, Words
from framewatch.views.grammar import Gap

LANGUAGES = ("en", "ko")


@cache
def table() -> dict[str, tuple[str, str]]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return {key: texts for module in modules for key, texts in module.WORDS.items()}


@lru_cache(maxsize=8192)
def say(words: Words, lang: str = "en") -> str:
    """The text of a phrase, such as a step's explanation. Anything else is its own text."""
    if not isinstance(words, Phrase):
        return str(words)
    texts = [say(each, lang) for each in words.values]
    try:
        return table()[words.key][LANGUAGES.index(lang)].format(*map(Gap, texts))
    except KeyError, IndexError:  # a later framewatch may have saved a finding that this one cannot word
        return " ".join((f"[{words.key}]", *texts))


def word(key: str, lang: str, *values: Words) -> str:
    return say(Phrase(key, values), lang)


Phrase.english = say
