"""A few cases of each reader's fuzzer, and the faults that they have found. `scripts/fuzz` runs thousands."""

import pytest
from msgspec.structs import replace

import framewatch
from framewatch import errors
from framewatch.binary.elf import Elf
from framewatch.binary.module import Module
from framewatch.binary.program import Program
from framewatch.trace import chunks
from tests import running
from tests.fuzzing import elves, expressions, traces
from tests.fuzzing.originals import BUILDS, program, recorded

PLAIN = BUILDS[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.mark.parametrize(("fuzzer", "cases"), [(traces, 150), (elves, 60), (expressions, 2000)])
def test_damaged_input_is_read_or_refused(fuzzer, cases, folder):
    for seed in range(cases):
        fuzzer.run_case(seed, folder)


def forged(kind, forge, folder):
    parts = [chunks.pack(each, forge(it) if each == kind else it) for each, it in recorded(PLAIN, folder)]
    (folder / "forged").write_bytes(chunks.HEADING + b"".join(parts))
    return folder / "forged"


def with_word(data, offset, word):
    return Elf(data[:offset] + word.to_bytes(4, "little") + data[offset + 4 :], "")


def with_mains_symbol(data, field, word):
    """The fields of an Elf32_Sym are its name, value and size."""
    elf = Elf(data, "")
    main = next(symbol for symbol in elf.symbols if symbol.name == "main")
    value_and_size = main.address.to_bytes(4, "little") + main.size.to_bytes(4, "little")
    start = data.index(value_and_size, elf.sections[".symtab"].sh_offset) - 4
    whole = Program(elf.abi)
    whole.modules.append(Module("", with_word(data, start + 4 * field, word), 0))
    return whole.function(main.address)


def test_a_symbol_with_an_empty_name_is_no_name(folder):
    data = program(PLAIN, folder)
    last_nul = Elf(data, "").sections[".strtab"].sh_size - 1
    assert with_mains_symbol(data, 0, last_nul).name.startswith("sub_")


def test_a_symbol_larger_than_the_file_is_read_as_far_as_the_code_goes(folder):
    assert 20 < len(with_mains_symbol(program(PLAIN, folder), 2, 1 << 30).survey.instructions) < 200


def test_a_debug_entry_that_is_its_own_sibling_is_read_once(folder):
    sound = Module("", Elf(program(PLAIN, folder), ""), 0)
    unit = sound.dwarf.units[0][1]
    die = next(each.die for each in sound.dwarf.declarations(unit) if each.name == "main")
    place = sound.elf.sections[".debug_info"].sh_offset + die.attributes["DW_AT_sibling"].offset
    dwarf = Module("", with_word(sound.elf.data, place, die.offset), 0).dwarf
    assert [each.name for each in dwarf.declarations(dwarf.units[0][1])].count("main") == 1


@pytest.mark.parametrize(
    ("kind", "forge"),
    [
        (chunks.RECORDS, lambda records: [replace(each, registers=(-1,) * 10) for each in records]),
        (chunks.OUTPUT, lambda outputs: [replace(each, stream="other") for each in outputs]),
        (chunks.SUMMARY, lambda summary: replace(summary, steps=2**63)),
        (chunks.END, lambda end: replace(end, pc=-1)),
    ],
    ids=["register", "stream", "steps", "pc"],
)
def test_an_impossible_value_under_a_good_checksum_is_refused(kind, forge, folder):
    path = forged(kind, forge, folder)
    with pytest.raises(errors.DamagedTrace, match="impossible"), framewatch.open(path) as trace:
        list(trace.events())


def test_facts_that_disagree_give_the_command_one_error(folder):
    def written_by_no_instruction(snapshot):
        pages = {n: (data, b"\x7f" * len(marks)) for n, (data, marks) in snapshot.pages.items()}
        return replace(snapshot, pages=pages)

    result = running.framewatch("run", forged(chunks.SNAPSHOT, written_by_no_instruction, folder), "--at", 9)
    assert result.returncode == 2
    assert b"this trace is damaged" in result.stderr and result.stderr.count(b"\n") == 1
