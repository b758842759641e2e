"""Works Chromium for browser.h, through Selenium.

Each line of input is a JSON list: a method of Page, and its arguments. Each answer is a line too.
"""

import json
import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder

KEYS = {"Tab": Keys.TAB, "Enter": Keys.ENTER, "ArrowLeft": Keys.LEFT, "ArrowUp": Keys.UP,
        "ArrowRight": Keys.RIGHT, "ArrowDown": Keys.DOWN}


def along(stroke, share):
    return [round(stroke["from"][axis] * (1 - share) + stroke["to"][axis] * share) for axis in "xy"]


class Page(webdriver.Chrome):
    def __init__(self, home):
        options = webdriver.ChromeOptions()
        for flag in ("headless", "disable-gpu", "disable-quic", "disable-component-update",
                     *["no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument("--" + flag)
        options.add_experimental_option("prefs", {"download.default_directory": f"{home}/saved"})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(options=options, service=Service(shutil.which("chromedriver")))
        self.set_script_timeout(90)
        self.opened, self.found = set(), []

    def show_on(self, width, height, touch, dark):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": touch})
        self.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {
            "enabled": touch, "maxTouchPoints": 2})
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]})

    def open(self, file, fragment):
        if self.opened:
            self.get("about:blank")  # or the same file would only move to the fragment
        self.opened.add("file://" + file)
        self.get("file://" + file + fragment)

    def evaluate(self, expression):
        return self.execute_script(
            "return new Promise((next) => requestAnimationFrame(() => setTimeout(next)))"
            f".then(() => {expression})")

    def point(self, pixel):
        actions = ActionBuilder(self, duration=0)
        actions.pointer_action.move_to_location(pixel["x"], pixel["y"])
        actions.perform()

    def click(self, pixel, times):
        """WebDriver would count clicks by the time between them, which a busy host stretches."""
        self.point(pixel)
        for count in range(1, times + 1):
            for motion in ("mousePressed", "mouseReleased"):
                self.execute_cdp_cmd("Input.dispatchMouseEvent", {
                    "type": motion, "button": "left", "clickCount": count, **pixel})

    def holding(self, shift, act):
        chain = ActionChains(self, duration=0)
        act(chain.key_down(Keys.SHIFT) if shift else chain)
        (chain.key_up(Keys.SHIFT) if shift else chain).perform()

    def press(self, key, shift):
        self.holding(shift, lambda chain: chain.send_keys(KEYS.get(key, key)))

    def tab_to(self, selector):
        for _ in range(100):
            if self.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return True
            self.press("Tab", False)
        return False

    def drag(self, stroke, shift):
        self.point(stroke["from"])
        half = [(end - start) // 2 for start, end in zip(along(stroke, 0), along(stroke, 1))]
        self.holding(shift, lambda chain: chain.click_and_hold()
                     .move_by_offset(*half).move_by_offset(*half).release())

    def swipe(self, strokes, steps):
        actions = ActionBuilder(self)
        for number, stroke in enumerate(strokes):
            finger = actions.add_pointer_input("touch", f"finger {number}")
            finger.create_pointer_move(0, *along(stroke, 0))
            finger.create_pointer_down(button=0)
            for step in range(1, steps + 1):
                finger.create_pointer_move(20, *along(stroke, step / steps))
            if steps:
                finger.create_pause(0.2)  # fingers that leave at speed would fling the page on
            finger.create_pointer_up(0)
        actions.perform()

    def problems(self):
        self.evaluate("0")
        self.found += [entry["message"] for entry in self.get_log("browser")]
        for entry in self.get_log("performance"):
            event = json.loads(entry["message"])["message"]
            if event["method"] == "Network.requestWillBeSent":
                url = event["params"]["request"]["url"]
                if url not in self.opened and not url.startswith("data:"):
                    self.found.append("a request for " + url)
        return self.found


with Page(sys.argv[1]) as page:
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(page, method)(*arguments)), flush=True)
