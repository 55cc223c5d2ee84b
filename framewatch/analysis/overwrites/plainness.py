"""Tell unoptimised code, in which an address means what the source meant, from code where it may not."""

from itertools import pairwise

from framewatch.abi import AX, SP
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow, Instruction, Memory, Register

_LONGEST_BLOCK = 40
_FILLING_LOOP = 5
"""Instructions in the loop with which gcc initialises an array, even without optimising."""


def is_plain(function: Function) -> bool:
    """As the debug information says; failing that, whether no register carries a value across a branch."""
    survey, module = function.survey, function.module
    if survey.frame_pointer is None or module is None:
        return False
    if function.debug:
        said = module.dwarf.was_optimised(function.entry - function.bias)
        if function.optimised or said is not None:
            return not function.optimised and not said
    branches = [it for it in survey.instructions.values() if it.flow in (Flow.BRANCH, Flow.JUMP)]
    branches = [it for it in branches if it.target and not _fills(function, it)]
    starts = {it.target for it in branches} | {it.end for it in branches if it.flow is Flow.BRANCH}
    loops = {it.target for it in branches if (it.target or 0) < it.address}
    return not any(_inherits(function, start or 0, start in loops) for start in starts)


def is_wasteful(function: Function) -> bool:
    """Whether it does something that no optimiser would leave. Short optimised code can look plain."""
    code = sorted(function.survey.instructions.values(), key=lambda it: it.address)
    sp, bp = function.abi.sp, function.abi.bp
    for first, second in pairwise(code):
        match (first.mnemonic, *first.operands), (second.mnemonic, *second.operands):
            case ("nop",), ("leave",) | ("pop", _):
                return True
            case ("add", Register(position=a), _), ("sub", Register(position=b), _) if a == b == sp:
                return True
            case ("mov", Memory(base=base) as stored, _), ("mov" | "cmp", *used) if (
                base == bp and stored in used[1:]
            ):
                return True
            case ("lea", Register(name="rax"), Memory(base=base)), ("mov", *_) if base == bp and _is_relayed(
                code, first
            ):
                return True
            case ("jmp", target), _ if target == first.end:
                return True
            case ("mov", Register(name="al"), 0), ("call", _):
                return True
    return False


def _is_relayed(code: list[Instruction], lea: Instruction) -> bool:
    """Whether an address is worked out in rax only to be moved to where a call wants it."""
    texts = [it.text() for it in code if 0 < it.address - lea.address < 16]
    return "mov rdi, rax" in texts or "mov rsi, rax" in texts


def _fills(function: Function, branch: Instruction) -> bool:
    it = function.survey.instructions.get(branch.target or 0)
    for _ in range(_FILLING_LOOP - 1):
        it = it if it is None or it is branch else function.survey.instructions.get(it.end)
    return branch.mnemonic == "jb" and it is branch


def _inherits(function: Function, address: int, is_loop: bool) -> bool:
    """Whether the code from here reads a register before it writes it."""
    abi, instructions = function.abi, function.survey.instructions
    # The result of `a ? b : c` arrives in eax, and 32-bit position-independent code keeps its base in ebx.
    free = {abi.registers[SP], abi.registers[abi.bp], "ebx", *[abi.registers[AX]] * (not is_loop)}
    for _ in range(_LONGEST_BLOCK):
        if (it := instructions.get(address)) is None or it.flow not in (Flow.NEXT, Flow.CALL):
            break
        if it.mnemonic != "nop" and (it.read - free).intersection(abi.shown):
            return True
        free |= it.written if it.flow is Flow.NEXT else set(abi.shown) - set(abi.callee_saved)
        address = it.end
    return False
