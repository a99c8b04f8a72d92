"""A browser and a page, for the tests of the HTML pages."""

import pytest
from browser import chromium
from export_dumps import shop
from harness import sampler, shared_directory
from report_page import ReportPage


@pytest.fixture(scope="module")
def driver():
    with chromium("--disable-gpu") as running:
        yield running


@pytest.fixture(scope="session")
def shop_report():
    directory = shared_directory()
    sampler("export", "-o", directory / "shop.html", shop(directory / "shop.data").path)
    return directory / "shop.html"


@pytest.fixture
def page(driver, shop_report):
    return ReportPage(driver, shop_report)
