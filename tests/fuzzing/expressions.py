"""Any DWARF expression gives a place, or a reason why it has none."""

import random
from contextlib import suppress

from elftools.dwarf.dwarf_expr import DW_OP_name2opcode

from framewatch.abi import ABIS
from framewatch.binary import expression
from tests.fuzzing.originals import EDGES

OPCODES = [code for name, code in DW_OP_name2opcode.items() if not name[-1].isdigit() or name[-1] == "5"]
PUSHES = [DW_OP_name2opcode["DW_OP_" + name] for name in ("lit0", "lit1", "lit31", "call_frame_cfa")]


class Machine:
    """Answers with extreme values, and holds its caller to questions that a real frame can answer."""

    def __init__(self, chance):
        self.chance, self.abi, self.bias = chance, ABIS[chance.choice((32, 64))], 0

    def cfa(self):
        return self.chance.choice(EDGES) & self.abi.mask

    frame_base = cfa

    def register(self, name):
        assert name in self.abi.dwarf_registers
        return self.cfa()

    entry_register = register

    def load(self, address, size):
        assert 0 <= address <= self.abi.mask and 0 < size <= self.abi.word
        return self.chance.randbytes(size)


def run_case(seed, folder):
    chance = random.Random(seed)
    machine, code = Machine(chance), chance.choices(PUSHES, k=chance.randrange(4))
    for _ in range(chance.randrange(1, 5)):
        code += [chance.choice(OPCODES), *_operand(chance)]
    parsed = expression.parsed(code, expression.structs(machine.abi))
    with suppress(expression.Unavailable):
        assert isinstance(expression.locate(parsed, machine), expression.Place)
        assert isinstance(expression.number(parsed, machine), int)


def _operand(chance):
    """Often none, so that the next byte is an operation again. The last jumps back to its own start."""
    edge = chance.choice(EDGES).to_bytes(8, "little")[: chance.choice((1, 2, 4, 8))]
    return chance.choice((b"", b"", b"", edge, chance.randbytes(1), b"\xff" * 12 + b"\1", b"\xfd\xff"))
