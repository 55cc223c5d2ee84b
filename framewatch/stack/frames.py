"""The frames at one step, each worked out when it is first asked for."""

from collections.abc import Iterator, Sequence
from typing import overload

from framewatch.abi import PC
from framewatch.phrase import phrase
from framewatch.stack import slots
from framewatch.stack.activation import Activation
from framewatch.stack.blueprint import blueprint
from framewatch.stack.contents import Reading, slot_of
from framewatch.stack.slots import Frame, Place, Slot
from framewatch.stack.tiling import Tiling, tile
from framewatch.trace import facts
from framewatch.trace.state import Call, State

_NEAR = 1 << 26
_REMEMBERED = 30_000


class Memo:
    """What the steps of one run share, so that a step pays only for the frames that it changed."""

    def __init__(self) -> None:
        self.tilings: dict[int, tuple[object, int, Tiling]] = {}
        self.innermost: tuple[int, Tiling, Frame] | None = None
        self.callers: dict[int, tuple[Call, int, int, Frame]] = {}
        self.readings: dict[int, Reading] = {}
        """By address."""

    def trim(self) -> None:
        for table in (self.tilings, self.callers, self.readings):
            if len(table) > _REMEMBERED:
                table.clear()


class Stack(Sequence[Frame]):
    """From the outermost frame to the innermost."""

    def __init__(self, state: State, memo: Memo | None = None) -> None:
        """The state must not change while this is in use."""
        self.state, self.memo = state, memo or Memo()
        self._calls: dict[int, Activation] = {}
        self._tilings: dict[int, Tiling] = {}
        self._innermost: Frame | None = None

    def __len__(self) -> int:
        return len(self.state.calls)

    def __iter__(self) -> Iterator[Frame]:
        return map(self._frame, range(len(self.state.calls)))

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        depths = range(len(self))[index]
        return self._frame(depths) if isinstance(depths, int) else [self._frame(depth) for depth in depths]

    def activation(self, depth: int) -> Activation:
        if depth not in self._calls:
            self._calls[depth] = Activation(self.state, depth)
        return self._calls[depth]

    def tiling(self, depth: int) -> Tiling:
        """A frame's places, without their contents."""
        if depth in self._tilings:
            return self._tilings[depth]
        call = self.activation(depth)
        shape = None if call.library else (blueprint(call.function).in_scope(call.pc), call.frame_pointer)
        key = call.call, call.callee, call.pieces, call.astray, shape
        moment = self.state.outer_change if call.callee else self.state.n
        known, then, tiling = self.memo.tilings.get(depth, (None, 0, None))
        if tiling is None or known != key or not (tiling.steady or then == moment):
            tiling = tile(call, call.bottom, call.top)
            self.memo.trim()
            self.memo.tilings[depth] = key, moment, tiling
        self._tilings[depth] = tiling
        return tiling

    def find(self, address: int) -> tuple[int, Place] | None:
        """The depth of the frame that holds an address, and the place there."""
        calls = self.state.calls
        if not calls or abs(address - calls[0].entry.return_slot) > _NEAR < abs(
            address - calls[-1].entry.return_slot
        ):
            return None
        nearest = self.state.depth_of(address)
        # A parameter lies above its frame's return slot, and a signal's stack may lie anywhere.
        for depth in dict.fromkeys((nearest + 1, nearest, len(calls) - 1)):
            near = 0 <= depth < len(calls) and abs(address - calls[depth].entry.return_slot) < _NEAR
            if near and (place := self.tiling(depth).at(address)):
                return depth, place
        return None

    def _frame(self, depth: int) -> Frame:
        state = self.state
        if depth == len(state.calls) - 1:
            self._innermost = self._innermost or self._build_innermost(depth)
            return self._innermost
        callee, known = state.calls[depth + 1], self.memo.callers.get(depth)
        if known and known[0] is callee and known[1] == state.outer_change and known[2] in (-1, state.n):
            return known[3]
        frame = self._build(depth)
        if known and known[0] is callee and frame.slots == known[3].slots:
            frame = known[3]
        below = callee.entry.return_slot
        dangling = any(
            slot.points_to and 0 < below - int.from_bytes(slot.head, "little") < 1 << 23
            for slot in frame.slots
        )
        self.memo.callers[depth] = callee, state.outer_change, state.n if dangling else -1, frame
        return frame

    def _build_innermost(self, depth: int) -> Frame:
        """Most steps write nothing, and leave the slots of the step before as they were."""
        state, tiling, last = self.state, self.tiling(depth), self.memo.innermost
        quiet = not state.record.writes and state.record.samples is None
        if last and quiet and last[0] == state.n - 1 and last[1] is tiling:
            moved = last[2].line != state.run.program.line_at(state.registers[PC])
            frame = self._build(depth, last[2].slots) if moved or self.activation(depth).inlines else last[2]
        else:
            frame = self._build(depth)
        self.memo.innermost = state.n, tiling, frame
        return frame

    def _build(self, depth: int, found: tuple[Slot, ...] = ()) -> Frame:
        call, tiling = self.activation(depth), self.tiling(depth)
        found = found or tuple(
            [slot_of(place, self) for place in (*reversed(tiling.placed), *tiling.unplaced)]
        )
        if call.library:
            return Frame(call.name, found, library=True, new_stack=call.new_stack)
        function, kind = call.function, call.call.entry.kind
        notes = {
            "frame.earlier": call.call.step < 0,
            "frame.returned_into": kind == facts.RETURNED_INTO,
            "frame.main": function.entry == self.state.run.start.main and function.name != "main",
        }
        note = next((key for key, holds in notes.items() if holds), None)
        return Frame(
            function.name,
            found,
            False,
            function.convention if any(slot.kind == slots.RETURN_ADDRESS for slot in found) else None,
            self.state.run.program.line_at(call.pc),
            tuple(
                name for name, spans in call.inlines if any(span.holds(call.pc - call.bias) for span in spans)
            ),
            kind == facts.JUMPED,
            call.new_stack,
            phrase(note) if note else None,
        )
