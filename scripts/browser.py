"""Headless Chromium, for the report's test and its benchmark. It needs Debian's own Python, which has selenium."""
import importlib.util
import os
import shutil
from typing import Any

FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
         '--disable-component-update', '--disable-sync', '--window-size=1440,1000']


def has_browser() -> bool:
    return bool(importlib.util.find_spec('selenium') and shutil.which('chromium') and shutil.which('chromedriver'))


def start_browser(*logs: str) -> Any:
    """A WebDriver that keeps these logs."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options: Any = webdriver.ChromeOptions()
    options.binary_location = shutil.which('chromium')
    # As root it does not start otherwise.
    for flag in FLAGS + (['--no-sandbox'] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability('goog:loggingPrefs', {log: 'ALL' for log in logs})
    return webdriver.Chrome(service=Service(str(shutil.which('chromedriver'))), options=options)
