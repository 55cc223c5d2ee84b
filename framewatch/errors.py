"""Each error that a user can meet, beside its remedy."""


class FramewatchError(Exception):
    """A failure that the user can mend. A subclass's `text` names the cause and the remedy."""

    text = "{}"
    detail = ""
    """A tool's own message, which may take several lines."""

    def __init__(self, *values: object, detail: str = "") -> None:
        super().__init__(*values)
        self.detail = detail

    def __str__(self) -> str:
        return self.text.format(*self.args)


# The target


class NoSuchTarget(FramewatchError):
    text = "{}: no such file or sample{}. Check the path, or see `framewatch samples`."


class NoSuchPrediction(FramewatchError):
    text = "{}: no such file or shipped prediction{}. Check the path, or see `framewatch check --help`."


class Unreadable(FramewatchError):
    text = "{}: cannot read it ({}). Name a regular file that you may read."


class WrongFormat(FramewatchError):
    text = "{}: this is {}. Give C, C++ or assembly source, an x86 Linux ELF program, or a saved trace."


class DamagedElf(FramewatchError):
    text = "{}: this ELF file is {}. Copy or build it again."


class TooLarge(FramewatchError):
    text = "{}: larger than the limit of {} MB for such a file. Use a smaller one."


class MixedTargets(FramewatchError):
    text = (
        "{}: only source files can be given together. Put the program's own arguments after `--` "
        "(in Python, `arguments=`)."
    )


class WideSource(FramewatchError):
    text = "{}: saved as UTF-16, which compilers do not read. Save it as UTF-8."


class WrongWidth(FramewatchError):
    text = "{}: this is {}-bit code, so --bits {} cannot apply. Leave --bits out."


class NotForThisTarget(FramewatchError):
    text = "{} cannot apply to {}, which is {}. Leave the option out."


class BadOption(FramewatchError):
    text = "{}: {}."


class BadUsage(FramewatchError):
    text = "{}. See `{} --help`."


class UnknownFunction(FramewatchError):
    text = "no function named {!r} in {}{}. Give a function's name or its address."


class NeverReached(FramewatchError):
    text = "the program ended ({}) before entry {} of {}. Check its input, or lower --hit."


class UnknownSlot(FramewatchError):
    text = "no slot named {!r} in {}{}. It has: {}."


class NoSuchStep(FramewatchError, IndexError):
    text = "there is no step {}: this run has steps 0 to {}."


class NotRecorded(FramewatchError, LookupError):
    text = "the trace does not know the byte at {:#x} at step {}. It has the stack, code and constants."


# The machine


class MissingTool(FramewatchError):
    text = "{} is not installed. On Debian or Ubuntu: sudo apt-get install {}"


class CompileFailed(FramewatchError):
    text = "{} could not build {}. Mend what it reports above."


class FlagsRefused(FramewatchError):
    text = "{} refuses --cflags for {}-bit code. Mend them, or choose the other width with --bits."


class MissingMultilib(FramewatchError):
    text = (
        "{} cannot build 32-bit programs here. Use --bits 64, or on Debian or Ubuntu: "
        "sudo apt-get install gcc-multilib g++-multilib"
    )


class MissingLoader(FramewatchError):
    text = (
        "{}: its loader {} is missing. Install the C library that it was built for "
        "(32-bit on Debian or Ubuntu: sudo apt-get install libc6-i386)."
    )


class MissingLibrary(FramewatchError):
    text = "{}: the loader says {!r}. Install that library, or name its folder with --env LD_LIBRARY_PATH=."


class CannotStart(FramewatchError):
    text = "{}: the program could not be started ({}). Run `framewatch doctor` to test this machine."


class TemporaryNoExec(FramewatchError):
    text = "the temporary folder is mounted noexec, so what we compile cannot run. Set TMPDIR to another."


class SystemRefused(FramewatchError):
    text = "the system refused: {}. Check the free space, your rights and `ulimit -a`, and try again."


class PtraceBlocked(FramewatchError):
    text = (
        "ptrace is blocked here, so gdb cannot trace anything. In Docker, add --cap-add=SYS_PTRACE "
        "--security-opt seccomp=unconfined; elsewhere, set kernel.yama.ptrace_scope to 1 or 0."
    )


class GdbDied(FramewatchError):
    text = "gdb ended unexpectedly. Try again; if it repeats, run `framewatch doctor`."


class GdbHung(FramewatchError):
    text = "gdb gave no answer for {} seconds and was stopped. Try again, or run `framewatch doctor`."


class GdbRefused(FramewatchError):
    text = "gdb refused `{}`: {} Run `framewatch doctor` to test this gdb."


class BurstUnavailable(FramewatchError):
    text = (
        "--stepper burst needs a 64-bit gdb whose Python has ctypes and may open the program's memory ({}). "
        "Use --stepper auto."
    )


# Files that we write and read


class CannotWrite(FramewatchError):
    text = "cannot write {}: {}. Choose a folder that exists, is yours and has room."


class WouldOverwrite(FramewatchError):
    text = "{} is {}, and writing there would destroy it. Choose another name for the output."


class DamagedTrace(FramewatchError):
    text = "{}: this trace is damaged ({}). Copy or record it again."


class NewerTrace(FramewatchError):
    text = "{}: this trace has format {}, and this framewatch reads up to {}. Upgrade framewatch."


class BadLine(FramewatchError):
    """The file, the line, what is wrong, and the remedy."""

    text = "{}:{}: {}. {}."


class BadFile(FramewatchError):
    """The file, what is wrong, and the remedy."""

    text = "{}: {}. {}."


class TooManySteps(FramewatchError):
    text = "a page holds at most {:,} steps. Choose a range with --steps FIRST:LAST, or use --from."


class NotATerminal(FramewatchError):
    text = "the viewer needs a terminal. To print the steps, use `framewatch run`."
