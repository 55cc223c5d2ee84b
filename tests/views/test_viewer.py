"""The viewer, driven by Textual's pilot and read off its screen."""

import asyncio
import random
import re
from contextlib import ExitStack, contextmanager

import pytest

import framewatch
from framewatch.views.lines import Look, cells
from framewatch.views.viewer import keys
from framewatch.views.viewer.app import Canvas, Viewer
from framewatch.views.viewer.screen import Screen
from framewatch.views.viewer.session import Session
from framewatch.views.wording import table

HOSTILE = r"""
#include <stdio.h>
int odd(void) __asm__("\"[bold]odd[/]\"");
int odd(void) { return 1; }
int main(void)
{
    char text[] = "\033[2J[red]x";  // ESCAPE]0;title [link=a]b[/link] 한글
    printf("%s\r\377\n", text);
    fputs("to stderr", stderr);
    return odd();
}
""".replace("ESCAPE", "\x1b")
DEEP = "int down(int n) { return n ? 1 + down(n - 1) : 0; }\nint main(void) { return !down(300); }\n"
TALKATIVE = r"""
#include <stdio.h>
int main(void) { for (int i = 0; i < 60; i++) printf("line %d\n", i); printf("%0200d", 7); return 0; }
"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """By name, each recorded when it is first asked for."""
    folder, made = tmp_path_factory.mktemp("viewer"), {}
    for name, text in {"hostile": HOSTILE, "deep": DEEP, "talkative": TALKATIVE}.items():
        (folder / f"{name}.c").write_text(text)
    targets = {
        "sum": ("cdecl_sum", {"bits": 32}),
        "unbalanced": ("max_unbalanced", {}),
        "smashed": ("buffer_to_ret", {"bits": 32, "arguments": ["A" * 280]}),
        "stripped": ("call_chain", {"cflags": "-g0 -s"}),
    }
    with ExitStack() as cleanup:

        def trace(name):
            if name not in made:
                target, options = targets.get(name, (folder / f"{name}.c", {}))
                made[name] = cleanup.enter_context(
                    framewatch.open(target, stdin=b"", clean_env=True, **options)
                )
            return made[name]

        yield trace


class User:
    """Sits at a viewer, so that a test need not be a coroutine."""

    def __init__(self, pilot, finish):
        self.pilot, self.finish = pilot, finish

    def press(self, names):
        self.finish(self.pilot.press(*names.split()))
        return self.screen

    def answer(self, key, text):
        return self.press(" ".join([key, *text, "enter"]))

    def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.screen.splitlines()) if text in line)
        self.finish(self.pilot.click(Canvas, (cells(line[: line.index(text)]), y)))
        return self.screen

    @property
    def strips(self):
        canvas = self.pilot.app.query_one(Canvas)
        return [canvas.render_line(y) for y in range(canvas.size.height)]

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def step(self):
        return int(re.search(r"step +([\d,]+) of", self.screen)[1].replace(",", ""))

    def styled(self, holds):
        return "".join(each.text for strip in self.strips for each in strip if holds(each.style))


@pytest.fixture
def view(traces):
    @contextmanager
    def seat(trace, at, size, look):
        loop, requests = asyncio.new_event_loop(), asyncio.Queue()

        async def serve():  # Textual keeps its state in the context of one task
            async with Viewer(Session(trace, look, at)).run_test(size=size) as pilot:
                while (request := await requests.get()) is not None:
                    work, done = request
                    done.set_result(await work if work else pilot)

        def finish(work):
            requests.put_nowait((work, done := loop.create_future()))
            loop.run_until_complete(asyncio.wait([done, serving], return_when=asyncio.FIRST_COMPLETED))
            return (done if done.done() else serving).result()

        serving = loop.create_task(serve())
        try:
            user = User(finish(None), finish)
            finish(user.pilot.pause())
            yield user
        finally:
            requests.put_nowait(None)
            loop.run_until_complete(serving)
            loop.close()

    with ExitStack() as cleanup:
        yield lambda name, at=0, size=(80, 24), **look: cleanup.enter_context(
            seat(traces(name), at, size, Look(**{"colour": True, **look}))
        )


def test_a_small_terminal_shows_the_step_its_frames_its_source_and_the_keys(view):
    screen = view("sum", at=13).screen
    for text in ("Stores 3 in the local c.", "int test", "int b", "ebp →", "esp →", "? help", "q quit"):
        assert text in screen
    assert re.search(r"\*0x\w+ +ebp-4 +int c +3", screen)
    assert re.search(r"\* +7 +int c = a \+ b;.*\n → +8 +return c;", screen)


def test_a_large_terminal_shows_the_panes_side_by_side_with_changes_highlighted(view):
    user = view("sum", at=12, size=(160, 50))
    for text in (
        "int test",
        "→  7      int c",
        "*  0x",
        "Nothing written yet.",
        "▾ main",
        "← esp",
        "*eax 0x3",
    ):
        assert text in user.screen
    user.press("right")
    assert "03 00 00 00" in user.styled(lambda style: style.color and style.color.name == "yellow")


def test_the_keys_of_gdb_and_the_function_keys_step_both_ways(view):
    user = view("sum")
    moves = "right:1 i:2 space:3 left:2 I:1 n:3 s:6 f:16 f11:17 O:16 O:5 f10:16 S:14 F:5 f11:6 shift+f11:16"
    for key, step in (move.split(":") for move in f"{moves} end:21 home:0 b:21".split()):
        user.press(key)
        assert (key, user.step) == (key, int(step))
    assert "exited with status 0" in user.screen and "This is the last step" in user.press("right")


def test_go_takes_a_step_or_a_function_and_explains_a_mistake(view):
    user = view("sum")
    user.answer("g", "13")
    assert user.step == 13
    assert "SUM  main" in user.press("g")
    assert "Calls SUM(a=1, b=2)" in user.press("S tab enter")
    assert "There is no step 99" in user.answer("g", "99")
    assert "never enters quit" in user.answer("g", "quit")
    user.press("g 1 backspace 2 escape")
    assert user.step == 6


def test_continue_stops_at_a_finding_which_the_timeline_marks(view):
    user = view("unbalanced")
    assert user.screen.splitlines()[0].rstrip().endswith("!")
    screen = user.press("c")
    assert "16 bytes lower" in screen and "SIGSEGV" in screen
    assert "No more findings" in user.press("C") and user.step == 0


def test_a_selected_slot_leads_to_its_writer_and_back(view):
    user = view("sum", at=14)
    assert "First select a slot" in user.press("w")
    user.press("up up up up")
    assert "int a" in user.styled(lambda style: style.reverse)
    assert "push 1" in user.press("enter") and user.step == 5
    assert "none before did" in user.press("enter")
    user.press("b")
    assert user.step == 14
    assert "No step so far wrote it" in user.press("u enter")


def test_a_smashed_return_address_leads_to_the_copy_and_then_to_the_call(view):
    user = view("smashed")
    user.answer("g", "puts")
    assert "strcpy" in user.press("d enter").splitlines()[1]
    assert "<vuln>" in user.press("enter").splitlines()[1]


def test_the_mouse_picks_tabs_slots_and_steps(view):
    user = view("sum", at=14)
    assert "stack, grows down" in user.click("6 Map")
    user.click("int b")
    assert "push 2" in user.click("int b")
    user.finish(user.pilot.click(Canvas, (78, 0)))
    assert user.step == 21


def test_memory_has_four_formats_and_says_what_was_not_recorded(view):
    user = view("smashed")
    user.answer("g", "puts")
    assert "41 41 41 41" in user.answer("m", "buf")
    for text in ("0x41414141 0x41414141", "1094795585", "A" * 32):
        assert text in user.press("x")
    assert re.search(r"0x00001000 +░ not recorded", user.answer("m", "0x1000"))
    assert "0x00001020" in user.press("down").split("8 Calls")[1].splitlines()[1]
    assert "← esp" in user.answer("m", "")
    assert "nowhere is no address" in user.answer("m", "nowhere")


def test_the_call_tree_leads_to_a_call(view):
    user = view("hostile")
    assert re.search(r"▾ main.*\n +printf.*\n +fwrite", user.press("8"))
    user.press("down down down down enter")
    assert re.search(r"→ +\[bold\]odd\[/\]", user.screen) and "Calls [bold]odd[/]" in user.screen


def test_output_is_that_of_the_steps_so_far(view):
    user = view("talkative")
    assert "Nothing written yet" in user.press("7")
    screen = user.answer("g", "printf")
    assert "stdout │ line 0" in screen and "\n line 0" in screen and "line 1" not in screen
    assert re.search(r"line 59 *\n 0{79}\n 0{79}\n 0{41}7", user.press("end"))
    assert "line 53" in user.press("up " * 8) and "line 59" not in user.screen


def test_escapes_and_markup_stay_text(view):
    user = view("hostile", size=(200, 50))
    user.answer("g", "fwrite")
    for text in (
        r"// \x1b]0;title [link=a]b[/link] 한글",
        r"\x1b[2J[red]x\r\xff",
        "·[2J[red]x",
        "[bold]odd[/]",
    ):
        assert text in user.screen
    assert user.screen.replace("\n", "").isprintable()


def test_every_frame_of_a_deep_stack_can_be_reached(view, traces):
    user = view("deep", at=max(traces("deep"), key=lambda step: len(step.frames)).n)
    assert "302 frames" in user.screen and "rsp →" in user.screen
    assert re.search(r"int n +20 ", user.press("u " * 20 + "down down"))


def test_findings_that_do_not_fit_are_a_key_away_and_the_damage_is_in_view(view):
    user = view("smashed")
    assert re.search(r"\*0x\w+ +ebp\+4 +RET +0x41414141", user.press("c")) and "press 0" in user.screen
    assert "press 0" not in user.press("0") and "offset 268" in user.screen


def test_korean_reaches_the_panes_and_the_help(view):
    user = view("sum", at=13, lang="ko")
    assert all(text in user.screen for text in ("스택", "레지스터", "지역변수", "도움말"))
    assert "소스 한 줄" in user.press("?") and "종료" in user.screen
    assert "한/영" in user.press("escape ㅜ")


def test_help_fits_a_small_terminal_and_a_resize_lays_the_panes_out_anew(view):
    user = view("sum", colour=False)
    assert "(stepi)" in user.press("?") and "Quit" in user.screen
    assert "Quit" not in user.press("q") and not user.styled(lambda style: style.color)
    user.finish(user.pilot.resize_terminal(160, 50))
    assert "push ebp" in user.screen and "eflags" in user.screen
    assert "eflags" not in user.press("z")


@pytest.mark.parametrize("name", ["sum", "unbalanced", "smashed", "stripped", "hostile", "deep"])
def test_any_keys_at_any_size_fill_the_screen_exactly(traces, name):
    chance = random.Random(name)
    names = [*keys.DIRECTED, *keys.COMMANDS, *"012345678", "escape", "enter"]
    for size in ((80, 24), (40, 10), (100, 40), (124, 12), (160, 50)):
        look = Look(
            chance.choice(("en", "ko")), chance.choice(("intel", "att")), low_on_top=chance.random() < 0.5
        )
        session = Session(traces(name), look)
        for _ in range(80):
            screen = Screen(session, *size)
            texts = ["".join(text for text, _ in line) for line in screen.lines]
            assert [cells(text) for text in texts] == [size[0]] * size[1]
            assert "[view." not in "".join(texts)
            luck, place = chance.random(), [chance.randrange(each) for each in size]
            if luck < 0.1:
                screen.click(*place)
            elif luck < 0.2:
                screen.scroll(*place, chance.choice((-1, 1)))
            else:
                session.press(chance.choice(names))


def test_the_help_names_every_command():
    named = {key.removeprefix("view.help.") for key in table() if key.startswith("view.help.")}
    assert named == {*keys.SINGLES, *(pair.name for pair in keys.PAIRS)}
