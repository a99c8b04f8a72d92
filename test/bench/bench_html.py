"""The HTML report of a million samples."""

from pathlib import Path

from browser import chromium
from export_dumps import many_stacks
from harness import SAMPLER
from measure import Row, benchmark, wall_seconds
from report_page import ReportPage

ROUNDS = 3
READY = "return performance.getEntriesByName('ready')[0].startTime / 1000"
INVERT = """const start = performance.now();
    document.querySelector("#direction [data-key=inverted]").click();
    setTimeout(() => arguments[0]((performance.now() - start) / 1000));"""


@benchmark
def html():
    many_stacks("sampler.data", 100_000, 1_000_000, threads=16)
    export = [SAMPLER, "export", "-o", "report.html"]
    what = "HTML report of 1,000,000 samples in 100,000 stacks"
    yield Row(f"{what}: writing", "s", [wall_seconds(export) for _ in range(ROUNDS)])
    yield Row(f"{what}: size", "MB", Path("report.html").stat().st_size / 1e6)
    opening, inverting = [], []
    with chromium("--disable-gpu") as driver:
        for _ in range(ROUNDS):
            ReportPage(driver, "report.html")
            opening.append(driver.execute_script(READY))
            inverting.append(driver.execute_async_script(INVERT))
    yield Row(f"{what}: opening", "s", opening, at_most=2)
    yield Row(f"{what}: inverting", "s", inverting)
