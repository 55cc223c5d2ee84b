"""Every example in the manual runs, and prints what the manual says."""

import re

import pytest

from framewatch.cli import COMMANDS
from tests.manual import PAGES, ROOT, examples
from tests.running import framewatch


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_real_output_and_links_to_what_exists(page, tmp_path):
    for example in examples(page, tmp_path):
        assert example.holds, f"$ {example.command}\n{example.printed}"
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_has_examples_and_the_manual_has_its_options(command):
    text = framewatch(command, "--help").stdout.decode()
    assert f"examples:\n  framewatch {command}" in text
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    options = set(re.findall(r"(?m)^  (?:-\w(?: \w+)?, )?(--[a-z-]+)", text)) - {"--help"}
    assert {option for option in options if not re.search(rf"`[^`\n]*{option}\b", manual)} == set()
