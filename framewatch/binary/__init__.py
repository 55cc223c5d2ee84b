"""Read what a program file says: ELF, DWARF and machine code."""
