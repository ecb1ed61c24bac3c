"""A worker in Firefox, driven by Mozilla's Marionette."""

import base64
import contextlib
import os
import shutil
import ssl

from marionette_driver import Wait
from marionette_driver.errors import JavascriptException, TimeoutException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from support.https import HOST

PATIENCE = 90
TRUST = """Cc["@mozilla.org/security/x509certdb;1"].getService(Ci.nsIX509CertDB)
    .addCertFromBase64(arguments[0], "C,,")"""


class Firefox:
    """`driver` is Marionette's client."""

    def __init__(self, driver):
        self.driver = driver

    def read(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def until(self, expression):
        """Wait until an expression is true in the page, which may be replaced meanwhile, and give its value."""
        try:
            return Wait(self.driver, PATIENCE, 0.05, JavascriptException).until(lambda _: self.read(expression))
        except TimeoutException:
            raise AssertionError(f"not {expression} in {self.read('document.body.innerText')!r}") from None

    def settled(self, selector):
        """Wait until the page has this and takes presses."""
        self.until(
            f"document.readyState === 'complete' && document.querySelector(`body:not(.gi-settling){selector}`) !== null"
        )

    def question(self, number):
        """Wait for a question of the batch."""
        self.until(f'document.getElementById("gi-progress")?.textContent.includes("question {number} of")')
        self.settled("[data-step]")

    def keys(self, keys):
        """Press keys in turn, as in `keys("TAB SHIFT+ARROW_RIGHT 1")`."""
        actions = self.driver.actions.sequence("key", "keyboard")
        for chord in keys.split():
            down = [getattr(Keys, name, name) for name in chord.split("+")]
            for key in down:
                actions.key_down(key)
            for key in reversed(down):
                actions.key_up(key)
        actions.perform()

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def drag(self, start, end):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*map(round, start)).pointer_down().pointer_move(*map(round, end)).pointer_up().perform()

    def replace_tab(self):
        """Close the tab, and go on in a new one."""
        new = self.driver.open("tab")["handle"]
        self.driver.close()
        self.driver.switch_to_window(new)

    def trust(self, authority):
        """Accept the certificates of a `trustme.CA`, and no others."""
        certificate = ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode())
        with self.driver.using_context("chrome"):
            self.driver.execute_script(TRUST, [base64.b64encode(certificate).decode()])


@contextlib.contextmanager
def firefox(folder):
    """Launch the Firefox that FIREFOX names or that is on the path, with its profile in `folder`."""
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "Firefox is missing. Run scripts/install-system-packages."
    driver = Marionette(
        bin=os.path.realpath(path),
        app="fxdesktop",
        port=0,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        app_args=["-remote-allow-system-access"],
        prefs={"network.dns.localDomains": HOST, "network.proxy.type": 0},
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        driver.cleanup()
