"""Put the panes together into a screenful, and tell what lies under the mouse."""

from collections.abc import Sequence
from typing import NamedTuple

from framewatch.views.lines import Line
from framewatch.views.viewer import arrangement, bars
from framewatch.views.viewer.arrangement import PANES, Box
from framewatch.views.viewer.pane import fitted
from framewatch.views.viewer.session import Session

_SMALLEST = 40, 10
"""A terminal smaller than this shows the top left corner."""
_USUAL_STORY = 4
"""Lines that most stories fit in, so that the stack below stays put."""


class Area(NamedTuple):
    pane: str
    columns: range
    rows: range
    tab: bool = False


class Screen:
    """One drawing of a session."""

    def __init__(self, session: Session, width: int, height: int) -> None:
        self._session, self._areas = session, list[Area]()
        width, height = max(width, _SMALLEST[0]), max(height, _SMALLEST[1])
        top, self._track = bars.timeline(session, width)
        if session.helping:
            body = self._box(Box(["help"], height - 2), 0, 1, width)
        else:
            whole = [(width, [(" ".join(PANES[1:]), 1)])]
            body = self._body(whole if session.zoomed else arrangement.columns(width, height), height - 2)
        self.lines: list[Line] = [fitted(top, width), *body, fitted(bars.footer(session, width), width)]

    def click(self, x: int, y: int) -> None:
        """A second click on a slot or a call goes to it."""
        session, area = self._session, self._at(x, y)
        session.message = session.question = None
        if session.helping:
            session.helping = False
        elif y == 0 and x in self._track:
            session.jump(bars.step_at(session, self._track, x))
        elif area:
            session.turn_to(area.pane)
            if not area.tab and session.panes[area.pane].point(y - area.rows.start):
                session.choose()

    def scroll(self, x: int, y: int, rows: int) -> None:
        if area := self._at(x, y):
            self._session.panes[area.pane].move(rows)

    def _at(self, x: int, y: int) -> Area | None:
        return next((area for area in self._areas if x in area.columns and y in area.rows), None)

    def _body(self, columns: Sequence[tuple[int, arrangement.Column]], height: int) -> list[Line]:
        drawn, x = [], 0
        for width, column in columns:
            lines = [] if x else self._story(width, height)
            for box in arrangement.boxes(column, height - len(lines), self._session.focus):
                lines += self._box(box, x, 1 + len(lines), width)
            drawn.append([[("│", "rule"), *line] for line in lines] if x else lines)
            x += width + 1
        return [[span for line in row for span in line] for row in zip(*drawn, strict=True)]

    def _story(self, width: int, height: int) -> list[Line]:
        """It grows with its findings: to half of the screen, or in focus to nearly all."""
        session = self._session
        most = height - 4 if session.focus == "story" else height // 2
        needed = max(len(session.story.lines(session.step, width)), _USUAL_STORY)
        return self._pane("story", 0, 1, width, min(needed, most))

    def _box(self, box: Box, x: int, y: int, width: int) -> list[Line]:
        if not box.height:
            return []
        shown = next((name for name in self._session.recent if name in box.panes), box.panes[0])
        lines = self._pane(shown, x, y + 1, width, box.height - 1)
        heading, tabs = bars.heading(self._session, box.panes, shown, width)
        for name, span in tabs.items():
            self._areas.append(Area(name, range(x + span.start, x + span.stop), range(y, y + 1), tab=True))
        return [heading, *lines]

    def _pane(self, name: str, x: int, y: int, width: int, height: int) -> list[Line]:
        session = self._session
        if name == session.focus:
            session.page = height
        self._areas.append(Area(name, range(x, x + width), range(y, y + height)))
        lines = session.panes[name].draw(session.step, width, height)[:height] if height else []
        return [fitted(line, width) for line in (*lines, *[()] * (height - len(lines)))]
