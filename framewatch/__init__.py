"""See the real stack, one instruction at a time.

Each name is loaded when it is first used, so that gcc and gdb can start before the rest of Python has.
"""

lazy from framewatch.api.checking import check, predict, predictions, vectors
lazy from framewatch.api.comparing import compare
lazy from framewatch.api.exporting import export
lazy from framewatch.api.history import why
lazy from framewatch.api.layouts import layouts
lazy from framewatch.api.live import watch
lazy from framewatch.api.saving import open, save, traces
lazy from framewatch.api.talking import tube
lazy from framewatch.api.trace import Trace
lazy from framewatch.errors import FramewatchError
lazy from framewatch.record.target import samples
lazy from framewatch.stack.ending import Ending
lazy from framewatch.stack.slots import Frame, Slot
lazy from framewatch.stack.step import Step
lazy from framewatch.trace.facts import Finding, Note, Output, Start
lazy from framewatch.views.wording import say

__version__ = "0.1.0"
__all__ = [
    "Ending",
    "Finding",
    "Frame",
    "FramewatchError",
    "Note",
    "Output",
    "Slot",
    "Start",
    "Step",
    "Trace",
    "check",
    "compare",
    "export",
    "layouts",
    "open",
    "predict",
    "predictions",
    "samples",
    "save",
    "say",
    "traces",
    "tube",
    "vectors",
    "watch",
    "why",
]
