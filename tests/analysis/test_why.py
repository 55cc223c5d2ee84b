"""`why` lists the writes to a slot, and names the call whose leftovers it holds."""

import pytest

import framewatch
from framewatch import errors
from tests import running

MANY_CALLS = """
    int twice(int n) { int result = n; result += n; return result; }
    void spoil(int n) { int kept = 5; char buf[4]; buf[n] = 1; }
    int main(void) {
        int once = 7, sum = 0;
        spoil(0), spoil(4), spoil(1);
        for (int i = 0; i < 1500; i++) { int inner = twice(i); sum += inner; }
        return 0;
    }
"""


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")
    (folder / "many.c").write_text(MANY_CALLS)
    with framewatch.save(folder / "many.c", folder / "many.trace", stdin=b"") as trace:
        yield trace


def numbers(history):
    return [int.from_bytes(each.new, "little") for each in history.writes]


def test_json_gives_each_write_with_its_step_line_and_offset(bits):
    result = running.framewatch(
        "why", "buffer_to_parameter", "--bits", bits, "--slot", "vuln:ret", "--json", input=b"A" * 60
    )
    (answer,) = running.json_lines(result)
    call, read = answer["writes"]
    assert (call["writer"], call["input"], call["overwrite"]) == ("main", None, False)
    assert (read["writer"], read["source"]["line"], read["old"]) == ("read", 11, call["new"])
    assert read["input"] == {"source": "stdin", "offset": {32: 44, 64: 40}[bits]}
    assert read["step"] > call["step"] and read["instruction"]["text"].startswith("call")


@pytest.mark.parametrize(
    ("lang", "words"), [("en", "leftovers of welcome"), ("ko", "welcome 호출의 남은 값")]
)
def test_an_unset_local_names_the_finished_call(lang, words):
    result = running.framewatch("why", "unset_local", "--slot", "login:code", "--lang", lang, input=b"A" * 31)
    assert words in result.stdout.decode() and " 28." in result.stdout.decode()


def test_a_stripped_frame_is_asked_by_address_and_offset(bits):
    with framewatch.open("unset_local", bits=bits, cflags="-s", stdin=b"A" * 31) as trace:
        _, welcome, login = [step for step in trace if step.state.record.entered]
        found = framewatch.why(trace, f"{login.pc:#x}:{'ebp-12' if bits == 32 else 'rbp-0x4'}")
        by_address = framewatch.why(trace, found.address)
    left = found.leftovers[0]
    assert (found.writes, left.function, left.write.input.offset) == ((), welcome.frames[-1].function, 28)
    assert left.write.step.n < left.finished < found.first
    assert left.write.step.n in [each.step.n for each in by_address.writes]


def test_of_many_calls_it_takes_the_last_or_the_one_asked_for(long_run):
    last = framewatch.why(long_run, "twice:result")
    assert numbers(last) == [1499, 2998] and "last call" in str(last.text)
    assert last.leftovers == ()
    earlier = framewatch.why(long_run, "twice:result", at=last.first - 1)
    assert numbers(earlier) == [1498, 2996]


def test_the_call_in_which_it_was_overwritten_comes_first(long_run):
    found = framewatch.why(long_run, "spoil:kept")
    assert [(each.new[0], each.overwrite) for each in found.writes] == [(5, False), (1, True)]


def test_leftovers_are_told_where_they_are_read_before_the_first_write(source):
    program = "void a(void) { int x = 9; } void b(void) { int sum; sum += 1; } int main(void) { a(); b(); }"
    with framewatch.open(source(program), stdin=b"") as trace:
        found = framewatch.why(trace, "b:sum")
    assert (numbers(found), [(each.function, each.slot) for each in found.leftovers]) == ([10], [("a", "x")])


def test_only_the_latest_of_many_writes_are_listed(long_run):
    found = framewatch.why(long_run, "main:inner", most=3)
    assert (numbers(found), found.complete) == ([2994, 2996, 2998], False)


def test_an_early_write_is_found_without_reading_the_steps_since(long_run, monkeypatch):
    opened, records = set(), long_run.reader.records
    monkeypatch.setattr(long_run.reader, "records", lambda number: opened.add(number) or records(number))
    assert numbers(framewatch.why(long_run, "main:once")) == [7]
    assert len(opened) <= 4 < len(long_run.reader.segments) // 2


@pytest.mark.parametrize(
    ("slot", "error", "words"),
    [
        ("twice:nothing", errors.UnknownSlot, "result"),
        ("twice:ebp+99999999", errors.UnknownSlot, "sfp"),
        ("twise:n", errors.UnknownFunction, "twice"),
        ("result", errors.BadOption, "FUNCTION:NAME"),
        ("0x10", errors.BadOption, "not on this run's stack"),
    ],
)
def test_a_mistake_names_its_remedy(long_run, slot, error, words):
    with pytest.raises(error, match=words):
        framewatch.why(long_run, slot)


def test_a_member_or_an_element_is_a_slot_too(source):
    program = "int main(void) { struct { int id, all[3]; } u; u.id = 1; u.all[2] = 7; u.all[1] = 8; }"
    with framewatch.open(source(program), stdin=b"") as trace:
        (write,) = framewatch.why(trace, "main:u.all[2]").writes
        assert write.step.instruction.text().endswith(", 7")
        with pytest.raises(errors.BadOption, match=r"u has no part \.name; it has \.id, \.all"):
            framewatch.why(trace, "main:u.name")


def test_the_return_slot_of_a_function_that_was_returned_into_has_its_writer(source):
    program = """
        void _exit(int);
        void target(void) { _exit(0); }
        void jump(void) { void **at = __builtin_frame_address(0); at[1] = target, at[2] = (void *)7; }
        int main(void) { volatile int room[8] = {0}; jump(); }
    """
    with framewatch.open(source(program), bits=32, stdin=b"") as trace:
        (write,) = framewatch.why(trace, "target:ret").writes
        assert (write.writer, write.new) == ("jump", b"\7\0\0\0")
        assert framewatch.why(trace, "jump:4(%ebp)").kind == "return_address"
