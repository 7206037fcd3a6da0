"""The browser page, in headless Chromium. LORANK_WASM_BUILD names the build folder.

The last test leaves a screenshot, page.png, in that folder.
"""

import base64
import csv
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LORANK_WASM_BUILD"]).resolve()
ADDRESS = (BUILD / "examples/browser/lorank.html").as_uri()
ITEMS = csv.DictReader((ROOT / "tools/sample/items.csv").read_text().splitlines())
PASTIME = {item["title"]: item["tags"].split("|")[0] for item in ITEMS}
# The DevTools protocol goes over descriptors 3 and 4, so no port is opened, and no name resolves.
CHROMIUM = """exec chromium --headless --no-sandbox --disable-gpu --remote-debugging-pipe \
    --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir="$0" 3<&0 4>&1 >/dev/null 2>&1"""


class Page:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Network", "Runtime", "Page":
            self.send(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def send(self, method, **params):
        request = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def run(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        return reply["result"].get("value")

    def open(self):
        self.events.clear()
        self.send("Page.navigate", url=ADDRESS)
        while not (self.seen("Page.loadEventFired") and self.texts(".topic")):
            self.run("0")
            assert self.seen("Runtime.exceptionThrown") == []

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")

    def click(self, title):
        place = self.texts("button").index(title)
        self.run(f"document.querySelectorAll('button')[{place}].click()")

    def paste(self, text):
        self.run("document.querySelector('textarea').select()")
        self.send("Input.insertText", text=text)

    def topics(self):
        count = len(self.texts(".topic"))
        return [set(self.texts(f".topic:nth-child({n + 1}) span")) for n in range(count)]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    command = ["timeout", "120", "sh", "-c", CHROMIUM, tmp_path_factory.mktemp("profile")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        yield Page(run)
        run.terminate()


@pytest.fixture
def page(browser):
    browser.open()
    yield browser
    assert browser.seen("Runtime.exceptionThrown") == []
    requests = browser.seen("Network.requestWillBeSent")
    assert [event["request"]["url"] for event in requests] == [ADDRESS]


def test_the_list_follows_the_clicks(page):
    popular = page.texts("li b")
    assert page.texts("li small") == ["popular"] * 6
    for title in "Two-person tent", "Bread flour", "Trowel", "Track pump":
        page.click(title)
        listed = page.texts("li b")
        assert title not in listed
        assert {PASTIME[item] for item in listed[:3]} == {PASTIME[title]}
        assert set(page.texts("li small")) == {f"because you liked {title}"}
        page.click(title)
        assert page.texts("li b") == popular


def test_the_latest_click_counts_most(page):
    def credit(title, clicks):
        """How high the list has that item's pastime."""
        for click in clicks:
            page.click(click)
        listed = page.texts("li b")
        for click in clicks:
            page.click(click)
        return sum(6 - n for n, item in enumerate(listed) if PASTIME[item] == PASTIME[title])

    pairs = list(itertools.combinations(["Two-person tent", "Bread flour", "Trowel"], 2))
    assert sum(credit(a, [b, a]) for a, b in pairs) > sum(credit(a, [a, b]) for a, b in pairs)


def test_the_sample_has_its_four_topics(page):
    topics = page.topics()
    subjects = [{"oven", "flour", "dough"}, {"moon", "sun"}, {"soil", "roots"}, {"bicycle", "tyre"}]
    found = [[bool(topic & words) for words in subjects] for topic in topics]
    assert sorted(row.index(True) for row in found if sum(row) == 1) == [0, 1, 2, 3]
    shares = [int(heading.split("%")[0]) for heading in page.texts("h3")]
    assert sum(shares) == pytest.approx(100, abs=2)


@pytest.mark.parametrize("between", ["\n", " "])
def test_pasted_text_gets_its_own_topics(page, between):
    page.run("document.querySelector('select').value = 2")
    page.paste(between.join(["Violin cello viola.", "Crème brûlée soufflé."] * 10))
    likeliest = sorted(sorted(page.texts(f".topic:nth-child({n}) span")[:3]) for n in (1, 2))
    assert likeliest == [["brûlée", "crème", "soufflé"], ["cello", "viola", "violin"]]


def test_markup_stays_text(page):
    page.paste("<img src=x onerror=alert(1)> </textarea><script>alert(2)</script>\nfern moss\n" * 9)
    assert "onerror" in page.texts(".topic span")
    assert page.texts("img") == page.seen("Page.javascriptDialogOpening") == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [("the of", "too few words"), ("fern moss " * 104_900, "a million")],
    ids=["empty", "long"],
)
def test_text_that_cannot_be_used_is_explained(page, text, reason):
    page.run(f"text.value = {json.dumps(text)}; text.oninput()")
    assert page.topics() == []
    assert reason in page.texts("#text-status")[0]


def test_each_reason_is_the_like_of_the_same_pastime(page):
    size = {"width": 1060, "height": 660, "deviceScaleFactor": 1, "mobile": False}
    page.send("Emulation.setDeviceMetricsOverride", **size)
    for title in "Two-person tent", "Bread flour":
        page.click(title)
    (BUILD / "page.png").write_bytes(base64.b64decode(page.send("Page.captureScreenshot")["data"]))
    for item, reason in zip(page.texts("li b"), page.texts("li small"), strict=True):
        assert PASTIME[item] == PASTIME[reason.removeprefix("because you liked ")]
