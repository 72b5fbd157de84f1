"""The page, in headless Chromium."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from restyle_io.tables import read_columns
from tests.restyle.server.conftest import serving

BROWSER, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver on PATH")
MARKUP = '<img src=x onerror="document.title=1">'


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
    ):
        options.add_argument(flag)
    options.add_argument(only_loopback)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


@pytest.fixture(scope="module")
def browser():
    with start_browser() as browser:
        yield browser


class Page:
    def __init__(self, browser, url, width):
        size = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get(url)
        self.browser = browser

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(12):
            self.press(Keys.TAB)
            if self.browser.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(found => found.innerText)"
        return self.browser.execute_script(script, selector)

    def until(self, condition):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def shows(self, selector, *texts):
        self.until(lambda: self.texts(selector) == list(texts))


def test_rewriting_choosing_correcting_copying_and_downloading_by_keyboard(browser, url, tmp_path):
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    browser.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    )
    page = Page(browser, url, 1200)
    page.shows("#to", "FORMAL")
    page.press(f"gonna {MARKUP}\n\nYes! =hmm")
    page.shows("#output .sentence", f"going to {MARKUP}", "Yes!", "=hmm")
    assert (page.texts("#output ins"), page.texts(".doubtful")) == (["going to"], ["=hmm"])

    page.tab_to(".sentence")
    page.press(Keys.ENTER)
    page.shows("#choices button", f"going to {MARKUP}", f"going to {MARKUP}!")
    page.press(Keys.TAB, Keys.ENTER)
    page.shows(".corrected", f"going to {MARKUP}!")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.tab_to("#own")
    page.press(Keys.END, ', "é"', Keys.ENTER)
    page.shows(".doubtful")
    assert (browser.title, page.texts("img")) == ("restyle", [])

    page.tab_to("#download")
    page.press(Keys.ENTER)
    page.until((tmp_path / "corrections.csv").exists)
    rows = [cells for _, cells in read_columns(tmp_path / "corrections.csv", ["informal", "formal"])]
    assert rows == [[f"gonna {MARKUP}", f"going to {MARKUP}!"], [" =hmm", ' =hmm, "é"']]

    browser.find_element("id", "copy").send_keys(Keys.ENTER)
    page.shows("#status", "Copied.")
    assert (
        browser.execute_script("return navigator.clipboard.readText()")
        == f'going to {MARKUP}!\n\nYes! =hmm, "é"'
    )
    assert browser.get_log("browser") == []


def test_a_phone_gives_the_key_and_turns_the_direction(browser, directions):
    key = "a key made up for this test"
    with serving(directions, key) as url:
        page = Page(browser, url, 360)
        page.until(browser.find_element("id", "key").is_displayed)
        page.press(key, Keys.ENTER)
        page.shows("#to", "FORMAL")
        page.press("W" * 60)
        browser.find_element("id", "direction").send_keys(Keys.DOWN)
        page.shows(".sentence", "w" * 60)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
