"""The lines that frame the panes: the timeline on top, each box's heading, and the keys at the bottom."""

from collections.abc import Sequence

from framewatch.analysis.navigation import FORWARD, nearest
from framewatch.views.lines import Line, Span, cells, clipped, printable
from framewatch.views.viewer.arrangement import PANES
from framewatch.views.viewer.pane import fitted, width_of
from framewatch.views.viewer.session import Session
from framewatch.views.wording import say, word

# For each pane, its own keys, which come first; a narrow terminal shows as many as fit.
_HINTS = {
    "stack": (("↑↓", "select"),),
    "slot": (("Enter", "writer"), ("Esc", "unselect")),
    "calls": (("↑↓", "select"), ("Enter", "call")),
    "memory": (("x", "format"), ("m", "address")),
}
_SCROLLING = (("↑↓", "scroll"),)
_USUAL = (("Tab", "pane"), ("n", "line"), ("f", "out"), ("g", "go"), ("z", "zoom"), ("o", "over"))


def timeline(session: Session, width: int) -> tuple[Line, range]:
    """The top line, and the columns of its track."""
    trace, lang, last = session.trace, session.look.lang, len(session.trace) - 1
    name = word("start", lang, clipped(printable(trace.reader.run.start.program), width // 4), trace.bits)
    count = word("view.step", lang, f"{session.step.n:,}".rjust(len(f"{last:,}")), f"{last:,}")
    head = [(f" {name} ", "heading"), (f" {count} ", "title")]
    track = range(width_of(head), max(width - 1, width_of(head) + 2))
    spans: list[Span] = []
    for cell in range(len(track)):
        # The steps that `step_at` would round to this cell.
        low, high = (-(-(2 * cell + side) * max(last, 1) // (2 * len(track) - 2)) for side in (-1, 1))
        finding = nearest(session.findings, low - 1, FORWARD)
        damaged = finding is not None and finding < high
        if low <= session.step.n < high:
            spans.append(("●", "damage" if damaged else "pointer"))
        else:
            spans.append(
                ("!", "damage") if damaged else ("━", "past") if high <= session.step.n else ("─", "faint")
            )
    return [*head, *spans], track


def step_at(session: Session, track: range, column: int) -> int:
    return round((column - track.start) * (len(session.trace) - 1) / (len(track) - 1))


def heading(session: Session, names: Sequence[str], shown: str, width: int) -> tuple[Line, dict[str, range]]:
    """A box's tabs and its pane's remark, and the columns of each tab."""
    lang, pane = session.look.lang, session.panes[shown]
    titles = {name: word("view.pane." + name, lang) for name in names}
    for letters in (None, 3, 0):
        labels = {name: _label(name, titles[name][: None if name == shown else letters]) for name in names}
        if sum(map(cells, labels.values())) < width:
            break
    line, tabs = [("─", "rule")], {}
    for name, label in labels.items():
        tabs[name] = range(width_of(line), width_of(line) + cells(label))
        line.append((label, "heading" if name == session.focus else "tab" if name == shown else "faint"))
    scrolled = " ".join(f"{arrow}{count}" for arrow, count in zip("↑↓", pane.hidden, strict=True) if count)
    room, said = width - width_of(line) - 4, printable(pane.remark)
    remarks = (f"{said}  {scrolled}".strip(), said, said.partition("  ")[0], scrolled)
    remark = next((f" {each} " for each in remarks if 0 < cells(each) <= room), "")
    return [*fitted(line, width - cells(remark) - 1, ("─", "rule")), (remark, "faint"), ("─", "rule")], tabs


def footer(session: Session, width: int) -> Line:
    lang = session.look.lang
    if session.question:
        asked = [(f" {word('view.ask.' + session.question, lang)} ", "heading"), (" " + session.answer, "")]
        example = word("view.example." + session.question, lang) * (not session.answer)
        return [
            *asked,
            (" ", "selected"),
            ("  " + "  ".join([example, *session.completions()[:width]]), "faint"),
        ]
    if session.message:
        return [(" " + say(session.message, lang), "changed")]
    if session.helping:
        return [(" " + word("view.close_help", lang), "faint")]

    def hint(key: str, name: str) -> list[Span]:
        return [(f" {key}", "pointer"), (f" {word('view.hint.' + name, lang)} ", "")]

    own = _HINTS.get(
        "slot" if session.focus == "stack" and session.stack.selection else session.focus, _SCROLLING
    )
    line, last = hint("←→", "step"), [*hint("?", "help"), *hint("q", "quit")]
    for each in (*own, *[("c", "finding")] * bool(session.findings), *_USUAL):
        if width_of([*line, *hint(*each), *last]) <= width:
            line += hint(*each)
    return [*fitted(line, width - width_of(last)), *last]


def _label(name: str, title: str) -> str:
    number = str(PANES.index(name)) if name in PANES else ""
    return f" {f'{number} {title}'.strip()} "
