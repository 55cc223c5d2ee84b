"""Decide whether a write left the object that its address came from, or hit the way back."""

from dataclasses import dataclass
from typing import NamedTuple

from framewatch.abi import PC, Registers
from framewatch.analysis.overwrites.actions import Action
from framewatch.analysis.overwrites.objects import Extent, Objects, objects_of
from framewatch.analysis.overwrites.provenance import Origin, Provenance
from framewatch.analysis.overwrites.reports import STRIDE, Reports, Write
from framewatch.analysis.overwrites.shadow import Shadow
from framewatch.analysis.overwrites.transfers import Transfer
from framewatch.binary.instruction import Flow, Instruction
from framewatch.binary.types import Type
from framewatch.trace import facts
from framewatch.trace.facts import Record
from framewatch.trace.state import Call, State, first_mark

_LEAST_BUFFER = 16


class Manner(NamedTuple):
    """How a write came about, which is all that tells an overflow from a struct without debug information."""

    text: bool = False
    limit: int | None = None
    by_owner: bool = False
    """A byte that the frame's own function stored."""


@dataclass(slots=True)
class _Walk:
    """Where one instruction has been writing through a pointer whose object the code does not tell."""

    origin: Origin | None = None
    call: Call | None = None
    low: int = 0
    high: int = 0
    last: int = 0
    bound: Origin | None = None
    """The array that its first write was in."""


class Overwrites:
    def __init__(self, state: State, provenance: Provenance, shadow: Shadow, reports: Reports) -> None:
        self._state, self._provenance, self._shadow, self._reports = state, provenance, shadow, reports
        self._program = state.run.program
        self._guilty: tuple[Call, Extent] | None = None
        """The inferred buffer that was last found to overflow."""

    def objects(self, call: Call) -> Objects | None:
        if call.entry.kind == facts.IN_LIBRARY:
            return None
        return objects_of(self._program.function(call.entry.function), self._program)

    def plan(self, it: Instruction, objects: Objects | None, wary: bool) -> Action | None:
        """`wary` says that the frame pointer may be false, so that no store is safe by its looks."""
        if not it.stores or it.sp_change or (memory := it.stores[0]).thread_local:
            return None
        place = objects.place_of(it, memory) if objects else None
        if objects is None or place is None:
            return (
                None
                if memory.base is None and memory.scaled is None
                else self._through(memory.base, memory.scaled)
            )
        if memory.base is not None and memory.scaled is not None:
            return self._indexed(it, objects, place)
        if it.address in objects.survey.set_up:
            return None
        if objects.follows_text(place):
            return self._beyond
        aimed = objects.is_wall(place, memory.size) and (objects.plain or place == 0)
        return self._through(None, None) if wary or aimed else None

    def library(self, record: Record, name: str, transfer: Transfer, origin: Origin | None) -> None:
        state, (address, size, _, _, text, limit) = self._state, transfer
        write = Write(record, address, address + size, name)
        if not (origin and origin.extent and self._is_live(origin)):
            origin = self._around(address)
        if origin is None or origin.extent is None:
            self.unattributed(write, len(state.calls))
            return
        high, extent = origin.high, origin.extent
        if extent.type and text:
            end = _text_end(extent.type, address - origin.low)
            high = origin.low + (end if end < extent.type.size else extent.size)
        elif extent.type:
            is_input = self._shadow.get(address, size)
            high = origin.low + (extent.member_end(address - origin.low) if is_input else extent.size)
        if address < origin.low or write.end > high:
            self._escaped(write, origin, high, Manner(text, limit))

    def changed(self, write: Write, frames: int) -> None:
        """For bytes that an unknown function changed. From an object into a wall is an overflow."""
        origin = self._around(write.start) if write.end - write.start > self._state.run.abi.word else None
        objects = origin and origin.depth < frames and self.objects(origin.call)
        if origin and objects and objects.plain and write.end > self._room(origin.depth, write.start)[1]:
            self._reports.outside(write, origin, origin.high)
        else:
            self.unattributed(write, frames)

    def unattributed(self, write: Write, frames: int) -> None:
        """With no object to go by, only the way back of the outermost `frames` frames counts."""
        depth = min(self._depth(write.start), frames - 1)
        if depth >= 0:
            low, high = self._room(depth, write.start)
            if write.start < low or write.end > high:
                self._reports.control(write, frames)

    def _through(self, base: int | None, scaled: int | None) -> Action:
        origins, state, walk = self._provenance.origins, self._state, _Walk()

        def check(_: Registers, record: Record) -> None:
            if not record.writes or record.writes[0][2] != facts.STORED:
                return
            address, data, _kind = record.writes[0]
            origin = (base is not None and origins[base]) or (scaled is not None and origins[scaled]) or None
            if origin is None or not self._is_live(origin):
                self.unattributed(Write(record, address, address + len(data)), len(state.calls))
            elif address < origin.low or address + len(data) > origin.high:
                self._stored(record, address, address + len(data), origin, walk)

        return check

    def _indexed(self, it: Instruction, objects: Objects, place: int) -> Action:
        take, state, walk = self._provenance.taker(it, objects, place), self._state, _Walk()
        origin: Origin | None = None

        def check(_: Registers, record: Record) -> None:
            nonlocal origin
            if origin is None or not state.calls or origin.call is not state.calls[-1]:
                origin = take()
            if origin and record.writes and record.writes[0][2] == facts.STORED:
                address, data, _kind = record.writes[0]
                if address < origin.low or address + len(data) > origin.high:
                    self._stored(record, address, address + len(data), origin, walk)

        return check

    def _beyond(self, _: Registers, record: Record) -> None:
        """For `buf[sizeof buf] = 0`, which the compiler turns into a plain address."""
        for address, _data, kind in record.writes[:1]:
            if kind == facts.STORED and (origin := self._around(address - 1)) and origin.high == address:
                self._reports.outside(Write(record, address, address + 1), origin, origin.high)

    def _stored(self, record: Record, start: int, end: int, origin: Origin, walk: _Walk) -> None:
        calls = self._state.calls
        if origin.extent:
            # Only a store of one byte is held to a member: gcc fills several members through one address.
            high = origin.low + origin.extent.size if origin.extent.type and end - start > 1 else origin.high
            if start < origin.low or end > high:
                manner = Manner(by_owner=end - start == 1 and origin.call is calls[-1])
                self._escaped(Write(record, start, end), origin, high, manner)
            return
        last, walk.last = walk.last, start
        if walk.origin is origin and walk.call is calls[-1]:
            if walk.low <= start and end <= walk.high:
                return
            if walk.bound and abs(start - last) <= STRIDE:
                self._reports.outside(Write(record, start, end), walk.bound, walk.high)
                return
        bound, depth = self._around(start), self._depth(start)
        walk.origin, walk.call, walk.bound = origin, calls[-1], None
        if bound and bound.extent and _is_array(bound.extent) and end <= bound.high:
            walk.low, walk.high, walk.bound = bound.low, bound.high, bound
            return
        walk.low, walk.high = self._room(depth, start) if depth >= 0 else (start, end)
        if start < walk.low or end > walk.high:
            self._reports.control(Write(record, start, end), len(calls))

    def _escaped(self, write: Write, origin: Origin, high: int, manner: Manner) -> None:
        extent, objects = origin.extent, self.objects(origin.call)
        assert extent is not None and objects is not None
        if extent.inferred:
            high = origin.high = origin.low + extent.size
            if origin.low <= write.start and write.end <= high:
                return
            if not self._overflows(write, origin, objects, manner):
                if write.start >= origin.low:
                    extent.size = objects.edge_above(extent.place + write.end - origin.low - 1) - extent.place
                else:
                    self.unattributed(write, len(self._state.calls))
                return
            self._guilty = origin.call, extent
        self._reports.outside(write, origin, high)

    def _overflows(self, write: Write, origin: Origin, objects: Objects, manner: Manner) -> bool:
        """Whether what lies beside an inferred buffer is another variable, and not the rest of a struct."""
        extent, wall = origin.extent, self._room(origin.depth, origin.low)[1]
        assert extent is not None
        if write.start < origin.low:  # hand-written code may well fill a buffer from its end
            return objects.plain and manner.by_owner and not objects.function.by_hand
        if write.end > wall or (
            self._guilty and self._guilty[0] is origin.call and self._guilty[1] is extent
        ):
            return True
        buffer, victim = objects.use(extent.place), objects.use(extent.end)
        if buffer.loaded > 1:
            return False
        unbounded = manner.limit is not None and write.start + manner.limit > wall
        is_input = bool(self._shadow.get(write.start, write.end - write.start))
        # Optimised code reads words from the midst of a buffer too, but seldom from far into a bare one.
        credible = objects.wasteful or (objects.plain and not buffer.size and extent.size >= _LEAST_BUFFER)
        if credible and (manner.text or unbounded or (manner.by_owner and is_input)):
            return True
        # A struct is not given one member's value only to have all of it filled in.
        mark = self._state.mark(origin.high)
        was_set = (
            mark and first_mark(mark.step) > first_mark(origin.call.step) and mark.site != write.record.site
        )
        if not (mark and was_set and victim.written and buffer.size <= 1):
            return False
        return self._state.run.instruction(mark.site).flow is Flow.NEXT and (is_input or manner.by_owner)

    def _is_live(self, origin: Origin) -> bool:
        calls = self._state.calls
        return origin.depth < len(calls) and calls[origin.depth] is origin.call

    def _depth(self, address: int) -> int:
        calls = self._state.calls
        return (
            len(calls) - 1
            if calls and address < calls[-1].entry.return_slot
            else self._state.depth_of(address)
        )

    def _room(self, depth: int, address: int) -> tuple[int, int]:
        call = self._state.calls[depth]
        objects, slot = self.objects(call), call.base
        return objects.room(address, slot) if objects else (0, slot)

    def _around(self, address: int) -> Origin | None:
        """The object that holds an address."""
        state, depth = self._state, self._depth(address)
        if depth < 0 or (objects := self.objects(call := state.calls[depth])) is None:
            return None
        callee = state.calls[depth + 1] if depth + 1 < len(state.calls) else None
        pc = state.run.sites[callee.site].address if callee else state.registers[PC]
        pc = pc or (callee and callee.entry.return_address or 1) - 1
        place = objects.place_at(address, call.base)
        if (extent := objects.extent(place, pc)) is None:
            return None
        low = address + extent.place - place
        return Origin(low, low + extent.size, call, depth, extent)


def _is_array(extent: Extent) -> bool:
    return not extent.inferred and (extent.type is None or extent.type.kind in ("array", "struct"))


def _text_end(kind: Type, offset: int) -> int:
    """Where a string that starts this far into an object must end. A struct's last member may run on."""
    if kind.element and kind.element.kind == "struct" and kind.element.size:
        start = offset - offset % kind.element.size
        end = _text_end(kind.element, offset - start)
        return start + end if end < kind.element.size else kind.size
    members = [each for each in kind.members if 0 <= offset - each.offset < each.type.size]
    if len(members) != 1 or members[0] is kind.members[-1] or members[0].type.kind not in ("array", "struct"):
        return kind.size
    return members[0].offset + _text_end(members[0].type, offset - members[0].offset)
