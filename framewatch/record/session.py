"""One run from start to end, as a stream of events."""

import os
import signal
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing

from framewatch import errors
from framewatch.abi import PC, SP
from framewatch.phrase import Phrase, phrase
from framewatch.record import procfs
from framewatch.record.arrival import Arrival, describe_start, early_end, entry_point
from framewatch.record.callers import callers
from framewatch.record.code import Code
from framewatch.record.launch import Launch
from framewatch.record.loading import Loader
from framewatch.record.process import Ended, Process
from framewatch.record.recorder import Recorder
from framewatch.record.stepper import Moves, Stepper
from framewatch.trace import facts
from framewatch.trace.facts import End, Entry, Event, Input, Note, Output, Piece, Record, Start
lazy from framewatch.record.burst import Burst

MAX_OUTPUT_MB = 256
MAX_INPUT_MB = 64
_SHORT_RUN, _SHORT_FUNCTION = 60, 200
"""Past this many steps, or instructions in one function, loading the agent pays."""
_CHILDREN_SECONDS = 2
_NO_RANDOMISATION = 0x40000


def events(launch: Launch) -> Generator[Event]:
    """`Learned` and `Input` come before the step that needs them, `Output` after the step that wrote it."""
    launch.release()
    loader = Loader(launch)
    with closing(Process(launch)) as process, ExitStack() as cleanup:
        yield from _Session(process, loader, cleanup).run()


class _Session:
    def __init__(self, process: Process, loader: Loader, cleanup: ExitStack) -> None:
        self.process, self.loader, self.cleanup = process, loader, cleanup
        self.options = process.launch.options
        self.code = Code(loader, process)
        self.recorder = Recorder(process, self.code)
        self.steps = self.output_size = self.input_size = 0
        self.unsent: list[Event] = []
        """The start is held back until the program runs, so that a failure to start prints nothing else."""
        self.noted: set[Phrase] = set()
        self.ceiling: int | None = None

    def run(self) -> Iterator[Event]:
        process, loader = self.process, self.loader
        try:
            with process.mortal():
                loader.add_executable(entry_point(process) - loader.elf.entry)
                start = yield from self.arrive(Arrival(process, loader))
                process.follow()
                stepper = Stepper(process, self.code, start.arguments[0][0])
                first = self.first_step(stepper, start.main)
        except Ended as end:
            raise early_end(process, end) from None
        try:
            with process.mortal():
                yield from self.emit(first)
                yield from self.step(stepper)
        except Ended as end:
            yield from self.finish(end)

    def arrive(self, arrival: Arrival) -> Generator[Event, None, Start]:
        process = self.process
        main = _silently(arrival.find_main())
        start = describe_start(process, self.loader, main)
        first = _silently(arrival.first_function(main))
        self.unsent.append(start)
        if process.launch.path.stat().st_mode & (stat.S_ISUID | stat.S_ISGID):
            self.note("note.setuid")
        elif not int(process.proc("personality") or b"0", 16) & _NO_RANDOMISATION:
            self.note("note.aslr")
        for _ in arrival.run_to(first, self.options.hit):
            if process.output:  # perhaps a prompt
                yield from self.news()
                yield from self.output()
        return start

    def first_step(self, stepper: Stepper, main: int | None) -> Record:
        process, loader, probe = self.process, self.loader, self.process.probe
        registers, mappings = process.registers, stepper.refresh_map()
        for module in loader.program.modules:
            self.code.expect_calls_into(module)
            for place, name in module.elf.imports.items():
                target = probe.word_at(place + module.bias)
                if target and not loader.program.module_at(target):
                    loader.learn_name(target, module.plain(name))
        found, entry = [], None
        if self.options.start is not None and registers[PC] != main:
            found = callers(registers, loader, probe, main)
            for function in {each.function for each in found if each.kind == facts.CALLED}:
                self.code.at(function)  # an exception or a longjmp may land there
        if self.options.start is not None:
            self.ceiling = registers[SP]
        stepper.watch_stack_of(registers[SP], (found[0].return_slot if found else registers[SP]) + 256)
        if registers[PC] == loader.elf.entry + loader.program.modules[0].bias:
            top = probe.top - process.abi.word
            entry = Entry(
                facts.CALLED,
                registers[PC],
                top,
                None,
                pieces=(Piece(registers[SP], top - registers[SP], 0, -1),),
            )
        move = stepper.away(registers, None)
        assert move[4] is not None
        self.take_input()
        return self.recorder.first((*move[:4], move[4]._replace(mappings=mappings)), found, entry)

    def step(self, stepper: Stepper) -> Iterator[Event]:
        recorder, process, loader, limit = self.recorder, self.process, self.loader, self.options.max_steps
        entries, shallowest = recorder.chain.entries, -1 if self.ceiling is None else recorder.outer
        for moves in self.moves(stepper):
            self.take_input()
            if not moves:
                yield from self.output()
            for record in recorder.records(moves):
                if self.steps > limit:
                    raise Ended("limit")
                if (call := record.library) and call.arguments:
                    process.timers.after_call(call.name.removeprefix(facts.SYSCALL), call.arguments[0])
                if record.library or process.output or self.unsent or loader.has_news:
                    yield from self.emit(record)
                else:
                    self.steps += 1
                    yield record
                if record.dropped and len(entries) <= shallowest:
                    raise Ended("returned")
            if self.steps > limit:
                raise Ended("limit")
            if recorder.site_count > facts.MAX_SITES - 1000:
                raise Ended("limit", phrase("note.sites", facts.MAX_SITES))

    def moves(self, stepper: Stepper) -> Moves:
        wanted, process, code = self.options.stepper, self.process, self.code
        while wanted != "burst":
            if wanted == "auto" and not code.is_foreign(process.registers[PC]):
                code.at(process.registers[PC])
                if self.steps > _SHORT_RUN or len(code.fresh) > _SHORT_FUNCTION:
                    break
            yield from stepper.move()
        try:
            burst = self.cleanup.enter_context(closing(Burst(stepper)))
        except errors.BurstUnavailable:
            if wanted == "burst":
                raise
            while True:
                yield from stepper.move()
        while True:
            yield from burst.move(self.options.max_steps + 1 - self.steps, self.ceiling)

    def finish(self, end: Ended) -> Iterator[Event]:
        recorder = self.recorder
        self.take_input()
        if end.note:
            self.unsent.append(Note(self.steps - 1, end.note))
        last = None
        if end.reason not in ("limit", "returned"):
            last = recorder.unfinished() or (recorder.last_syscall() if end.reason != "signal" else None)
        pc = end.details.get("pc")
        if isinstance(pc, int) and self.code.is_foreign(pc):
            self.loader.name_of(pc)
        yield from self.emit(last) if last else self.news()
        if end.reason == "exit":
            yield from self.await_children()
        yield from self.output(self.steps - 1, checked=False)
        yield End(end.reason, self.steps, library=recorder.library, **end.details)

    def await_children(self) -> Iterator[Event]:
        """They end with the run, so let them finish first if they soon will."""
        process, deadline = self.process, time.monotonic() + _CHILDREN_SECONDS
        if children := procfs.children(process.pid):
            os.kill(process.pid, signal.SIGKILL)  # it stands at its exit, and they may be waiting for that
        while children and time.monotonic() < deadline and self.output_size < MAX_OUTPUT_MB << 20:
            time.sleep(0.005)
            children = procfs.living(children)
            process.drain()
            yield from self.output(self.steps - 1, checked=False)
        if children:
            yield Note(self.steps - 1, phrase("note.children", _CHILDREN_SECONDS))

    def emit(self, record: Record) -> Iterator[Event]:
        yield from self.news()
        yield record
        self.steps += 1
        yield from self.output(self.steps - 1)

    def news(self) -> Iterator[Event]:
        for name in self.process.timers.ever_held:
            self.note("note.held", name)
        for module in self.loader.program.modules:
            if module.dwarf.damaged:
                self.note("note.damaged", module.name)
        unsent, self.unsent = self.unsent, []
        yield from unsent
        if self.loader.has_news:
            yield self.loader.take_news()

    def note(self, key: str, *values: str | int) -> None:
        if (text := phrase(key, *values)) not in self.noted:
            self.noted.add(text)
            self.unsent.append(Note(self.steps, text))

    def output(self, step: int | None = None, checked: bool = True) -> Iterator[Event]:
        """What the program has written, as the work of a step: by default, of the one under way."""
        parts, self.process.output = self.process.output, []
        for stream, data in parts:
            self.output_size += len(data)
            yield Output(self.steps if step is None else step, stream, data)
        if checked and self.output_size > MAX_OUTPUT_MB << 20:
            raise Ended("limit", phrase("note.output", MAX_OUTPUT_MB))
        if checked and self.steps and self.input_size > MAX_INPUT_MB << 20:
            raise Ended("limit", phrase("note.input", MAX_INPUT_MB))

    def take_input(self) -> None:
        for data in self.process.input:
            self.recorder.fetched += len(data)
            self.input_size += len(data)
            self.unsent.append(Input(self.steps, data))
        self.process.input.clear()


def _silently[T](waiting: Generator[tuple[()], None, T]) -> T:
    try:
        while True:
            next(waiting)
    except StopIteration as done:
        result: T = done.value
        return result
