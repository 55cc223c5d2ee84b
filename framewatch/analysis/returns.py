"""Find the returns that go wrong, and the leaps of the stack pointer."""

from framewatch.abi import SP
from framewatch.phrase import Words, listed, phrase
from framewatch.stack import pointers, slots
from framewatch.stack.frames import Stack
from framewatch.trace import facts
from framewatch.trace.facts import Finding
from framewatch.trace.state import State

_NAMED_PUSHES = 6


def at_return(state: State) -> tuple[Finding, ...]:
    """For a `ret` that is about to run in this state."""
    if not state.calls:
        return ()
    entry, sp = state.calls[-1].entry, state.registers[SP]
    back = state.word(sp)
    if back == entry.return_address or entry.kind == facts.IN_LIBRARY or entry.return_address is None:
        return ()
    run, stack = state.run, Stack(state)
    name, taken = run.program.function(entry.function).name, pointers.described(stack, back)
    if sp == entry.return_slot or state.astray:
        text = phrase("found.wrong_return", name, taken, pointers.described(stack, entry.return_address))
        return (Finding("wrong_return", name, text, slots.RETURN_ADDRESS, None, sp, run.abi.word),)
    if state.pieces and state.pieces[-1].pushed and run.program.starts_function(back):
        return ()  # a push and a ret are one way to jump
    key = "found.lower" if sp < entry.return_slot else "found.higher"
    text = phrase(key, name, run.abi.registers[SP], abs(entry.return_slot - sp), taken)
    undone: list[Words] = [
        phrase(
            "valued", run.program.instruction(piece.pc).text(), run.program.name_at(piece.pc) or hex(piece.pc)
        )
        for piece in state.pieces[-_NAMED_PUSHES:]
    ]
    text = phrase("then", text, phrase("found.never_undone", listed(undone))) if undone else text
    return (Finding("unbalanced_return", name, text, address=sp, size=run.abi.word),)


def at_leap(state: State) -> Finding:
    """For the step that has just sent the stack pointer astray."""
    stack, sp = Stack(state), state.registers[SP]
    name = stack.activation(len(stack) - 1).name
    text = phrase("found.leap", state.run.abi.registers[SP], pointers.described(stack, sp), name)
    return Finding("stack_pointer_leap", name, text, address=sp)
