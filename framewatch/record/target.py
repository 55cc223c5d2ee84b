"""Work out what the user named: source files, a sample, an ELF file or a saved trace."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
lazy from difflib import get_close_matches

from framewatch import errors, toolchain
from framewatch.binary.identify import elf_width
from framewatch.record.options import Options, StrPath
from framewatch.trace import SIGNATURE

Targets = StrPath | Sequence[StrPath]
SOURCE, ELF, TRACE = "source", "an ELF file", "a saved trace"


class Target(NamedTuple):
    kind: str
    paths: tuple[Path, ...]
    typed: str
    """The first path as it was given."""
    width: int | None
    """Where the target has only one."""


def samples() -> dict[str, Path]:
    """By name. They lie inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    folder = next(home / "c_samples" for home in (package, package.parent) if (home / "c_samples").is_dir())
    return {path.stem: path for path in sorted(folder.iterdir()) if toolchain.language(path)}


def find(names: Targets) -> Target:
    typed = [os.fspath(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]
    if not typed:
        raise errors.BadOption("the target", "name at least one file")
    for name in typed[1:]:
        if not (toolchain.language(Path(name)) or name in samples() or os.path.lexists(name)):
            raise errors.MixedTargets(name)
    paths = tuple(file_named(name, samples(), errors.NoSuchTarget) for name in typed)
    if all(map(toolchain.language, paths)):
        return Target(SOURCE, paths, typed[0], toolchain.assembly_width(paths))
    if len(paths) > 1:
        raise errors.MixedTargets(
            next(path for path in (*paths[1:], paths[0]) if not toolchain.language(path))
        )
    with paths[0].open("rb") as file:
        head = file.read(len(SIGNATURE))
    if head and SIGNATURE.startswith(head):
        return Target(TRACE, paths, typed[0], None)
    return Target(ELF, paths, typed[0], elf_width(paths[0]))


def widths(target: Target, options: Options, otherwise: Sequence[int]) -> Sequence[int]:
    """The widths to run at, having checked that the options suit the target."""
    if options.bits not in (None, 32, 64):
        raise errors.BadOption("bits", "give 32 or 64")
    if target.kind != SOURCE and (options.cflags or options.cc != "gcc"):
        raise errors.NotForThisTarget("--cflags" if options.cflags else "--cc", target.typed, target.kind)
    flagged = [int(flag[2:]) for flag in options.cflags if flag in ("-m32", "-m64")]
    wanted = flagged[-1] if flagged else options.bits
    if target.width and wanted and wanted != target.width:
        raise errors.WrongWidth(target.typed, target.width, wanted)
    return [only] if (only := target.width or wanted) else otherwise


def suggestion(name: str, known: Sequence[str]) -> str:
    """Near names, to end a message with."""
    by_case = {each.lower(): each for each in known}
    near = [by_case[each] for each in get_close_matches(name.lower(), by_case)]
    return f" (did you mean {' or '.join(near)}?)" if near else ""


def file_named(name: str, shipped: dict[str, Path], missing: type[errors.FramewatchError]) -> Path:
    """A readable file of the user's, or else the shipped one of this name."""
    path = Path(name)
    try:
        if name in shipped and not path.is_file():
            return shipped[name]
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise errors.Unreadable(
                name, "it is a folder" if stat.S_ISDIR(mode) else "it is a pipe or device"
            )
        path.open("rb").close()
    except FileNotFoundError:
        raise missing(name, suggestion(path.stem, list(shipped))) from None
    except OSError as error:
        raise errors.Unreadable(name, error.strerror) from None
    return path
