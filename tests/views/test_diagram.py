"""The SVG of one step."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

import framewatch
from framewatch.views.page import palette
from tests.manual import ROOT
from tests.views.browsing import chromium, visiting

CROWDED = r"""
#include <string.h>
struct a_structure_with_a_long_name { long first_member, second_member, third_member, fourth_member; };
void a_function_whose_name_goes_on_and_on_and_on_and_on_and_on_and_on_and_on_and_on(char *text) {
    struct a_structure_with_a_long_name pair = {1L << 60, 1L << 61, 1L << 62, -1};
    char buf[8];
    strcpy(buf, text); // ]]> <!-- & and a comment that runs on far beyond the right-hand edge of the picture
}
int main(int argc, char **argv) {
    a_function_whose_name_goes_on_and_on_and_on_and_on_and_on_and_on_and_on_and_on(argv[1]);
}"""
OUTSIDE_OR_OVERLAPPING = """() => {
  const frame = document.documentElement.getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")].map((n) => [n.textContent, n.getBoundingClientRect()]);
  const middle = (box) => box.top + box.height / 2;
  const level = (a, b) => Math.abs(middle(a) - middle(b)) < 9;
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && level(a, b);
  const strays = (box) => box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
  return texts.filter(([, box]) => strays(box) || texts.some(([, b]) => meet(box, b))).map(([text]) => text);
}"""


def texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


def test_the_default_step_is_the_one_that_completes_the_deepest_frame(tmp_path):
    path = tmp_path / "sum.SVG"
    assert framewatch.export("cdecl_sum", path, bits=32) == {32: range(13, 14)}
    said = texts(path)
    assert "Stores 3 in the local c." in said
    for slot in (["int b", "2", "parameter", "ebp+12"], ["int c", "3", "ebp-4"]):
        start = said.index(slot[0])
        assert said[start : start + len(slot)] == slot


def test_the_default_step_is_the_first_finding_where_there_is_one(tmp_path):
    path = tmp_path / "overflow.svg"
    framewatch.export("buffer_to_ret", path, arguments=["A" * 300])
    said = texts(path)
    assert "<strcpy@plt>" in said[2] and said[said.index("RET", said.index("vuln")) + 2].startswith(
        "overwritten"
    )


def test_a_crash_without_a_finding_shows_its_last_step(source, tmp_path):
    framewatch.export(source("int main(void) { int *p = 0; return *p; }"), tmp_path / "crash.svg")
    assert any("killed by SIGSEGV" in each for each in texts(tmp_path / "crash.svg"))


def test_the_step_language_syntax_and_direction_can_be_chosen(tmp_path):
    framewatch.export("sum64", tmp_path / "sum.svg", at=10, lang="ko", syntax="att", top="low")
    said = texts(tmp_path / "sum.svg")
    assert {"mov %esi, -8(%rbp)", "-8(%rbp)", "매개변수", "↑ 레드 존: rsp 아래지만 사용 중"} <= set(said)
    assert said.index("sum") < said.index("main")


def test_hostile_and_long_text_is_well_formed_and_stays_in_the_picture(source, tmp_path):
    program = source(CROWDED, "<a>&\x01.c")
    with chromium() as browser:
        for lang in ("en", "ko"):
            path = tmp_path / f"{lang}.svg"
            framewatch.export(program, path, arguments=[b"</text>\x01\xef\xbf\xbf\xff" * 9], lang=lang)
            assert any("]]> <!-- &" in each for each in texts(path))
            assert any('"</text>\\x01' in each for each in texts(path))
            with visiting(browser, path) as page:
                assert page.evaluate(OUTSIDE_OR_OVERLAPPING) == []


def test_the_readmes_picture_is_what_its_script_draws(tmp_path):
    subprocess.run([ROOT / "scripts/diagram", tmp_path / "frame.svg"], check=True, capture_output=True)

    def steady(path):
        """Less what depends on the machine's C library."""
        return [each for each in texts(path) if not re.search("0x|leftover|libc", each)]

    assert steady(tmp_path / "frame.svg") == steady(ROOT / "docs/frame.svg")


def luminance(colour):
    """WCAG 2, "relative luminance"."""
    shares = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", [palette.LIGHT, palette.DARK], ids=["light", "dark"])
def test_text_has_enough_contrast_on_every_ground(theme):
    grounds = [name for name in theme if name in ("paper", "ground") or name.endswith(("-wash", "-tint"))]
    pairs = [(ink, ground) for ink in ("ink", "faint") for ground in grounds]
    pairs += [(ground.rpartition("-")[0], ground) for ground in grounds if "-" in ground]
    for ink, ground in pairs:
        darker, lighter = sorted(luminance(theme[name]) for name in (ink, ground))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, ground)
