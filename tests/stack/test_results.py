"""A sentence gives a result, a comparison or a warning only as the program means it."""

import re

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.running import run_json


def said(run):
    return "\n".join(step["explanation"] for step in run.steps)


def test_a_librarys_result_is_read_where_it_is_returned(traced, bits):
    calls = 'double d = atof("0.1"); close(-1); getchar(); strtoul("ffffffff", 0, 16);'
    text = said(traced(f"{PRELUDE} int main(void) {{ {calls} }}"))
    assert f"returns with {'st0' if bits == 32 else 'xmm0'} = 0.1." in text
    assert bits == 32 or "strtoul in a library, which returns with rax = 0xffffffff." in text
    assert "Calls close(-1) in" in text and "getchar() in a library, which returns with eax = -1." in text


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_result_that_the_optimiser_dropped_is_not_reported(cc, build, bits):
    program = """
        int total;
        static __attribute__((noinline)) int add(int n) { total += n; return n * 100; }
        int main(int count, char **words) { add(count); add(count + 1); return total; }
    """
    assert re.findall(r"The result, (\w+)", said(run_json(build(program, bits, *PLAIN, "-O2", cc=cc)))) == [
        "3"
    ]


def test_a_member_that_a_library_set_to_its_old_value_is_not_called_a_leftover(traced):
    program = """
        #include <time.h>
        void clear(void) { volatile char room[256] = {0}; }
        int minute(void) { time_t now = 0; struct tm parts; gmtime_r(&now, &parts); return parts.tm_min; }
        int forgotten(void) { int never; return never; }
        int main(void) { clear(); minute(); forgotten(); }
    """
    assert re.findall(r"from ([\w .]+) into \w+\. Nothing has set it", said(traced(program))) == [
        "the local never"
    ]


def test_a_comparison_is_worded_in_the_type_of_its_operands(traced):
    program = "int main(void) { unsigned char c = 200; double d = 1; if (c == 200 && d > 0.5) return 0; }"
    text = said(traced(program))
    assert "(200) with 200;" in text and "unsigned" not in text


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_struct_from_a_library_or_a_pointer_leaves_later_calls_aligned(cc, build):
    program = """
        int add(int a, int b) { return a + b; }
        int main(void) { div_t (*split)(int, int) = div; div_t q = div(7, 2), r = split(9, 2); add(3, 4); }
    """
    text = said(run_json(build(PRELUDE + program, 32, *PLAIN, cc=cc)))
    assert set(re.findall(r"(?:multiple of|kept the call) (\d+)", text)) <= {"16"}
    assert "add(a=3, b=4)" in text and "in the padding" not in text
