"""Compile source files into a program, in the background."""

import codecs
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from framewatch import errors
from framewatch.abi import ABIS

FLAGS = ("-g", "-O0", "-fno-stack-protector", "-fno-pie", "-no-pie", "-fcf-protection=none")
MAX_SOURCE_MB = 16

_LANGUAGES = {
    ".c": "c",
    ".cc": "c++",
    ".cpp": "c++",
    ".cxx": "c++",
    ".s": "assembler",
    ".asm": "nasm",
}
_PACKAGES = {"gcc": "gcc-multilib", "g++": "g++-multilib", "clang++": "clang"}
# What today's compilers refuse in old exercises (`gets`, missing declarations), they take with these.
_OLD_C = ("-std=gnu99", "-fcommon", "-fpermissive", "-w", "-Wno-everything")
_OLD_CPP = ("-std=gnu++11",)
_NO_MULTILIB = re.compile(
    r"libc-header-start\.h|stubs-32\.h|c\+\+config\.h|cannot find (S?crt1\.o|-lgcc|-lstdc\+\+)"
)
_NO_ROOM = re.compile("No space left on device|Disk quota exceeded|File size limit exceeded")
_BAD_FLAG = re.compile(r"[\w+.-]+: error: [^\n]*'-")
_COMMENT = re.compile(rb"/\*.*?\*/|(;|#|//)[^\n]*", re.DOTALL)
_WIDE_REGISTER = re.compile(rb"\b(r[abcd]x|r[sd]i|r[sbi]p|r(8|9|1[0-5])[dwb]?|syscall|bits\s+64)\b", re.I)
_NARROW_REGISTER = re.compile(rb"\b(e[sb]p|int\s+\$?(0x80|80h)|bits\s+32|(push|pop)l?\s+%?e[a-z]{2})\b", re.I)


def language(path: Path) -> str | None:
    return "assembler-with-cpp" if path.suffix == ".S" else _LANGUAGES.get(path.suffix.lower())


def read_source(path: Path) -> bytes:
    """A source file's bytes, less a byte order mark."""
    if path.stat().st_size > MAX_SOURCE_MB << 20:
        raise errors.TooLarge(path, MAX_SOURCE_MB)
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise errors.WideSource(path)
    return data.removeprefix(codecs.BOM_UTF8)


def assembly_width(sources: Sequence[Path]) -> int | None:
    """The width that the registers of the assembly among these files imply."""
    code = b"\n".join(_COMMENT.sub(b"", read_source(path)) for path in sources if _is_assembly(path))
    if _WIDE_REGISTER.search(code):
        return 64
    return 32 if _NARROW_REGISTER.search(code) else 64 if code else None


def require(tool: str) -> str:
    found = shutil.which(tool)
    if found is None:
        raise errors.MissingTool(tool, _PACKAGES.get(tool, os.path.basename(tool)))
    return found


def _is_assembly(path: Path) -> bool:
    return language(path) not in ("c", "c++")


def _argument(path: Path) -> str:
    """A path that no tool can take for an option or a response file."""
    return f"./{path}" if str(path).startswith(("-", "@")) else str(path)


class Build:
    """One compilation, which starts at once and runs while the caller does other work."""

    def __init__(self, sources: Sequence[Path], bits: int, cc: str, flags: Sequence[str], output: Path):
        self.commands: list[str] = []
        """As a user would type them in the source's folder."""
        self.copies: dict[str, Path] = {}
        """The original of each file that an assembler was given a clean copy of."""
        if os.statvfs(output.parent).f_flag & os.ST_NOEXEC:
            raise errors.TemporaryNoExec
        self._sources, self._output, self._flags, self._bits = sources, output, flags, bits
        self._old: tuple[str, ...] = _OLD_C
        if any(language(path) == "c++" for path in sources):
            self._old = _OLD_CPP
            cc = re.sub(r"(gcc|clang)(?=[-.\d]*$)", lambda m: "g++" if m[1] == "gcc" else "clang++", cc)
        self._head = [cc, f"-m{bits}", *FLAGS]
        self._inputs = [word for n, path in enumerate(sources) for word in self._input(n, path, bits)]
        if all(map(_is_assembly, sources)):
            code = b"\n".join(_COMMENT.sub(b"", read_source(path)) for path in sources)
            if re.search(rb"\b_start\b", code):
                self._head += ["-nostartfiles"] if re.search(rb"\bextern\b", code) else ["-nostdlib"]
        self._process = self._link()

    @property
    def pid(self) -> int:
        """Of the compiler, which leads a process group."""
        return self._process.pid

    def wait(self) -> None:
        said = self._process.communicate()[0].decode(errors="replace")
        if not self._process.returncode:
            return
        if _NO_MULTILIB.search(said) and self._bits == 32:
            raise errors.MissingMultilib(self._head[0])
        if full := _NO_ROOM.search(said):
            raise errors.CannotWrite("the compiled program (see TMPDIR)", full[0])
        if self._flags and _BAD_FLAG.match(said):
            raise errors.FlagsRefused(self._head[0], self._bits, detail=said)
        self.commands.pop()
        self._process = self._link(*self._old)
        self._process.communicate()
        if self._process.returncode:
            raise errors.CompileFailed(self._head[0], ", ".join(map(str, self._sources)), detail=said)

    def stop(self) -> None:
        if self._process.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self._process.__exit__(None, None, None)

    def _input(self, number: int, path: Path, bits: int) -> list[str]:
        kind, data = language(path), read_source(path)
        given = _argument(path)
        if _is_assembly(path) and len(data) != path.stat().st_size:  # assemblers choke on a byte order mark
            copy = self._output.with_name(f"{number}-{path.name}")
            copy.write_bytes(data)
            self.copies[str(copy)], given = path, str(copy)
        include = f"-I{path.parent}/"
        if kind != "nasm":
            self._head += [include] * (given in self.copies)
            usual = path.suffix in _LANGUAGES or path.suffix == ".S"
            return [given] if usual else ["-x", str(kind), given, "-x", "none"]
        result = str(self._output.with_name(f"{number}.o"))
        nasm = self._start(["nasm", "-f", ABIS[bits].object_format, "-gdwarf", include, given, "-o", result])
        said = nasm.communicate()[0].decode(errors="replace")
        if nasm.returncode:
            raise errors.CompileFailed("nasm", path, detail=said)
        return [result]

    def _link(self, *extra: str) -> subprocess.Popen[bytes]:
        inputs = self._inputs[:-2] if self._inputs[-2:] == ["-x", "none"] else self._inputs
        return self._start([*self._head, *extra, *inputs, "-o", str(self._output), *self._flags])

    def _start(self, command: list[str]) -> subprocess.Popen[bytes]:
        require(command[0])
        folder = str(self._output.parent)
        short = {_argument(path): path.name for path in self._sources}
        words = [short.get(word, word.removeprefix(folder + "/")) for word in command if word[:2] != "-I"]
        self.commands.append(shlex.join(words))
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "TMPDIR": folder, "LC_ALL": "C"},
            start_new_session=True,
        )
