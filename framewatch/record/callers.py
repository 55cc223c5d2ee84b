"""Unwind, to find frames whose calls were not watched: those above a late call, and a coroutine's."""

from dataclasses import dataclass

from msgspec.structs import replace

from framewatch.abi import SP, Abi, Registers
from framewatch.binary import expression
from framewatch.binary.expression import Unavailable
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow
from framewatch.binary.module import Module
from framewatch.record.loading import Loader
from framewatch.record.probe import Probe
from framewatch.trace import facts
from framewatch.trace.facts import Entry, Piece
from framewatch.trace.rebuilt import pieces_at


@dataclass
class _Frame:
    """One frame's registers, in the shape that DWARF expressions are evaluated in."""

    abi: Abi
    probe: Probe
    registers: dict[str, int]
    bias: int = 0

    def register(self, name: str) -> int:
        if name not in self.registers:
            raise Unavailable("absent.register")
        return self.registers[name]

    def load(self, address: int, size: int) -> bytes:
        return self.probe.read(address, size)

    def word(self, address: int) -> int:
        return self.probe.word_at(address)

    def entry_register(self, name: str) -> int:
        raise Unavailable("absent.register")

    def cfa(self) -> int:
        raise Unavailable("absent.unsupported")

    frame_base = cfa


def callers(registers: Registers, loader: Loader, probe: Probe, main: int | None) -> list[Entry]:
    """Outermost first, from `main` on, for a function that has just been entered with these registers."""
    abi, program = loader.program.abi, loader.program
    frame = _Frame(abi, probe, dict(zip(abi.registers, registers, strict=True)))
    found: list[Entry] = []
    slot = registers[SP]
    while not (found and found[-1].function == main):
        back, sp = frame.word(slot), slot + abi.word
        frame.registers[abi.registers[SP]] = sp
        function = program.function_at(back - 1) if program.is_own(back - 1) else None
        call = function and next((it for it in function.survey.instructions.values() if it.end == back), None)
        try:
            slot = _unwind(frame, program.module_at(back) or loader.library_at(back), back, function)
        except Unavailable:
            break
        if slot < sp or (function and not (call and call.flow is Flow.CALL)):
            break
        values = tuple((frame.registers | {abi.registers[SP]: slot}).get(name, 0) for name in abi.registers)
        entry = Entry(facts.CALLED, 0, slot, frame.word(slot), registers=values)
        if function and call:
            found.append(
                replace(entry, function=function.entry, pieces=pieces_at(function, call.address, slot, sp))
            )
            continue
        if found and found[-1].kind == facts.IN_LIBRARY:
            sp = found.pop().pieces[0].address
        called = program.instruction(frame.word(slot) - 5)
        name = (called.flow is Flow.CALL and program.callee_name(called)) or loader.name_of(back)
        found.append(replace(entry, kind=facts.IN_LIBRARY, name=name, pieces=(Piece(sp, slot - sp, 0, -1),)))
    while found and found[-1].kind == facts.IN_LIBRARY:
        found.pop()
    return found[::-1]


def _unwind(frame: _Frame, module: Module | None, back: int, function: Function | None) -> int:
    """Give the frame's return slot, and restore the registers that it saved."""
    abi, row = frame.abi, module and module.cfi.row_at(back - 1 - module.bias)
    if module and row:
        rule = row["cfa"]
        if rule.expr is None:
            cfa = frame.register(abi.dwarf_registers[rule.reg]) + rule.offset
        else:
            cfa = expression.number(module.cfi.expression(rule.expr), frame)
        places = {}
        for number, name in enumerate(abi.dwarf_registers):
            if number in row and row[number].type == "OFFSET":
                places[name] = cfa + row[number].arg
            elif number in row and row[number].type == "EXPRESSION":
                places[name] = expression.number(module.cfi.expression(row[number].arg), frame)
        slot = places.get(abi.registers[-3])
    elif function:  # hand-written code has no call-frame information, so read what it pushed
        found, sp = function.survey, frame.register(abi.registers[SP])
        if found.frame_pointer is not None:
            slot = frame.register(abi.registers[abi.bp]) - found.frame_pointer
        else:
            slot = None if (place := found.sp_before.get(back)) is None else sp - place
        slot = None if found.realignment else slot
        places = {name: (slot or 0) + place for place, name in found.saved.items()}
    else:
        slot = None
    if slot is None:
        raise Unavailable("absent.unsupported")
    frame.registers |= {name: frame.word(place) for name, place in places.items() if name in abi.callee_saved}
    return int(slot)
