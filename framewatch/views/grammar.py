"""Make a wording agree with the value in its gap."""

# Korean particles: the form after a final consonant, and the form after a vowel.
_PARTICLES = {
    "을": ("을", "를"),
    "이": ("이", "가"),
    "은": ("은", "는"),
    "과": ("과", "와"),
    "로": ("으로", "로"),
}
_ENDS_IN_RIEUL, _ENDS_IN_CONSONANT = "178l", "036mn"
"""Digits and Latin letters, as they are read aloud in Korean."""
_RIEUL = 8


class Gap(str):
    """`{0:byte}` gives `1 byte` or `2 bytes`; `{0:을}` gives `3을` or `2를`; `{0:^}` capitalises."""

    def __format__(self, spec: str) -> str:
        text = str(self)
        if spec in _PARTICLES:
            final = _final_consonant(text)
            return text + _PARTICLES[spec][not final or (spec == "로" and final == _RIEUL)]
        if spec == "^":
            return text[:1].upper() + text[1:]
        return f"{text} {spec}{'s' * (text != '1')}" if spec else text


def _final_consonant(text: str) -> int:
    """Its number among Unicode's, or 0. What stands in brackets at the end is not read aloud."""
    spoken = text.rpartition(" (")[0] if text.endswith(")") and " (" in text else text
    last = next((letter for letter in reversed(spoken.lower()) if letter.isalnum()), "")
    if "가" <= last <= "힣":
        return (ord(last) - ord("가")) % 28
    return _RIEUL if last and last in _ENDS_IN_RIEUL else int(bool(last) and last in _ENDS_IN_CONSONANT)
