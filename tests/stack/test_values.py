"""Bytes are written as values of their type, and unset bytes never are."""

import ctypes
import struct
from random import Random

import pytest

from framewatch.binary.types import Member, Type
from framewatch.stack import values

INT, CHAR = Type("signed", "int", 4), Type("char", "char", 1)


def array(element, count):
    return Type("array", element.name, element.size * count, element=element, count=count)


def text(kind, data, known=None):
    return values.rendered(kind, data, known or b"\1" * len(data))


@pytest.mark.parametrize(
    ("code", "kind"), [("b", "signed"), ("H", "unsigned"), ("i", "signed"), ("Q", "unsigned")]
)
def test_an_integer_is_what_struct_reads(code, kind):
    random, size = Random(1), struct.calcsize(code)
    for data in (random.randbytes(size) for _ in range(200)):
        assert text(Type(kind, "", size), data) == str(struct.unpack("<" + code, data)[0])


@pytest.mark.parametrize("code", "fd")
def test_a_float_reads_back_as_the_same_bytes(code):
    random = Random(2)
    for data in (random.randbytes(struct.calcsize(code)) for _ in range(500)):
        if (shown := values.real(data)) != "nan":
            assert struct.pack("<" + code, float(shown)) == data


def test_a_long_double_is_what_the_processor_reads():
    random = Random(3)
    for number in (random.uniform(-1, 1) * 10.0 ** random.randint(-200, 200) for _ in range(200)):
        assert float(values.real(bytes(ctypes.c_longdouble(number))[:10])) == number


def test_a_scalar_has_no_value_until_all_of_it_is_set():
    assert text(INT, b"\7\0\0\0", b"\1\1\0\0") is None


def test_an_aggregate_marks_its_unset_parts():
    point = Type("struct", "point", 8, members=[Member("x", INT, 0), Member("y", INT, 4)])
    data, known = struct.pack("<2i", 1, 99), b"\1" * 4 + b"\0" * 4
    assert text(point, data, known) == "{x = 1, y = ?}"
    assert text(array(INT, 2), data, known) == "{1, ?}"


def test_bit_fields_keep_their_sign():
    flags = Type("struct", "", 4, members=[Member("a", INT, 0, 0, 3), Member("b", INT, 0, 3, 7)])
    assert text(flags, struct.pack("<I", 0b0010101_111)) == "{a = -1, b = 21}"


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b"hi\0\0\0\0", '"hi"'),
        (b"hi\0old\0", '"hi" "\\0old"'),
        (b"A" * 40 + b"\xef\xbe", '"A"×40 "\\xef\\xbe"'),
        ("한글".encode() + b"\0", '"한글"'),
        (b'\x1b[2J"\n\0', '"\\x1b[2J\\"\\n"'),
    ],
)
def test_a_character_array_is_quoted(data, shown):
    assert text(array(CHAR, len(data)), data) == shown


def test_any_bytes_give_short_printable_text():
    random = Random(4)
    for size in (random.randint(1, 1024) for _ in range(200)):
        data, known = random.randbytes(size), b"\1" * size
        for shown in (text(array(CHAR, size), data), values.untyped(data, known, size)):
            assert shown.isprintable() and len(shown) < 600


def test_a_long_array_folds():
    assert text(array(INT, 100), struct.pack("<100i", *range(100))) == "{0, 1, 2, 3, 4, 5, 6, 7, …}"
