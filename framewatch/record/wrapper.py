"""Become the program, with exactly its arguments, environment and streams. gdb runs this as its exec-wrapper.

Left to itself, gdb goes through the user's shell, adds variables and rewrites argv[0], which moves the stack.
It imports only built-in modules, because every run waits for it.
"""

import _signal  # type: ignore[import-not-found]
import marshal
import posix
import sys


def main(ready: int, orders: int) -> None:
    if not posix.read(ready, 1):  # the compiler is still at work until this returns
        return
    path, arguments, environment, folder, streams = marshal.loads(posix.pread(orders, 1 << 26, 0))
    posix.fchdir(folder)
    report = posix.dup(2)
    for number, descriptor in enumerate(streams):
        posix.dup2(descriptor, number)
    posix.closerange(3, report)
    posix.closerange(report + 1, 4096)
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    try:
        posix.execve(path, arguments, environment)
    except OSError as error:
        posix.write(report, f"execve: {error.strerror}\n".encode())


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
