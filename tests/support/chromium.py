"""Debian's Chromium, headless, which can reach nothing but this machine."""

import os
import tempfile

from selenium import webdriver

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
