"""List the instructions that a program executes, by a plain gdb `stepi` loop that shares no code of ours."""

import re
import subprocess

from elftools.elf.elffile import ELFFile

# The loop ends when main's ret lifts the stack pointer above its value at entry, or with the process.
# Outside .text, which is to say in the PLT and the libraries, it prints nothing.
SCRIPT = """
set startup-with-shell off
set environment LD_BIND_NOW=1
break *main
run
set $top = $sp
while $sp <= $top
  if $pc >= {start:#x} && $pc < {end:#x}
    x/i $pc
  end
  stepi
end
"""
EXECUTED = re.compile(r"^=> (0x[0-9a-f]+).*?:\t(\S+)", re.MULTILINE)


def stepi_addresses(elf):
    """From main on, in a program that is not a PIE. The repeats of a `rep` instruction count once."""
    with elf.open("rb") as stream:
        text = ELFFile(stream).get_section_by_name(".text")
    script = elf.with_suffix(".gdb")
    script.write_text(SCRIPT.format(start=text["sh_addr"], end=text["sh_addr"] + text["sh_size"]))
    command = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory", "-x", script, elf]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    executed = EXECUTED.findall(result.stdout)
    assert executed, result.stderr
    return [
        int(address, 16)
        for index, (address, mnemonic) in enumerate(executed)
        if not (mnemonic.startswith("rep") and executed[index - 1][0] == address)
    ]
