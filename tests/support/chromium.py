"""Debian's Chromium, headless, which can reach nothing but this machine."""

import os
import tempfile
import time
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver import ActionChains

PATIENCE = 30
LAPTOP = {"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": False}
FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    "--no-sandbox",  # containers allow none, and it opens only our own pages
]


def start_chromium(downloads=None):
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true", no_proxy="localhost,127.0.0.1")
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver"))
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", LAPTOP)
    saving = {"behavior": "allow", "downloadPath": str(downloads or tempfile.gettempdir())}
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    return driver


class Tab:
    """Reads and works the page. Whatever reads waits until there is something to read."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads

    def open(self, url, **choices):
        self.driver.get("about:blank")
        self.driver.get(f"{url}#{urlencode(choices, doseq=True)}")

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert time.monotonic() < deadline, (self.script("document.body.innerText"), self.complaints())
            time.sleep(0.01)
        return outcome

    def script(self, expression, *values):
        return self.driver.execute_script(f"return {expression}", *values)

    def each(self, selector, expression):
        """The expression's value for each element, which it knows as `e`."""
        code = f"[...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.wait(lambda: self.script(code, selector))

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def rows(self, selector):
        return self.each(f"{selector} tbody tr", "[...e.cells].map(cell => cell.textContent)")

    def element(self, selector):
        return self.each(selector, "e")[0]

    def click(self, selector):
        self.element(selector).click()

    def press(self, text, within=""):
        """Clicks the button that says this."""
        self.click(f'{within} [data-key="{text}"]')

    def drag(self, selector, start, end):
        """Between two offsets from the element's middle."""
        element = self.element(selector)
        pointer = ActionChains(self.driver, duration=0).move_to_element_with_offset(element, *start)
        pointer.click_and_hold().move_to_element_with_offset(element, *end).release().perform()

    def chart(self, card, expression):
        """The expression's value for the card's chart, which it knows as `chart`."""
        code = f"(chart => chart && {expression})(Chart.getChart(document.querySelector(arguments[0]) ?? ''))"
        return self.wait(lambda: self.script(code, f"{card} canvas"))

    def lines(self, card):
        return self.chart(card, "chart.data.datasets.map(line => line.data.map(({x, y}) => [x, y]))")

    def downloaded(self):
        """The text of the next download, which is removed."""
        (path,) = self.wait(
            lambda: [
                p for p in self.downloads.glob("[!.]*") if p.suffix != ".crdownload" and p.stat().st_size
            ]
        )
        text = path.read_bytes().decode()
        path.unlink()
        return text

    def complaints(self):
        """Errors of scripts, failed requests, and whatever the page's policy has blocked."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
