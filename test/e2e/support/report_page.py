"""Uses an HTML page as its reader does: by pointer and keyboard, reading what is shown."""

import json
import os
from pathlib import Path

from harness import SAMPLER, run, sampler

ROW_HEIGHT, LANE_HEIGHT = 20, 24
# WebDriver's codes.
ENTER, SHIFT, ESCAPE = "\ue007", "\ue008", "\ue00c"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
BACKSPACE, END = "\ue003", "\ue010"

SETTLE = """const done = arguments[0];
    (function look() {
        if (!document.querySelector("main")) done(document.body.textContent);
        else if (document.body.getAttribute("aria-busy") !== "false") setTimeout(look, 5);
        else requestAnimationFrame(() => setTimeout(() => done(null)));
    })();"""
FIND_BY_TEXT = """return [...document.querySelectorAll(arguments[0])]
    .find((each) => each.textContent.startsWith(arguments[1]))"""
PLACE = """arguments[0].scrollIntoView({block: "nearest"});
    return arguments[0].getBoundingClientRect().toJSON()"""
# A cell with a figure gives its exact value, and any other its text.
READ_TABLE = """const more = document.getElementById("more");
    while (!more.hidden) more.click();
    return [...document.querySelectorAll("#table tbody tr")].map((row) => Object.fromEntries(
        [...row.cells].map((cell) => [cell.dataset.column, cell.querySelector("data")
            ? Number(cell.querySelector("data").value)
            : (cell.querySelector("button") ?? cell).textContent])));"""


class ReportPage:
    def __init__(self, driver, path, scheme="light", fragment="", width=0):
        """Only Chromium takes the scheme and the width, and tells of errors as they happen."""
        self.driver, self.is_chromium = driver, hasattr(driver, "execute_cdp_cmd")
        if self.is_chromium:
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            screen = {"width": width, "height": 0, "deviceScaleFactor": 0, "mobile": False}
            driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        driver.get("about:blank")
        driver.get(Path(path).resolve().as_uri() + fragment)
        self.settle()

    def settle(self):
        """Waits until the page is drawn, and checks that it reported no error."""
        try:
            assert self.driver.execute_async_script(SETTLE) is None
        finally:
            assert not self.is_chromium or self.driver.get_log("browser") == []

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def texts(self, selector, field="textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => e.{field})"
        return self.driver.execute_script(script, selector)

    def figure(self, selector):
        return int(self.texts(selector, "value")[0])

    def total(self):
        return self.text("#summary .total")

    def click(self, selector, text=""):
        self.driver.execute_script(FIND_BY_TEXT, selector, text).click()
        self.settle()

    def choose(self, facet, text):
        self.click(f"#filter-{facet} option", text)

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
        self.settle()

    def type_range(self, start, end):
        for selector, text in [("#from", ""), ("#to", end), ("#from", start)]:
            field = self.find(selector)
            field.send_keys(END + BACKSPACE * len(field.get_property("value")) + text + ENTER)
            self.settle()

    def _point(self, selector, y, *steps):
        """A step is a fraction of the width to move to, or what to do with the button."""
        box = self.driver.execute_script(PLACE, self.find(selector))
        actions = [
            {"type": step, "button": 0}
            if isinstance(step, str)
            else {
                "type": "pointerMove",
                "x": round(box["x"] + step * box["width"]),
                "y": round(box["y"] + y),
            }
            for step in steps
        ]
        self.driver.execute(
            "actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}
        )
        self.settle()

    def drag(self, selector, start, end, y=10):
        """`start` and `end` are fractions of the width."""
        self._point(selector, y, start, "pointerDown", end, "pointerUp")

    def hover(self, selector, fraction, y=10):
        self._point(selector, y, fraction)
        return self.tooltip()

    def hover_box(self, fraction, depth):
        return self.hover("#flame-canvas", fraction, (depth + 0.5) * ROW_HEIGHT)

    def click_box(self, fraction, depth):
        self.drag("#flame-canvas", fraction, fraction, (depth + 0.5) * ROW_HEIGHT)

    def tooltip(self):
        """Its rows, and its heading as "name"; None while it is hidden."""
        if not self.find("#tooltip").is_displayed():
            return None
        rows = zip(self.texts("#tooltip dt"), self.texts("#tooltip dd"))
        return {"name": " ".join(self.heading_parts()), **dict(rows)}

    def heading_parts(self):
        script = "return [...arguments[0].childNodes].map((node) => node.textContent)"
        return self.driver.execute_script(script, self.find("#tooltip h3"))

    def pixel(self, selector, fraction, y):
        """A canvas's red, green, blue and opacity at a point."""
        script = """const [canvas, fraction, y] = arguments;
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.floor(fraction * canvas.width), -y * devicePixelRatio);
            return [...copy.getImageData(0, 0, 1, 1).data];"""
        return self.driver.execute_script(script, self.find(selector), fraction, y)

    def box_colour(self, fraction, depth):
        return self.pixel("#flame-canvas", fraction, depth * ROW_HEIGHT + 2)

    def table(self):
        """Every row, by the keys of its columns."""
        return self.driver.execute_script(READ_TABLE)

    def functions(self):
        """The table, in its order: each function's self and total."""
        columns = [
            self.texts(f"[data-column={key}]", 'firstChild?.textContent ?? ""')
            for key in ("name", "self", "total")
        ]
        return {name: (own, total) for name, own, total in zip(*columns)}

    def commands(self, place="#command"):
        return self.texts(f"{place} code")


def open_report(driver, *arguments, **options):
    sampler("export", "-o", "report.html", *arguments)
    return ReportPage(driver, "report.html", **options)


def in_terminal(command):
    """What a command that a page offers gives as JSON, pasted into a shell."""
    assert command.startswith("sampler ")
    verb, rest = command.split(" ", 2)[1:]
    environment = {"PATH": f"{SAMPLER.parent}:{os.environ['PATH']}"}
    return json.loads(run(["bash", "-c", f"sampler {verb} --json {rest}"], env=environment).stdout)
