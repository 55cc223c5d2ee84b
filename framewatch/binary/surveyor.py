"""Follow each path through a function's code, tracking what the registers hold, to make its survey."""

from collections import deque
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple, Protocol

from framewatch.abi import AX, Abi
from framewatch.binary.elf import Span
from framewatch.binary.instruction import Flow, Instruction, Memory, Operand, Register
from framewatch.binary.survey import REALIGNED, Purpose, Role, Survey

MAX_INSTRUCTIONS = 200_000
_PAGE = 4096
_MOVES = ("mov", "movss", "movsd", "movd", "movq", "movaps", "movapd", "movups", "movzx", "movsx", "movsxd")


class Code(Protocol):
    """What a survey needs to know of the program around the function."""

    abi: Abi

    def instruction(self, address: int) -> Instruction: ...
    def callee_pops(self, call: Instruction) -> int | None:
        """The bytes of arguments that the callee removes; None if it never returns."""

    def argument_bytes(self, call: Instruction) -> int | None:
        """What the callee takes on the stack, where that is known."""

    def takes_stack(self, call: Instruction) -> bool:
        """Whether the callee may read arguments from the stack."""

    def is_thunk(self, address: int | None) -> bool: ...
    def starts_function(self, address: int) -> bool: ...
    def is_own(self, address: int) -> bool: ...


class Author(Enum):
    """Who wrote the code, where that decides what an instruction is for."""

    HAND = 1
    CLANG = 2
    OTHER = 3


class _Held(NamedTuple):
    """A register's content, where it is not a place."""

    what: str
    source: Register | int | None = None


_UNTOUCHED = _Held("entry")


@dataclass
class _Path:
    holds: dict[str, int | _Held]
    unclaimed: tuple[tuple[int, int], ...] = ()
    """(address, size) of each push or pad that no call has used yet."""
    stored: tuple[int, ...] = ()
    saved: frozenset[str] = frozenset()
    reserved: bool = False

    def fork(self) -> _Path:
        return replace(self, holds=dict(self.holds))


def survey(entry: int, extent: Span | None, code: Code, author: Author) -> Survey:
    return _Surveyor(entry, extent, code, author).run()


class _Surveyor:
    def __init__(self, entry: int, extent: Span | None, code: Code, author: Author) -> None:
        self.entry, self.extent, self.code, self.abi = entry, extent, code, code.abi
        self.sp, self.bp = self.abi.registers[-1], self.abi.registers[self.abi.bp]
        self.by_hand = author is Author.HAND
        fills = not self.by_hand and (author is Author.CLANG or self.abi.bits == 64)
        self.filler = self.abi.registers[AX] if fills else None
        """The register that the compiler pushes as a short way to reserve one word."""
        self.found = Survey()
        self.copies_of_sp: list[tuple[int, int]] = []
        self.body: tuple[int, _Path] | None = None

    def run(self) -> Survey:
        names = (*self.abi.shown, *(f"xmm{n}" for n in range(8)))
        start = _Path(dict.fromkeys(names, _UNTOUCHED))
        start.holds[self.sp] = 0
        self.follow(self.entry, start)
        # Switch cases and landing pads have no direct edge; they run in the frame of the function's body.
        address, end = self.extent or (0, 0)
        while address < end and len(self.found.instructions) < MAX_INSTRUCTIONS:
            if address not in self.found.instructions:
                origin, path = self.body or (self.entry, _Path({}))
                self.found.came_from[address] = origin
                self.follow(address, path.fork())
            it = self.code.instruction(address)
            address = it.end if it.code else end  # a symbol may claim more than the file holds
        # A function that allocates copies its stack pointer in order to restore it, not to point at a buffer.
        if not self.found.allocates:
            for place, pc in self.copies_of_sp:
                self.found.use(place, pc).taken = True
        return self.found

    def follow(self, address: int, path: _Path) -> None:
        waiting = deque([(address, path)])
        while waiting and len(self.found.instructions) < MAX_INSTRUCTIONS:
            address, path = waiting.popleft()
            if address in self.found.instructions:
                continue
            instruction = self.found.instructions[address] = self.code.instruction(address)
            self.found.sp_before[address] = self.place(self.sp, path)
            for successor in self.interpret(instruction, path):
                self.found.came_from.setdefault(successor, address)
                # What follows a call comes last: if the callee never returns, another path knows better.
                add = waiting.append if instruction.flow is Flow.CALL else waiting.appendleft
                add((successor, path if successor == instruction.end else path.fork()))

    def interpret(self, it: Instruction, path: _Path) -> list[int]:
        """Apply an instruction to the path, and give the instructions of this function that may follow."""
        self.note_uses(it, path)
        onward = [it.end] if self.continues_at(it.end) else []
        if it.flow is Flow.RETURN:
            self.found.pops = it.sp_change - self.abi.word
        elif it.flow is Flow.CALL:
            return onward if self.call(it, path) else []
        elif it.flow in (Flow.BRANCH, Flow.JUMP):
            if it.target is None and self.place(self.sp, path) != 0:
                self.body = it.address, path.fork()
            inside = it.target is not None and self.jumps_within(it.target, path)
            return ([it.target] if inside and it.target else []) + (onward if it.flow is Flow.BRANCH else [])
        elif it.flow is not Flow.HALT:
            self.compute(it, path)
            return onward
        return []

    def continues_at(self, address: int) -> bool:
        if self.extent and self.extent.holds(address):
            return True
        ended = self.extent and address == self.extent.end
        return not ended and self.code.is_own(address) and not self.code.starts_function(address)

    def jumps_within(self, target: int, path: _Path) -> bool:
        if self.extent and self.extent.holds(target):
            return True
        framed = self.place(self.sp, path) != 0
        return self.code.is_own(target) and (framed or not self.code.starts_function(target))

    def place(self, register: str, path: _Path) -> int | None:
        held = path.holds.get(register)
        return held if isinstance(held, int) else None

    def place_of(self, operand: Operand, path: _Path) -> int | None:
        if not isinstance(operand, Memory) or operand.base is None:
            return None
        base = self.place(self.abi.registers[operand.base], path)
        if base is None and operand.scaled is not None and operand.scale == 1:
            base = self.place(self.abi.registers[operand.scaled], path)
        return None if base is None else base + operand.displacement

    def content(self, operand: Operand, path: _Path) -> int | _Held | None:
        if isinstance(operand, Register):
            held = path.holds.get(operand.full)
            return _Held("entry", operand) if held == _UNTOUCHED else held
        if isinstance(operand, Memory) and operand.thread_local:
            return _Held("canary") if operand.displacement == self.abi.canary_offset else None
        place = self.place_of(operand, path)
        return None if place is None or place < 0 else _Held("passed", place)

    def note_uses(self, it: Instruction, path: _Path) -> None:
        found, sp = self.found, self.place(self.sp, path)
        if not it.mnemonic.startswith(("push", "nop")) and len(set(it.operands)) == len(it.operands):
            found.argument_registers |= {name for name in it.read if path.holds.get(name) == _UNTOUCHED}
        probe = it.mnemonic == "or" and it.operands[1] == 0  # stack-clash protection touches each page
        for n, operand in enumerate(it.operands):
            place = self.place_of(operand, path)
            if not isinstance(operand, Memory) or place is None or probe or it.mnemonic == "nop":
                continue
            if it.mnemonic == "lea" and (self.sp in it.written or it.address - self.entry <= 4 and place > 0):
                continue
            use = found.use(place, it.address)
            if it.mnemonic == "lea" or operand.scaled is not None or it.repeats:
                use.taken = True
                use.indexed |= operand.scaled is not None
            else:
                use.size = max(use.size, operand.size)
                use.written |= n == 0 and bool(it.stores) and not it.sp_change
                use.loaded = max(use.loaded, operand.size if it.loads else 0)
                path.stored += (place,) * (n == 0 and not it.loads and operand.base != self.abi.bp)
            if sp is not None and sp - self.abi.red_zone <= place < sp:
                found.red_zone = min(place, place if found.red_zone is None else found.red_zone)

    def compute(self, it: Instruction, path: _Path) -> None:
        sp = self.place(self.sp, path)
        result: int | _Held | None = None
        match it.mnemonic, it.operands:
            case "leave", _:
                frame = self.place(self.bp, path)
                return self.move_sp(None if frame is None else frame + self.abi.word, path, it)
            case "enter", _ if sp is not None:
                return self.enter(it, sp, path)
            case _ if it.sp_change:
                if it.sp_change < 0:
                    self.push(it, path)
                return self.move_sp(None if sp is None else sp + it.sp_change, path, it)
            case _, (Register(full=self.sp), *_) if self.sp in it.written:
                return self.adjust_sp(it, path)
            case "lea", (Register(), Memory(scaled=None) as source):
                result = self.place_of(source, path)
            case "add" | "sub", (Register(full=name), int(amount)) if (
                base := self.place(name, path)
            ) is not None:
                result = base + (amount if it.mnemonic == "add" else -amount)
                self.found.use(result, it.address).taken = True
            case mnemonic, (Register(full=name), source) if mnemonic in _MOVES:
                result = self.content(source, path)
                if isinstance(source, Register) and source.full == self.sp and sp is not None:
                    self.copy_sp(it, name, sp)
            case mnemonic, (Memory() as to, Register() as source) if mnemonic in _MOVES:
                self.store(it, self.place_of(to, path), self.content(source, path), path)
        for name in it.written:
            path.holds.pop(name, None)
        if result is not None and isinstance(it.operands[0], Register):
            path.holds[it.operands[0].full] = result
        return None

    def enter(self, it: Instruction, sp: int, path: _Path) -> None:
        """A whole prologue in one instruction."""
        found, frame = self.found, sp - self.abi.word
        found.roles[it.address], found.saved[frame], found.frame_pointer = (
            Role(Purpose.RESERVE),
            self.bp,
            frame,
        )
        self.move_sp(sp + it.sp_change, path, it)
        path.holds[self.bp], path.reserved = frame, True

    def copy_sp(self, it: Instruction, register: str, sp: int) -> None:
        found = self.found
        if register == self.bp and found.saved.get(sp) == self.bp:
            found.frame_pointer = sp
            found.set_up.add(it.address)
            push = next(pc for pc, role in found.roles.items() if role.register == self.bp)
            found.roles[push] = Role(Purpose.SAVE_FRAME_POINTER, self.bp)
        elif sp != 0:
            self.copies_of_sp.append((sp, it.address))

    def store(self, it: Instruction, place: int | None, held: int | _Held | None, path: _Path) -> None:
        if place is None or not isinstance(held, _Held):
            return
        if held.what == "canary":
            self.found.canary = place
        elif held.source is None or place in self.found.arrivals or place >= 0:
            return
        elif isinstance(held.source, Register) and held.source.full in self.abi.callee_saved:
            self.found.saved[place] = held.source.full
        else:
            self.found.arrivals[place] = held.source
        (self.found.copies if held.what == "passed" else self.found.set_up).add(it.address)

    def push(self, it: Instruction, path: _Path) -> None:
        operand = it.operands[0] if it.operands and it.mnemonic == "push" else 0
        held, sp = self.content(operand, path), self.place(self.sp, path)
        name = operand.full if isinstance(operand, Register) else ""
        untouched = isinstance(held, _Held) and held.source == operand and name not in path.saved
        if untouched and name in self.abi.callee_saved:
            role = Role(Purpose.SAVE_REGISTER, name)
        elif self.found.realignment and held == _Held("passed", 0):
            role = Role(Purpose.COPY_RETURN_ADDRESS)
        elif self.found.realignment and held == self.abi.word and not path.reserved:
            role = Role(Purpose.SAVE_ARGUMENT_POINTER, name)
        elif untouched and name == self.filler and not path.reserved:
            role, path.reserved = Role(Purpose.RESERVE), True
        else:
            role = Role(Purpose.PUSH)
            path.unclaimed += ((it.address, -it.sp_change),)
        self.found.roles[it.address] = role
        if name == self.sp and sp is not None:
            self.copies_of_sp.append((sp, it.address))
        if role.register and sp is not None:
            path.saved |= {name}
            self.found.saved[sp + it.sp_change] = name

    def adjust_sp(self, it: Instruction, path: _Path) -> None:
        sp, roles = self.place(self.sp, path), self.found.roles
        match it.mnemonic, it.operands[1:]:
            case "add" | "sub", (int(amount),):
                change = self.abi.signed(amount if it.mnemonic == "add" else -amount)
            case "lea", (Memory(base=base, scaled=None, displacement=change),) if base == self.abi.index(
                self.sp
            ):
                pass
            case "and", (int(mask),):
                roles[it.address] = Role(Purpose.REALIGN)
                first = sp is not None and self.found.realignment is None
                if first and sp is not None:
                    self.found.realignment = sp, -self.abi.signed(mask)
                return self.move_sp(REALIGNED if first else None, path, it)
            case _:
                source = it.operands[-1]
                held = self.place_of(source, path) if it.mnemonic == "lea" else self.content(source, path)
                known = isinstance(held, int) and it.mnemonic in ("mov", "lea")
                if not known and not it.restores_sp:
                    roles[it.address] = Role(Purpose.ALLOCATE)
                return self.move_sp(held if known and isinstance(held, int) else None, path, it)
        if it.address in self.found.repayments:
            roles[it.address] = Role(Purpose.RESERVE)
        elif change < 0 and (not path.reserved and not path.unclaimed or change <= -_PAGE):
            roles[it.address], path.reserved = Role(Purpose.RESERVE), change != -_PAGE
        elif change < 0:
            roles[it.address] = Role(Purpose.RESERVE if self.by_hand else Purpose.ALIGN_CALL)
            path.unclaimed += ((it.address, -change),)
        return self.move_sp(None if sp is None else sp + change, path, it)

    def move_sp(self, place: int | None, path: _Path, it: Instruction) -> None:
        for name in it.written:
            path.holds.pop(name, None)
        if place is not None:
            path.holds[self.sp], starts = place, self.found.sp_before
            path.unclaimed = tuple(
                each for each in path.unclaimed if (start := starts[each[0]]) is None or start > place
            )
        elif it.mnemonic == "pop":
            path.unclaimed = path.unclaimed[:-1]

    def reclaim_padding(self, call: Instruction, place: int, position: int, size: int) -> None:
        """Without locals, the first `sub` looks like the frame's room, until the clean-up undoes it."""
        found = self.found
        for address, role in found.roles.items() if 0 < size < 16 else ():
            matches = role.purpose is Purpose.RESERVE and found.sp_before[address] == place + size
            if (
                matches
                and found.frame_pointer is not None
                and not any(0 <= each - place < size for each in found.uses)
            ):
                found.roles[address] = Role(Purpose.ALIGN_CALL, call=call.address, position=position)

    def claim_pushes(self, call: Instruction, path: _Path, removed: int, returns: bool) -> int:
        """Give their bytes. Saving space, gcc pads with pushes and removes arguments late or in part."""
        wanted = None if self.by_hand or not path.unclaimed else self.code.argument_bytes(call)
        nests, position = returns and not self.abi.argument_registers, 0
        while path.unclaimed and (not removed or position < max(removed, wanted or 0)):
            address, size = path.unclaimed[-1]
            padding = self.found.roles[address].purpose in (Purpose.ALIGN_CALL, Purpose.RESERVE)
            spare = wanted is not None and position >= wanted
            if spare and nests and not (padding or removed):  # it may be for a call around this one
                break
            purpose = Purpose.ALIGN_CALL if padding or spare else Purpose.ARGUMENT
            self.found.roles[address] = Role(purpose, call=call.address, position=position)
            position, path.unclaimed = position + size, path.unclaimed[:-1]
        return position

    def call(self, it: Instruction, path: _Path) -> bool:
        """Hand the pending pushes to the callee; say whether it returns."""
        if self.code.is_thunk(it.target):
            for name in self.code.instruction(it.target or 0).written:
                path.holds.pop(name, None)
            return True
        pops, sp = self.code.callee_pops(it), self.place(self.sp, path)
        removed, after = pops or 0, self.code.instruction(it.end)
        match after.mnemonic, after.operands:
            case "add", (Register(full=self.sp), int(amount)):
                removed += amount
            case mnemonic, _ if not self.by_hand and removed == self.abi.word and mnemonic != "pop":
                removed = 0  # a callee that returns a struct pops its address alone; the rest goes later
        if self.body is None:
            self.body = it.address, _Path({name: v for name, v in path.holds.items() if name == self.bp})
            if sp is not None:
                self.body[1].holds[self.sp] = sp + sum(size for _, size in path.unclaimed)
            self.body[1].reserved = True
        # Hand-written code pushes registers around a call just to keep them.
        passes = not self.by_hand or removed or self.code.takes_stack(it)
        position = self.claim_pushes(it, path, removed, returns=pops is not None) if passes else 0
        if pops and not position and after.mnemonic == "sub" and after.operands[1:] == (pops,):
            self.found.repayments.add(after.address)
        if position and sp is not None:
            self.reclaim_padding(it, sp + position, position, removed - position)
        place = sp
        while passes and place is not None and place in path.stored:
            self.found.uses[place].passed = True
            place += max(self.found.uses[place].size, self.abi.word)
        path.stored, path.reserved = (), True
        path.holds = {name: held for name, held in path.holds.items() if name in self.abi.callee_saved}
        if sp is not None:
            path.holds[self.sp] = sp + (pops or 0)
        return pops is not None
