"""Export a page, and read it in headless Chromium as its reader would."""

import base64
import json
import re
import shutil
import zlib
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.running import framewatch

SHOWN = """() => {
  const text = (within, selector) => within.querySelector(selector)?.textContent ?? null;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const pair = (node) => [node.textContent, node.nextSibling.textContent];
  const fields = ["label", "address", "value", "absent", "target"];
  const row = (node) => ({
    classes: [...node.classList],
    ...Object.fromEntries(fields.map((name) => [name, text(node, `.${name}`)])),
  });
  return {
    n: Number(document.querySelector("#step").value),
    instruction: text(document, "#instruction"),
    explanation: text(document, "#explanation"),
    messages: all("#messages li").map((node) => node.textContent),
    source: text(document, "#source [aria-current] > :last-child"),
    output: text(document, "#output"),
    registers: Object.fromEntries(all("#registers dt").map(pair)),
    rows: all(".row").map(row),
  };
}"""
EVERY_STEP = f"""() => {{
  const [read, forward] = [{SHOWN}, document.querySelector("#forward")];
  const steps = [read()];
  while (forward.getAttribute("aria-disabled") !== "true") {{
    forward.click();
    steps.push(read());
  }}
  return steps;
}}"""


def exported(path, target, *options, **how):
    result = framewatch("export", "-o", path, target, *options, **how)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return path


def runs_in(path):
    """A page's data, whether it is compressed or not."""
    found = json.loads(re.search(r'id="runs">(.*?)</script>', path.read_text(encoding="utf-8"))[1])
    return json.loads(zlib.decompress(base64.b64decode(found))) if isinstance(found, str) else found


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is missing: scripts/test installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def visiting(browser, path, link="", **how):
    """Fails if the page asks for anything but itself, or says anything on the console."""
    requests, complaints = [], []
    with browser.new_context(**{"reduced_motion": "reduce", **how}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.goto(path.as_uri() + link)
        if path.suffix == ".html":
            page.wait_for_selector("body.ready")
        yield page
    assert complaints == []
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()}


def shown(page):
    return page.evaluate(SHOWN)


def labelled(step, style):
    return [row["label"] for row in step["rows"] if style in row["classes"]]


def row(page, label):
    """The innermost frame's slot with this label."""
    return page.locator("button.row", has=page.get_by_text(label, exact=True)).last
