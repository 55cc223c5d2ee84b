"""Choose the functions to lay out."""

from collections import deque
from collections.abc import Iterable

from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow
from framewatch.trace.state import Run

UNREACHED_BYTES = 6144
"""Of the code that the run never came to, this much is read unasked. It covers an exercise several times."""
_LONGEST_STUB = 24


def named(run: Run, name: str) -> list[Function]:
    """By symbol or by any address within it. `main` needs no symbol."""
    program = run.program
    found = program.functions_named(name)
    if not found and name == "main" and run.start.main:
        return [program.function(run.start.main)]
    return list(dict.fromkeys(program.function_at(each.entry) or each for each in found))


def every_function(run: Run, observed: Iterable[int]) -> tuple[list[Function], int]:
    """The observed ones, then what they call, then the rest; and how many were left out for their bulk."""
    program = run.program
    chosen = {address: program.function(address) for address in observed if not program.is_thunk(address)}
    declared = sorted(address for module in program.modules for address in module.entries)
    waiting = deque([*(callee for each in chosen.values() for callee in _callees(run, each)), *declared])
    budget, left_out = UNREACHED_BYTES, set()
    while waiting:
        if (address := waiting.popleft()) in chosen or _is_start_up(run, address):
            continue
        function = program.function(address)
        size = function.extent.end - function.extent.start if function.extent else 0
        if size >= budget:
            left_out.add(address)
            continue
        chosen[address] = function
        budget -= size or sum(len(it.code) for it in function.survey.instructions.values())
        waiting.extendleft(_callees(run, function))
    return list(chosen.values()), len(left_out)


def _callees(run: Run, function: Function) -> list[int]:
    calls = (it for it in function.survey.instructions.values() if it.flow is Flow.CALL)
    return [it.target for it in calls if it.target and run.program.is_own(it.target)]


def _is_start_up(run: Run, address: int) -> bool:
    """What the toolchain adds, where no symbol says so: the entry point, thunks, and two small stubs."""
    program, module = run.program, run.program.module_at(address)
    if module is None or program.is_thunk(address) or address == module.elf.entry + module.bias:
        return True
    extent = module.extent_at(address)
    if module.symbol_at(address) or extent is None or extent.end - extent.start > _LONGEST_STUB:
        return False
    code = [it for it in program.function(address).survey.instructions.values() if "endbr" not in it.mnemonic]
    return any(it.flow is Flow.RETURN for it in code[:1]) or any(
        program.callee_name(it) == "__stack_chk_fail" for it in code[-1:]
    )
