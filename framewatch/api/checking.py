"""Hold a prediction or an emulator's trace against the real run, and write either from one."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from framewatch import errors
from framewatch.analysis.check import emulator, events, expecting, lockstep, outcome, reading, writing
from framewatch.analysis.check import vectors as real_lines
from framewatch.analysis.check.prediction import Prediction
from framewatch.api import saving
from framewatch.api.request import Given
from framewatch.api.trace import Trace
from framewatch.record import target as targets
from framewatch.record.options import StrPath
from framewatch.views.checks import report_text
from framewatch.views.lines import Look

Against = StrPath | Mapping[str, Any] | Iterable[Mapping[str, Any]]


class Report(outcome.Outcome):
    """True where all holds. `print(report)` shows what the command does."""

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return report_text(self, Look())

    def __repr__(self) -> str:
        first = self.first_difference
        found = f"differs at step {first.step}, in {first.claim.subject}" if first else "holds"
        return f"<Report: {self.against} {found}>"

    def assert_holds(self) -> None:
        """For pytest: fails with the whole report."""
        __tracebackhide__ = True
        if not self.holds:
            raise AssertionError(f"{self!r}\n{self}")


def check(
    target: targets.Targets | Trace,
    against: Against,
    *,
    strict: bool = False,
    listener: saving.Listener | None = None,
    **options: Unpack[Given],
) -> Report:
    """`against` is a file, a shipped prediction's name, a prediction as a dict, or an emulator's lines.

    With `strict`, a model's frames must also match what the compiler was free to choose.
    """
    if isinstance(against, Mapping):
        return _predicted(target, Prediction(against, "<prediction>"), listener, options)
    if not isinstance(against, str | os.PathLike):
        lines = emulator.lines_of_objects(against, "<emulator>")
        return _emulated(target, lines, "<emulator>", strict, listener, options)
    name = os.fspath(against)
    path = targets.file_named(name, predictions(), errors.NoSuchPrediction)
    if not _holds_lines(path, name):
        return _predicted(target, Prediction.load(path, name), listener, options)
    with closing(emulator.lines_of_file(path, name)) as lines:
        return _emulated(target, lines, name, strict, listener, options)


def predict(target: targets.Targets | Trace, functions: Sequence[str] = (), **options: Unpack[Given]) -> str:
    """The text of a prediction that the real run fulfils, about these functions or about all that ran."""
    with _traced(target, None, options) as trace:
        return writing.predicted(trace.reader, [functions] if isinstance(functions, str) else functions)


def vectors(
    target: targets.Targets | Trace, frames: bool = False, **options: Unpack[Given]
) -> Iterator[dict[str, Any]]:
    """The real run as an emulator's trace: a dict for each step, or with `frames` each call and return."""
    with _traced(target, None, options) as trace:
        yield from (real_lines.by_event if frames else real_lines.by_instruction)(trace.reader)


def predictions() -> dict[str, Path]:
    """The shipped ones, by name."""
    folder = next(iter(targets.samples().values())).parent / "predictions"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _holds_lines(path: Path, name: str) -> bool:
    """Where the extension does not tell: TOML cannot start with a brace."""
    if path.suffix.lower() in (".toml", ".jsonl", ".json"):
        return path.suffix.lower() != ".toml"
    with reading.opened(path, name, emulator.MAX_MB) as file:
        return file.read(4096).lstrip().startswith("{")


def _traced(
    target: targets.Targets | Trace, listener: saving.Listener | None, options: Given
) -> AbstractContextManager[Trace]:
    return (
        nullcontext(target)
        if isinstance(target, Trace)
        else saving.open(target, listener=listener, **options)
    )


def _at_width(target: targets.Targets | Trace, bits: int | None, options: Given) -> Given:
    """Only source is built, and so can follow a file's width."""
    if isinstance(target, Trace) or options.get("bits") or not bits:
        return options
    found = targets.find(target)
    return options | {"bits": bits} if found.kind == targets.SOURCE and not found.width else options


def _same_width(name: str, stated: int | None, real: int | None) -> None:
    if stated and real and stated != real:
        what = f"it is about {stated}-bit code, and this run is {real}-bit"
        raise errors.BadFile(name, what, f"Change its bits, or check a {stated}-bit build")


def _report(kind: str, trace: Trace, name: str, strict: bool = False) -> Report:
    return Report(kind, trace.start.program, trace.bits, name, len(trace), strict)


def _predicted(
    target: targets.Targets | Trace, prediction: Prediction, listener: saving.Listener | None, options: Given
) -> Report:
    _same_width(prediction.name, prediction.bits, options.get("bits"))
    bits = prediction.bits or options.get("bits") or prediction.likely_bits
    prediction.expectations(bits or prediction.likely_bits or 64)  # so that a mistake costs no run
    with _traced(target, listener, _at_width(target, bits, options)) as trace:
        _same_width(prediction.name, prediction.bits, trace.bits)
        report = _report(outcome.PREDICTION, trace, prediction.name)
        expecting.hold(prediction, trace.reader, trace, report)
    return report


def _emulated(
    target: targets.Targets | Trace,
    lines: emulator.Lines,
    name: str,
    strict: bool,
    listener: saving.Listener | None,
    options: Given,
) -> Report:
    if (first := next(lines, None)) is None:
        raise errors.BadFile(
            name, "it claims nothing", "Give a line for each step, or start from `check --write`"
        )
    try:
        stated = reading.width(first[1])
    except reading.Mistake as mistake:
        raise mistake.at(name, first[0]) from None
    kind = outcome.FRAMES if first[1].keys() & {"event", "frames"} else outcome.INSTRUCTIONS
    bits = stated or emulator.likely_bits(first[1])
    with _traced(target, listener, _at_width(target, bits, options)) as trace:
        report = _report(kind, trace, name, strict)
        if kind == outcome.INSTRUCTIONS:
            _same_width(name, stated, trace.bits)
        hold = lockstep.hold if kind == outcome.INSTRUCTIONS else events.hold
        hold(chain([first], lines), trace.reader, trace, report)
    if not report.counts[outcome.HELD] and report.holds:
        what = "it claims nothing that can be checked, since its first addresses are its own to choose"
        raise errors.BadFile(
            name, what, "Give sp, registers or writes for more steps, or the slots of a frame"
        )
    return report
