"""A worker in Chromium."""

import contextlib
import os
import shutil
import threading

from playwright.sync_api import Error, expect, sync_playwright
from werkzeug.serving import make_server

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)
READY = """(before) => document.querySelector("#gi-continue, .gi-wait, .gi-finished, .gi-stopped")
    ? document.readyState === "complete" && document.querySelector("[name=step]")?.value !== before
    : document.querySelector(".gi-waiting #gi-go-on") ? void window.giLine.confirm()
    : ![undefined, before].includes(document.body?.dataset.step)
      && document.querySelector("[data-testid=bottombar-submit-button]:enabled")
      && !document.querySelector(".app-wrapper .lsf-spinner")"""
CONFIRM = """async () => {
    const step = document.body.dataset.step, shown = window.giLine?.current();
    await window.giLine?.confirm();
    return !window.giLine || (String(shown) === step && shown === window.giLine.current());
}"""


@contextlib.contextmanager
def chromium():
    """Launch the Chromium that CHROMIUM names or that is on the path, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


@contextlib.contextmanager
def hosted(app):
    """Serve a Flask application from this process, and give its address."""
    with make_server("127.0.0.1", 0, app, threaded=True) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()


def path_of(link):
    return link[link.index("/gi/") :]


class Tab:
    """One person's browser. `page` is Playwright's, and `requests` lists every URL that it asked for."""

    def __init__(self, browser, link, phone=False):
        size = {"width": 390, "height": 760} if phone else {"width": 1200, "height": 720}
        self.context = browser.new_context(viewport=size, has_touch=phone, is_mobile=phone)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page, self.requests, self.errors = self.context.new_page(), [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(link)

    def wait(self, before=""):
        """Wait for a step other than `before`, and give its kind: page, question, wait, finished or stopped."""
        self.page.wait_for_function(READY, arg=before)
        while not self._confirm():
            self.page.wait_for_function(READY, arg=before)
        kind = self.page.locator("body").get_attribute("class").split()[1].removeprefix("gi-")
        return "question" if kind == "editor" else kind

    @property
    def step(self):
        return self.page.evaluate('document.body.dataset.step ?? document.querySelector("[name=step]")?.value')

    @property
    def text(self):
        return self.page.locator(".gi-text").first.text_content()

    @property
    def progress(self):
        return self.page.locator("#gi-progress").inner_text()

    @property
    def feedback(self):
        return self.page.locator("#gi-feedback")

    def ticked(self):
        return [box.get_attribute("name") for box in self.page.locator(".lsf-choice input:checked").all()]

    def tick(self, labels):
        """Leave exactly these options ticked. No labels means "None of these"."""
        wanted = set(labels or ["none"])
        for name in [*(set(self.ticked()) - wanted), *(wanted - set(self.ticked()))]:
            self.page.locator(f'.lsf-choice label:has(input[name="{name}"])').click()

    def submit(self):
        self.page.get_by_test_id("bottombar-submit-button").click()

    def advance(self, act=None):
        """Continue from a page or submit a question, or do `act`, and wait for the next step.

        The time for taking an answer back is cut short, so that the store has it.
        """
        before, button = self.step, self.page.locator("#gi-continue")
        (act or (button.click if button.count() else self.submit))()
        return self.wait(before)

    def _confirm(self):
        """Wait for the server's reply to all that was sent, and say whether the page is still the same."""
        with contextlib.suppress(Error):  # the reply may lead to another page
            return self.page.evaluate(CONFIRM)
