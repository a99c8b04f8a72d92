"""Uses the HTML report as its reader does: by pointer and keyboard, reading what is shown."""

from pathlib import Path

from harness import wait_until

ROW_HEIGHT = 20
# WebDriver's codes.
ENTER, SHIFT, ESCAPE, TAB = "\ue007", "\ue008", "\ue00c", "\ue004"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"


class ReportPage:
    def __init__(self, driver, path, scheme="light"):
        self.driver = driver
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        driver.get(Path(path).resolve().as_uri())
        self.settle()

    def settle(self):
        """Waits until the page is drawn, and checks that it reported no error."""

        def is_ready():
            assert self.driver.get_log("browser") == []
            return self.find("body").get_attribute("aria-busy") == "false"

        wait_until(is_ready)
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def click(self, selector, text=""):
        found = self.driver.find_elements("css selector", selector)
        next(element for element in found if element.text.startswith(text)).click()
        self.settle()

    def choose(self, facet, text):
        self.click(f"#filter-{facet} option", text)

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
        self.settle()

    def _mouse(self, kind, selector, fraction, y, buttons=0):
        script = "return arguments[0].getBoundingClientRect()"
        box = self.driver.execute_script(script, self.find(selector))
        place = {"x": box["x"] + fraction * box["width"], "y": box["y"] + y}
        button = "left" if buttons or kind == "mouseReleased" else "none"
        event = {"type": kind, "button": button, "buttons": buttons, "clickCount": 1, **place}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def drag(self, selector, start, end, y=10):
        """`start` and `end` are fractions of the width."""
        self._mouse("mousePressed", selector, start, y, buttons=1)
        self._mouse("mouseMoved", selector, end, y, buttons=1)
        self._mouse("mouseReleased", selector, end, y)
        self.settle()

    def hover(self, selector, fraction, y=10):
        self._mouse("mouseMoved", selector, fraction, y)
        self.settle()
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

    def functions(self):
        """The table, in its order: each function's self and total."""
        amounts = self.texts("#functions .amount")
        return dict(zip(self.texts("#functions .name"), zip(amounts[::2], amounts[1::2])))
