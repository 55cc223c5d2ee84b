"""Where the user is in a trace, and what each key does about it."""

from collections.abc import Callable
from functools import cached_property

from framewatch.analysis import call_tree, navigation
from framewatch.analysis.navigation import FORWARD
from framewatch.phrase import Phrase, phrase
from framewatch.views.lines import Look
from framewatch.views.viewer import keys
from framewatch.views.viewer.arrangement import PANES
from framewatch.views.viewer.calls import Calls
from framewatch.views.viewer.code import Disassembly, Source
from framewatch.views.viewer.frames import Frames
from framewatch.views.viewer.machine import Map, Registers
from framewatch.views.viewer.memory import Memory
from framewatch.views.viewer.output import Printed
from framewatch.views.viewer.pane import Pane, Recording
from framewatch.views.viewer.story import Story

_LONGEST_ANSWER = 400


class Session:
    def __init__(self, trace: Recording, look: Look, first: int = 0) -> None:
        self.trace, self.look, self.step = trace, look, trace[first]
        crash = [len(trace) - 1] * (trace.reader.end.reason == "signal")
        self.findings = sorted({*(n for n, _ in trace.findings), *crash})
        """The steps that have one. A crash counts."""
        self.story, self.stack, self._calls = Story(trace, look), Frames(trace, look), Calls(trace, look)
        self._memory = Memory(trace, look, self.stack)
        self.panes: dict[str, Pane] = {
            "story": self.story,
            "stack": self.stack,
            "source": Source(trace, look),
            "code": Disassembly(trace, look),
            "registers": Registers(trace, look),
            "memory": self._memory,
            "map": Map(trace, look),
            "output": Printed(trace, look),
            "calls": self._calls,
            "help": keys.Help(trace, look),
        }
        self.recent = list(PANES[1:] + PANES[:1])
        """The pane in focus comes first. Of those that share a box, the earliest here is shown."""
        self.page = 1
        """The height of the pane in focus."""
        self.zoomed = self.helping = self.over = False
        self.message: Phrase | None = None
        """Shown until the next key."""
        self.question: str | None = None
        """`go` or `address`, while its answer is being typed."""
        self.answer = ""
        self._origins: list[int] = []

    @property
    def focus(self) -> str:
        return "help" if self.helping else self.recent[0]

    def press(self, key: str) -> None:
        """A printable key is its own text; any other has Textual's name."""
        self.message = None
        if self.question:
            self._type(key)
        elif self.helping and key not in ("up", "down", "pageup", "pagedown"):
            self.helping = False
        elif key in keys.DIRECTED:
            self._directed(*keys.DIRECTED[key])
        elif key in keys.COMMANDS:
            self._commands[keys.COMMANDS[key]]()
        elif len(key) == 1 and "0" <= key < str(len(PANES)):
            self.turn_to(PANES[int(key)])
        elif not key.isascii():
            self.message = phrase("view.latin_keys")

    def paste(self, text: str) -> None:
        """Add to the answer that is being typed."""
        self.answer = (self.answer + text.strip("\r\n"))[:_LONGEST_ANSWER]

    def turn_to(self, name: str) -> None:
        self.recent.sort(key=lambda each: each != name)

    def jump(self, n: int) -> None:
        """A move that `b` undoes."""
        if n != self.step.n:
            self._origins.append(self.step.n)
            self._go(n)

    def choose(self) -> None:
        """Go to the selected call, or to whoever wrote the selected slot."""
        if self.focus != "calls":
            self._to_writer()
        elif self._calls.selection:
            self.jump(self._calls.selection.step)
            self._calls.following = False
        else:
            self.message = phrase("view.select_call")

    def completions(self) -> list[str]:
        return (
            [name for name in self._functions if name.startswith(self.answer)]
            if self.question == "go"
            else []
        )

    @cached_property
    def _functions(self) -> list[str]:
        return call_tree.called(self.trace.reader)

    @cached_property
    def _commands(self) -> dict[str, Callable[[], object]]:
        return {
            "go": lambda: self._ask("go"),
            "address": lambda: self._ask("address"),
            "choose": self.choose,
            "return": self._return,
            "format": self._next_format,
            "zoom": lambda: setattr(self, "zoomed", not self.zoomed),
            "cancel": self._cancel,
            "help": lambda: setattr(self, "helping", True),
            "quit": lambda: setattr(self, "over", True),
        }

    def _go(self, n: int) -> None:
        self.step = self.trace[n]
        for pane in self.panes.values():
            pane.following = True

    def _directed(self, pair: keys.Pair, direction: int) -> None:
        if pair.move:
            n = pair.move(self.trace.reader, self.step.n, direction)
            if n == self.step.n:
                self.message = phrase("view.at_end" if direction == FORWARD else "view.at_start")
            else:
                (self.jump if pair.name == "end" else self._go)(n)
        elif pair.name == "finding":
            self._to_finding(direction)
        elif pair.name == "pane":
            self.turn_to(PANES[1:][(PANES.index(self.focus) - 1 + direction) % len(PANES[1:])])
        elif pair.name == "frame":
            self.turn_to("stack")
            self.stack.select_frame(self.step, direction)
        else:
            self.panes[self.focus].move(direction * (max(self.page // 2, 1) if pair.name == "page" else 1))

    def _to_finding(self, direction: int) -> None:
        """Like gdb's `continue`, it runs to the end if nothing stops it."""
        n = navigation.nearest(self.findings, self.step.n, direction)
        if n is None:
            self.jump((len(self.trace) - 1) * (direction == FORWARD))
            self.message = phrase("view.no_more_findings" if self.findings else "view.no_findings")
        else:
            self.jump(n)
            self.message = phrase("view.finding", self.findings.index(n) + 1, len(self.findings))

    def _to_writer(self) -> None:
        """From the write itself, it goes on to the one before."""
        step, span = self.step, self.stack.selection
        if not span:
            self.turn_to("stack")
            self.message = phrase("view.select_slot")
            return
        n = navigation.last_write(step.state, span.start, len(span))
        again = n == step.n
        if again:
            n = (
                None
                if step.before is None
                else navigation.last_write(step.before.state, span.start, len(span))
            )
        if n is None:
            self.message = phrase("view.first_write" if again else "view.never_written")
        else:
            self.jump(n)
            self.stack.select(span)
            self.message = phrase("view.wrote", f"{n:,}")

    def _return(self) -> None:
        if self._origins:
            self._go(self._origins.pop())
        else:
            self.message = phrase("view.no_jump")

    def _next_format(self) -> None:
        self.turn_to("memory")
        self._memory.next_format()

    def _cancel(self) -> None:
        self.stack.select(range(0))
        self.turn_to("stack")
        self._calls.following, self.zoomed = True, False

    def _ask(self, question: str) -> None:
        self.question, self.answer = question, ""

    def _type(self, key: str) -> None:
        if key == "enter":
            (self._to_place if self.question == "go" else self._to_address)(self.answer.strip())
        if key in ("enter", "escape"):
            self.question = None
        elif key == "backspace":
            self.answer = self.answer[:-1]
        elif key == "tab":
            self.answer = next(iter(self.completions()), self.answer)
        elif len(key) == 1 or key == "space":
            self.paste(key.replace("space", " "))

    def _to_place(self, place: str) -> None:
        digits, last = place.replace(",", ""), len(self.trace) - 1
        if digits.isdecimal():
            if int(digits) <= last:
                self.jump(int(digits))
            else:
                self.message = phrase("view.no_step", place, f"{last:,}")
        elif (n := call_tree.next_entry(self.trace.reader, place, self.step.n)) is not None:
            self.jump(n)
        elif place:
            self.message = phrase("view.no_function", place)

    def _to_address(self, place: str) -> None:
        if self._memory.show(self.step, place):
            self.turn_to("memory")
        else:
            self.message = phrase("view.no_address", place)
