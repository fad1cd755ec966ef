"""usage: open_page.py FILE RUNS

Prints a line for each run: the seconds from the start of navigation until the flame graph is
painted, and the CPU seconds of the process that drew it.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# The task after an animation frame runs once that frame is painted.
TIMER = """window.painted = new Promise(function check(resolve) {
  requestAnimationFrame(() => {
    if (!document.querySelector(".frame")) return check(resolve);
    setTimeout(() => resolve(performance.now() / 1000));
  });
})"""


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(int(sys.argv[2])):
            with browser.new_page() as page:
                devtools = page.context.new_cdp_session(page)
                devtools.send("Performance.enable")
                page.add_init_script(TIMER)
                page.goto(Path(sys.argv[1]).resolve().as_uri())
                page.wait_for_selector(".frame")
                seconds = page.evaluate("window.painted")
                metrics = devtools.send("Performance.getMetrics")["metrics"]
                print(seconds, *(row["value"] for row in metrics if row["name"] == "ProcessTime"))


if __name__ == "__main__":
    main()
