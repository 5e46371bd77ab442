"""Loading, filtering and stepping in Firefox, through Marionette: Playwright needs its own build."""

import shutil

import pytest
from marionette_driver import Wait, keys
from marionette_driver.marionette import Marionette
from reports.made_bundles import ladder_bundle, many_repositories_bundle

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
}


class Firefox(Marionette):
    def open(self, bundle):
        self.navigate((bundle.path / "report.html").resolve().as_uri())

    def find(self, selector):
        return self.find_element("css selector", selector)

    def press(self, *pressed):
        self.actions.sequence("key", "keyboard").send_keys("".join(pressed)).perform()

    def expect(self, selector, *starts):
        """Waits until the elements' texts begin with these."""

        def is_so(_):
            texts = self.execute_script(
                "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)",
                [selector],
            )
            return len(texts) == len(starts) and all(map(str.startswith, texts, starts))

        Wait(self, timeout=30).until(is_so, message=f"{selector} should show {starts}")


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("no firefox on PATH")
    log = str(tmp_path / "firefox.log")
    browser = Firefox(
        bin=program, port=0, headless=True, app_args=["--offline"], prefs=OFFLINE, gecko_log=log
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=900)
        browser.timeout.implicit = 30
        yield browser
    finally:
        browser.cleanup()


def test_firefox_loads_filters_and_steps(firefox):
    """One test, as starting Firefox takes longer than all of its steps."""
    firefox.open(many_repositories_bundle())
    firefox.expect(".view h1", "one scores exact 66.7%")
    firefox.find("#views a:nth-child(2)").click()
    firefox.find("#search").click()
    firefox.press("t11", keys.Keys.TAB, keys.Keys.TAB, "pytest")
    firefox.expect("td.task a", "t11", "t111", "t115", "t119")

    firefox.open(ladder_bundle())
    firefox.find("#views a:nth-child(4)").click()
    firefox.execute_script("arguments[0].focus()", [firefox.find("#pick-left")])
    firefox.press(keys.Keys.ARROW_RIGHT, keys.Keys.ARROW_RIGHT, "s", keys.Keys.ARROW_LEFT)
    firefox.expect(".step-detail h3", "Step 1", "Step 1")
    firefox.press("j")
    firefox.expect("h1", "Title of t1")
    firefox.expect(".pane h2", "jumpy", "smart")
    firefox.expect(".pane.leads h2", "smart")
