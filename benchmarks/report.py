"""Each bundle's report: CPU time to write it, its size, and wall time for Chromium to open and use it."""

import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

from searchbench.api.reporting import write_page
from searchbench.bundles.bundle import open_bundle

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
_CLICKS = ("#views a:nth-child(2)", "#sort-id", "#views a:nth-child(3)", "#views a:nth-child(4)")
_KEYS = ("ArrowRight", "ArrowRight", "j") * 5
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def seconds_to_paint(page: Page, act: Callable[[], object]) -> float:
    page.evaluate("document.querySelector('.view')?.classList.add('stale')")
    started = time.perf_counter()
    act()
    page.wait_for_selector(".view:not(.stale)")
    page.evaluate(_PAINTED)
    return time.perf_counter() - started


def slowest_action(page: Page) -> float:
    times = [seconds_to_paint(page, partial(page.click, selector)) for selector in _CLICKS]
    for key in _KEYS:
        if page.locator(f"[aria-keyshortcuts={key}]:enabled").count():
            times.append(seconds_to_paint(page, partial(page.keyboard.press, key)))
    return max(times)


@click.command(help=__doc__)
@click.argument("bundles", type=Path, nargs=-1, required=True)
def main(bundles: tuple[Path, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        for path in bundles:
            started = time.process_time()
            file = write_page(open_bundle(path), Path(scratch, "report.html"))
            writing = time.process_time() - started
            page = browser.new_page()
            opening = seconds_to_paint(page, partial(page.goto, file.as_uri()))
            print(
                f"{path.name:20} {file.stat().st_size / 1e6:5.1f} MB, written in {writing:.1f} s CPU, "
                f"opens in {opening:.2f} s, slowest action {slowest_action(page):.2f} s"
            )
            page.close()


if __name__ == "__main__":
    main()
