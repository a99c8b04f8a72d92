"""Headless Chromium, for pages that are files."""

import contextlib
import shutil

from harness import IS_ROOT, TIMEOUT

FLAGS = """--headless --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --disable-dev-shm-usage --window-size=1280,1000""".split()
# No name resolves, so a page that needed the network would fail here too.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND"
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@contextlib.contextmanager
def chromium(*flags):
    """Yields a Selenium driver."""
    # Imported here, since only the full run needs it installed.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
    for flag in [*FLAGS, OFFLINE, *flags, *["--no-sandbox"] * IS_ROOT]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.set_script_timeout(TIMEOUT)
        yield driver
