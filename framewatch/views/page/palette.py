"""The colours of the page and the diagram, each for a light and a dark background.

Red is kept for damage and yellow for a write, so no frame has either. Neighbouring frames differ along the
blue-yellow axis, which the common kinds of colour blindness leave intact. No meaning rests on colour alone.
"""

_BASE = {
    "ground": ("#f4f3ef", "#0e1116"),
    "paper": ("#ffffff", "#171b22"),
    "ink": ("#1b2029", "#e8ebf0"),
    "faint": ("#565e6c", "#a3acba"),
    "rule": ("#dddcd6", "#2e3541"),
    "edge": ("#a6abb5", "#566070"),
    "hatch": ("#e9e9e6", "#252b35"),
    "write": ("#8a5d00", "#f5c84c"),
    "write-wash": ("#ffefae", "#40350f"),
    "damage": ("#b81c1c", "#ff8f85"),
    "damage-wash": ("#ffe4e0", "#45191a"),
}
_FRAMES = (("#1f5bc4", "#7fb0ff"), ("#08706c", "#56cfc0"), ("#7440bd", "#c3a2ff"), ("#456b12", "#a3d16e"))
HUES = len(_FRAMES)
_TINTS = {"": (1.0, 1.0), "-wash": (0.06, 0.08), "-tint": (0.16, 0.19), "-edge": (0.5, 0.5)}
"""How much of a frame's colour is mixed into the paper."""


def _mixed(colour: str, paper: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(paper[1:]), strict=True)
    return "#" + bytes(round(a * share + b * (1 - share)) for a, b in pairs).hex()


def _theme(n: int) -> dict[str, str]:
    return {name: pair[n] for name, pair in _BASE.items()} | {
        f"hue{hue}{suffix}": _mixed(pair[n], _BASE["paper"][n], shares[n])
        for hue, pair in enumerate(_FRAMES)
        for suffix, shares in _TINTS.items()
    }


LIGHT, DARK = _theme(0), _theme(1)
SANS = (
    "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, "
    "'Apple SD Gothic Neo', 'Malgun Gothic', 'Noto Sans CJK KR', sans-serif"
)
MONO = (
    "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', "
    "'Apple SD Gothic Neo', 'Malgun Gothic', 'Noto Sans CJK KR', monospace"
)
