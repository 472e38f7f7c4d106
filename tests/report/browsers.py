"""Chromium and Firefox behind one small interface. Both only open local files.

Playwright drives only its own build of Firefox, so Debian's is driven by Mozilla's Marionette.
"""

import shutil
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager

import pytest

PATIENCE = 120


def until(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "The browser did not answer in time."
        time.sleep(0.05)
    return found


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"{names[0]} is not on the PATH, so the report was not opened in it."
    )


class Chromium:
    def __init__(self, page):
        self.page, self.complaints, self.requests = page, [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: self.complaints.append(complaint))
        page.on("request", lambda request: self.requests.append(request.url))

    @classmethod
    @contextmanager
    def started(cls, _folder):
        from playwright.sync_api import sync_playwright

        path = program("chromium", "chromium-browser")
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as x:
            yield cls(x.new_page())

    def open(self, path, width=1200):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto("about:blank")  # or it is a reload, which keeps the reader's choices
        self.page.goto(path.as_uri())

    def reload(self):
        self.page.reload()

    def type(self, selector, words):
        self.page.fill(selector, words)

    def run(self, expression):
        return self.page.evaluate(expression)

    def click(self, selector):
        self.page.click(selector)

    def hover(self, x, y):
        self.page.mouse.move(x, y)

    def press(self, key):
        self.page.keyboard.press(key)

    def download(self, selector):
        with self.page.expect_download() as waiting:
            self.click(selector)
        return waiting.value.path().read_bytes()

    def pdf(self, paper="A4"):
        return self.page.pdf(format=paper)


class Firefox:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder

    @classmethod
    @contextmanager
    def started(cls, folder):
        from marionette_driver.marionette import Marionette

        settings = (
            'user_pref("marionette.port", 0);\n'
            'user_pref("browser.download.folderList", 2);\n'
            f'user_pref("browser.download.dir", "{folder.as_posix()}");\n'
            'user_pref("browser.download.alwaysOpenPanel", false);\n'
        )
        (folder / "user.js").write_text(settings)
        flags = "--headless", "--marionette", "--offline", "--no-remote", "--profile", folder
        with subprocess.Popen([program("firefox-esr", "firefox"), *flags]) as process:
            try:
                file = folder / "MarionetteActivePort"
                port = until(lambda: file.exists() and file.read_text().strip())
                client = Marionette("127.0.0.1", port=int(port))
                client.start_session(timeout=PATIENCE)
                client.set_window_rect(width=1300, height=1000)
                yield cls(client, folder)
                client.delete_session()
            finally:
                process.terminate()

    def open(self, path, width=None):
        """Its window cannot be as narrow as a phone, but a frame can."""
        self.client.navigate("about:blank")
        if width is None:
            return self.client.navigate(path.as_uri())
        frame = f'<iframe src="{path.name}" width="{width}" height="800"></iframe>'
        (holder := path.with_name("frame.html")).write_text(frame)
        self.client.navigate(holder.as_uri())
        return self.client.switch_to_frame(0)

    def reload(self):
        self.client.refresh()

    def type(self, selector, words):
        self.click(selector)
        (field := self.client.find_element("css selector", selector)).clear()
        field.send_keys(words)

    def run(self, expression):
        return self.client.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        self.run(f"document.querySelector({selector!r}).scrollIntoView({{block: 'center'}})")
        self.client.find_element("css selector", selector).click()

    def hover(self, x, y):
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(round(x), round(y)).perform()

    def press(self, key):
        from marionette_driver.keys import Keys

        name = key.upper().replace("ARROW", "ARROW_")
        code = key if len(key) == 1 else getattr(Keys, name)
        self.client.actions.sequence("key", "keyboard").key_down(code).key_up(code).perform()

    def download(self, selector):
        self.click(selector)
        [file] = until(lambda: [x for x in self.folder.glob("*.csv") if x.stat().st_size])
        content = file.read_bytes()
        file.unlink()
        return content

    def pdf(self):
        return b64decode(self.client._send_message("WebDriver:Print", {}, key="value"))
