"""See the real stack, one instruction at a time.

Each name is loaded when it is first used, so that gcc and gdb can start before the rest of Python has.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from framewatch.api.checking import check as check
    from framewatch.api.checking import predict as predict
    from framewatch.api.checking import predictions as predictions
    from framewatch.api.checking import vectors as vectors
    from framewatch.api.comparing import compare as compare
    from framewatch.api.exporting import export as export
    from framewatch.api.history import why as why
    from framewatch.api.layouts import layouts as layouts
    from framewatch.api.live import watch as watch
    from framewatch.api.saving import open as open
    from framewatch.api.saving import save as save
    from framewatch.api.saving import traces as traces
    from framewatch.api.talking import tube as tube
    from framewatch.api.trace import Trace as Trace
    from framewatch.errors import FramewatchError as FramewatchError
    from framewatch.record.target import samples as samples
    from framewatch.stack.ending import Ending as Ending
    from framewatch.stack.slots import Frame as Frame
    from framewatch.stack.slots import Slot as Slot
    from framewatch.stack.step import Step as Step
    from framewatch.trace.facts import Finding as Finding
    from framewatch.trace.facts import Note as Note
    from framewatch.trace.facts import Output as Output
    from framewatch.trace.facts import Start as Start
    from framewatch.views.wording import say as say

_HOMES = {
    "api.checking": "check predict predictions vectors",
    "api.comparing": "compare",
    "api.exporting": "export",
    "api.layouts": "layouts",
    "api.talking": "tube",
    "api.history": "why",
    "api.live": "watch",
    "api.saving": "open save traces",
    "api.trace": "Trace",
    "errors": "FramewatchError",
    "record.target": "samples",
    "stack.ending": "Ending",
    "stack.slots": "Frame Slot",
    "stack.step": "Step",
    "trace.facts": "Finding Note Output Start",
    "views.wording": "say",
}
__all__ = [name for names in _HOMES.values() for name in names.split()]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
