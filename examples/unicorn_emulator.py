"""Unicorn runs a program's machine code from its entry state: python unicorn_emulator.py TARGET [BITS]

The stack lies at an address of Unicorn's own. Libraries are not emulated: a call into one takes its result
from the recording. So this suits a program that no library calls back.
"""

import sys

import unicorn
from unicorn import x86_const

import framewatch

PAGE, STACK_TOP, STACK_SIZE = 0x1000, 0x7000_0000, 0x10_0000


class Emulator:
    def __init__(self, entry):
        self.cpu = cpu = unicorn.Uc(unicorn.UC_ARCH_X86, getattr(unicorn, f"UC_MODE_{entry.bits}"))
        self.numbers = {name: getattr(x86_const, "UC_X86_REG_" + name.upper()) for name in entry.registers}
        self.sp, self.pc = ("esp", "eip") if entry.bits == 32 else ("rsp", "rip")
        self.shift = STACK_TOP - PAGE - entry.sp // PAGE * PAGE
        self.writes = []
        program = entry.state.run.program.modules[0]
        low, high = program.span.start // PAGE * PAGE, -(-program.span.end // PAGE) * PAGE
        cpu.mem_map(low, high - low)
        for segment in program.elf.segments:
            cpu.mem_write(
                segment.span.start + program.bias, program.elf.read(segment.span.start, segment.stored)
            )
        cpu.mem_map(STACK_TOP - STACK_SIZE, STACK_SIZE + PAGE)
        cpu.mem_write(entry.sp + self.shift, entry.state.memory.read(entry.sp, PAGE))
        real = next(each for each in entry.memory_map if each.start <= entry.sp < each.end)
        cpu.mem_map(real.start, real.end - real.start)  # where argv still points
        for address, data in (
            (entry.sp, entry.state.memory.read(entry.sp, real.end - entry.sp)),
            *entry.state.run.start.arguments,
        ):
            cpu.mem_write(address, data)
        for name, value in entry.registers.items():
            self[name] = value + self.shift * (name == self.sp)
        cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE, self.note_write)
        cpu.hook_add(unicorn.UC_HOOK_MEM_READ_UNMAPPED | unicorn.UC_HOOK_MEM_WRITE_UNMAPPED, self.add_page)

    def __getitem__(self, name):
        return self.cpu.reg_read(self.numbers[name])

    def __setitem__(self, name, value):
        self.cpu.reg_write(self.numbers[name], value)

    def note_write(self, _cpu, _access, address, size, value, _data):
        self.writes.append({"address": address, "bytes": (value % (1 << 8 * size)).to_bytes(size, "little")})

    def add_page(self, cpu, _access, address, _size, _value, _data):
        """The heap appears as it is used."""
        cpu.mem_map(address // PAGE * PAGE, PAGE)
        return True

    def execute(self):
        """One instruction, with all the rounds of a `rep`."""
        start = self[self.pc]
        while self[self.pc] == start:
            try:
                self.cpu.emu_start(start, -1, count=1)
            except unicorn.UcError as error:
                if error.errno != unicorn.UC_ERR_FETCH_UNMAPPED:  # as after main's ret into the C library
                    raise

    def stand_in(self, step):
        """For a call into a library."""
        result = "eax" if step.bits == 32 else "rax"
        self[result], self[self.pc] = step.registers[result], step.pc
        for address, data in step.state.samples:
            if step.state.run.program.module_at(address):
                self.cpu.mem_write(address, data)
        for address, data in step.writes:
            self.cpu.mem_write(address + self.shift, data)
            self.writes.append({"address": address + self.shift, "bytes": data})

    def state(self):
        writes, self.writes = self.writes, []
        return {"registers": {name: self[name] for name in self.numbers}, "writes": writes}


def emulate(trace):
    """A line for each step of the trace."""
    steps = iter(trace)
    emulator = Emulator(next(steps))
    yield emulator.state()
    for step in steps:
        if step.library_call:
            emulator.stand_in(step)
        else:
            emulator.execute()
        yield emulator.state()


if __name__ == "__main__":
    with framewatch.open(sys.argv[1], bits=int(sys.argv[2]) if sys.argv[2:] else None) as real:
        report = framewatch.check(real, emulate(real))
    print(report, end="")
    sys.exit(0 if report else 1)
