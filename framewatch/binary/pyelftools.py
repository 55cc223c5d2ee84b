"""Import the parts of pyelftools that we use, without the debugger that it brings along.

pdb and traceback load asyncio, ssl and more in turn, which would be a sixth of a short run.
"""

import sys

_mode, _filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
sys.set_lazy_imports_filter(lambda _importer, name, _names: name in ("pdb", "traceback"))
sys.set_lazy_imports("all")
try:
    from elftools.dwarf.callframe import FDE, CallFrameInfo
    from elftools.dwarf.constants import DW_CFA
    from elftools.dwarf.dwarf_expr import DWARFExprParser
    from elftools.dwarf.locationlists import LocationExpr, LocationParser
    from elftools.dwarf.structs import DWARFStructs
    from elftools.elf.elffile import ELFFile
finally:
    sys.set_lazy_imports(_mode)
    sys.set_lazy_imports_filter(_filter)

__all__ = [
    "DW_CFA",
    "FDE",
    "CallFrameInfo",
    "DWARFExprParser",
    "DWARFStructs",
    "ELFFile",
    "LocationExpr",
    "LocationParser",
]
