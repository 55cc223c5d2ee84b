"""The exported page, in a browser."""

import re

import pytest

from tests.running import framewatch, run_json
from tests.views.browsing import EVERY_STEP, chromium, exported, labelled, row, shown, visiting

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
MARKUP = "</script><img src=x onerror=alert(1)><!--"
RECURSION = """
int down(int n, int *total) { *total += n; return n ? down(n - 1, total) : 0; }
int main(void) { int total = 0; return down(450, &total); }
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def sum_page(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("page") / "sum.html", "cdecl_sum")


def saved(folder, target, *options):
    """A page and its JSON come from one recording, since two runs start with different registers."""
    assert framewatch("record", "-o", folder / "run.trace", target, *options).returncode == 0
    return folder / "run.trace"


def assert_same(seen, step):
    assert (seen["n"], seen["explanation"]) == (step["n"], step["explanation"])
    assert seen["registers"] == step["registers"]
    assert seen["messages"][: len(step["findings"])] == [each["text"] for each in step["findings"]]
    assert labelled(seen, "heading") == [frame["function"] for frame in step["frames"]]
    if step["instruction"]:
        assert seen["instruction"].startswith(step["instruction"]["text"])
    assert seen["source"] == (step["source"] and step["source"]["text"])
    boxes = [
        each for each in seen["rows"] if {"control", "variable", "filler", "register"} & {*each["classes"]}
    ]
    slots = [s for frame in step["frames"] for s in sorted(frame["slots"], key=lambda s: bool(s["address"]))]
    for box, slot in zip(boxes, slots, strict=True):
        assert int(box["address"] or "0", 16) == int(slot["address"] or "0", 16)
        assert box["target"] == (slot["points_to"] and "→ " + slot["points_to"])
        assert box["label"] == (slot["declaration"] or box["label"])
        if slot["value"]:
            assert re.fullmatch(re.escape(slot["value"]) + '( ".*")?', box["value"])
        elif slot["kind"] != "padding":
            assert (box["value"], box["absent"]) == (None, slot["absent"])


@pytest.mark.parametrize(
    ("sample", "options", "look"),
    [
        ("cdecl_aligned", ["--bits", 32], []),
        ("call_chain", ["--bits", 64], ["--lang", "ko", "--syntax", "att"]),
        ("buffer_to_ret", ["--bits", 32, "--", "A" * 300], []),
    ],
)
def test_every_step_shows_what_the_json_says(browser, tmp_path, sample, options, look):
    trace = saved(tmp_path, sample, *options)
    run = run_json(trace, *look)
    with visiting(browser, exported(tmp_path / "run.html", trace, *look)) as page:
        steps = page.evaluate(EVERY_STEP)
    for seen, step in zip(steps, run.steps, strict=True):
        assert_same(seen, step)
    assert steps[-1]["messages"][-1] == run.end["explanation"]
    assert (steps[0]["output"], steps[-1]["output"]) == ("", run.output().decode())


def test_keys_buttons_and_the_slider_move_through_the_run(browser, sum_page):
    with visiting(browser, sum_page) as page:
        visited = []
        for key in (
            "ArrowLeft",
            "ArrowRight",
            "]",
            "Shift+ArrowRight",
            "]",
            "[",
            "End",
            "ArrowRight",
            "Home",
        ):
            page.keyboard.press(key)
            visited.append(shown(page)["n"])
        assert visited == [0, 1, 6, 7, 16, 6, 21, 21, 0]
        for name, n in (("Last step", 21), ("Step back", 20), ("First step", 0), ("Step forward", 1)):
            page.get_by_role("button", name=name).click()
            assert shown(page)["n"] == n
        page.get_by_role("slider").fill("13")
        assert shown(page)["explanation"] == "Stores 3 in the local c."
        page.get_by_role("spinbutton").fill("999")
        page.keyboard.press("Enter")
        assert shown(page)["n"] == 21


def test_playing_goes_on_by_itself_until_it_is_paused_or_ends(browser, sum_page):
    with visiting(browser, sum_page) as page:
        page.clock.install(time=0)
        page.clock.pause_at(1e6)
        page.keyboard.press("Space")
        page.clock.run_for(3000)
        page.get_by_role("button", name="Pause").click()
        page.clock.run_for(60_000)
        assert shown(page)["n"] == 3
        page.get_by_role("button", name="Play").click()
        page.clock.run_for(60_000)
        assert shown(page)["n"] == 21 and page.get_by_role("button", name="Play").is_visible()


def test_a_link_names_a_step_and_the_other_width_keeps_the_source_line(browser, sum_page):
    with visiting(browser, sum_page, "#bits=32&step=13") as page:
        narrow = shown(page)
        page.get_by_role("button", name="64-bit").click()
        wide = shown(page)
        assert narrow["source"] == wide["source"] == "    int c = a + b;"
        assert "esp" in narrow["registers"] and "rsp" in wide["registers"]
        page.wait_for_url(f"**#bits=64&step={wide['n']}")
        page.goto(sum_page.as_uri() + "#bits=7&step=nonsense")
        page.get_by_text("Step 0", exact=True).wait_for()
        assert "esp" in shown(page)["registers"]


def test_a_slot_tells_who_wrote_it_and_leads_there(browser, sum_page):
    with visiting(browser, sum_page, "#step=13") as page:
        assert labelled(shown(page), "written") == ["int c"]
        row(page, "int b").click()
        facts = page.inner_text("#facts")
        assert "Last written in step 4 · main+6 · push 2" in facts and "02000000" in facts
        page.get_by_role("button", name="Go there").click()
        assert shown(page)["instruction"] == "push 2"
        row(page, "int test").click()
        assert "No write to it has been recorded." in page.inner_text("#facts")


@pytest.mark.parametrize("top", ["high", "low"])
def test_pointers_and_arrows_meet_their_slots(browser, tmp_path, top):
    path = exported(tmp_path / "sum.html", "cdecl_sum", "--bits", 32, "--at", 13, "--top", top)
    with visiting(browser, path) as page:
        step = shown(page)
        boxes = [each.bounding_box() for each in page.locator(".row").all()]

        def address_at(y):
            (n,) = [n for n, box in enumerate(boxes) if box["y"] < y < box["y"] + box["height"]]
            return step["rows"][n]["address"]

        for name in ("bp", "sp"):
            tag = page.locator("#" + name).bounding_box()
            assert address_at(tag["y"] + tag["height"] / 2) == step["registers"]["e" + name]
        arrow = page.locator("#arrows .chain path").first.bounding_box()
        ends = {address_at(arrow["y"]), address_at(arrow["y"] + arrow["height"])}
        assert ends == {each["address"] for each in step["rows"] if each["label"] == "SFP"}
        assert "main+15" in page.locator(".chip").all_inner_texts()
        assert labelled(step, "heading") == (["main", "SUM"] if top == "high" else ["SUM", "main"])


def test_damage_stays_marked_until_the_slot_is_set_again(browser, source, tmp_path):
    program = """
    static int n;
    int main(void) {
        int key = 1;
        char buf[4];
        for (n = 0; n < 8; n++)
            buf[n] = 'A';
        key = 2;
    }"""
    with visiting(browser, exported(tmp_path / "run.html", source(program), "--bits", 32)) as page:
        steps = page.evaluate(EVERY_STEP)
        page.keyboard.press("f")
        found = shown(page)
        row(page, "int key").click()
        assert found["messages"][0] in page.inner_text("#facts")
    repaired = next(each["n"] for each in steps if each["source"].strip() == "key = 2;")
    damaged = {each["n"]: labelled(each, "damaged") for each in steps if labelled(each, "damaged")}
    assert damaged == {n: ["int key"] for n in range(found["n"], repaired)}


def test_markup_and_control_characters_stay_text(browser, source, tmp_path):
    program = rf"""#include <stdio.h>
    #include <string.h>
    int odd(char *text) __asm__("\"<b>odd&lt;\"");
    int odd(char *text) {{ char buf[64]; strcpy(buf, text); return puts(buf); }} // {MARKUP} {chr(27)}
    int main(int argc, char **argv) {{ odd(argv[1]); }}
    """
    arguments = "--bits", 64, "--", MARKUP.encode() + b"\x1b\xff"
    path = exported(tmp_path / "run.html", source(program, "<i>{{1}}.c"), *arguments)
    with visiting(browser, path) as page:
        steps = page.evaluate(EVERY_STEP)
        assert page.locator("img, i").count() == 0 and page.locator("script").count() == 3
        assert page.inner_text("h1") == "<i>{{1}}" and page.title().startswith("<i>{{1}}")
    inside = [each for each in steps if labelled(each, "heading") == ["main", "<b>odd&lt;"]]
    assert any(each["source"].endswith(MARKUP + r" \x1b") for each in inside)
    assert any(row["value"] == rf'"{MARKUP}\x1b\xff"' for each in inside for row in each["rows"])
    assert steps[-1]["output"] == MARKUP + "\\x1b\\xff\n"


def test_ten_thousand_steps_of_recursion_make_a_small_page_that_seeks_anywhere(browser, source, tmp_path):
    trace = saved(tmp_path, source(RECURSION))
    path = exported(tmp_path / "deep.html", trace, "--steps", "50:10050")
    assert path.stat().st_size < 1_000_000  # so that two widths stay under 2 MB
    (step,) = run_json(trace, "--at", 8000).steps
    with visiting(browser, path, "#step=8000") as page:
        seen = shown(page)
        page.keyboard.press("Home")
        assert shown(page)["n"] == 50
    assert labelled(seen, "fold") == [f"{len(step['frames']) - 8} more frames"]
    assert_same(seen, step | {"frames": step["frames"][:2] + step["frames"][-6:]})


def test_a_program_without_source_or_symbols_has_its_instructions(browser, build, tmp_path):
    program = build("int f(int a) { return a; } int main(void) { return f(1); }", 64, "-s")
    with visiting(browser, exported(tmp_path / "run.html", program), "#step=6") as page:
        assert all(name.startswith("sub_") for name in labelled(shown(page), "heading"))
        assert shown(page)["instruction"] in page.inner_text("#instructions [aria-current]")
        assert page.locator("#source").is_hidden()


def test_a_phone_shows_the_stack_and_the_code_in_turn(browser, sum_page):
    with visiting(browser, sum_page, "#bits=64&step=14", **PHONE) as page:
        for selector in ("#explanation", "#sp", ".row.written", "#forward", "#speed", "#help"):
            box = page.locator(selector).bounding_box()
            assert 0 <= box["x"] <= 360 - box["width"] and 0 <= box["y"] <= 700 - box["height"], selector
        assert page.get_by_text("→ main+23").is_visible() and page.locator("#source").is_hidden()
        page.get_by_role("button", name="Code and registers").tap()
        assert page.locator("#source").is_visible() and page.locator("#stack").is_hidden()


def test_the_theme_follows_the_system_until_the_reader_chooses(browser, sum_page):
    with visiting(browser, sum_page, color_scheme="dark") as page:
        red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
        assert page.evaluate(red) < 50
        page.get_by_role("button", name="Light or dark").click()
        assert page.evaluate(red) > 200


def test_a_korean_page_has_no_english_controls(browser, tmp_path):
    with visiting(browser, exported(tmp_path / "run.html", "sum64", "--bits", 64, "--lang", "ko")) as page:
        page.keyboard.press("Shift+Slash")
        said = page.locator("h2, h3, dialog dd, .cap, #panels button").all_text_contents()
        said += page.locator("[aria-label]").evaluate_all("all => all.map((each) => each.ariaLabel)")
        assert page.get_attribute("html", "lang") == "ko" and page.get_by_role("dialog").is_visible()
    assert len(said) > 30 and [each for each in said if not re.search("[가-힣]", each)] == []
