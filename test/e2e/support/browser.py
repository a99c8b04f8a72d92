"""Headless browsers, for pages that are files."""

import contextlib
import fcntl
import os
import shutil
from pathlib import Path

from harness import BUILD, IS_ROOT, ROOT, TIMEOUT, run

FLAGS = """--headless --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --disable-dev-shm-usage --window-size=1280,1000""".split()
# No name resolves, so a page that needed the network would fail here too.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND"
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


def installed(script, *arguments):
    """The directory of some tools. Their installers need the user's own settings."""
    environment = {**os.environ, "BUILD": BUILD}
    return Path(run([ROOT / script, *arguments], env=environment, timeout=600).stdout.strip())


def conda_program(name, package):
    """For what Debian lacks. Tests that run at once take turns to install it."""
    with open(BUILD / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return installed("scripts/conda-environment", name, package) / "bin" / name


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


@contextlib.contextmanager
def firefox():
    """Yields a Selenium driver."""
    from selenium import webdriver
    from selenium.webdriver.firefox.service import Service

    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    for flag in ["--headless", "--width=1280", "--height=1000"]:
        options.add_argument(flag)
    options.set_preference("network.dns.disabled", True)
    service = Service(str(conda_program("geckodriver", "geckodriver")), log_path=os.devnull)
    with webdriver.Firefox(service=service, options=options) as driver:
        driver.set_script_timeout(TIMEOUT)
        yield driver
