// Reads the page's data and draws it.
import { analysisPage } from "./analysis.js";
import { comparisonPage } from "./comparison.js";
import { button, el, fill } from "./dom.js";
import { linkSlicesIf } from "./format.js";
import { CallTree } from "./tree.js";

// Follows the system until it is pressed.
function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    toggle.ariaPressed = `${isDark}`;
  };
  const toggle = button("theme", () => apply(toggle.ariaPressed !== "true"));
  toggle.ariaLabel = toggle.title = "Dark theme";
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

function drawPage() {
  /** @type {PageData} */
  const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const tree = new CallTree(page.tree);
  linkSlicesIf((name) => tree.labelFor(name) !== undefined);
  const parts =
    page.kind === "analysis"
      ? analysisPage(page.report, tree, page)
      : comparisonPage(page.report, tree);
  const main = el("main", "", ...parts, el("footer", "", `Vivace ${page.version}`));
  const links = [...main.querySelectorAll("section")].map(({ id, dataset }) =>
    el("a", { href: `#${id}` }, dataset.name),
  );
  const bar = el(
    "div",
    "",
    el("b", "brand", "Vivace"),
    el("div", "links", ...links),
    themeButton(),
  );
  const heading = main.querySelector("h1")?.textContent;
  document.title = [heading, main.querySelector(".eyebrow > *")?.textContent, "Vivace"]
    .filter(Boolean)
    .join(" · ");
  fill(document.body, el("nav", { "aria-label": "Sections" }, bar), main);
  queueMicrotask(() => document.getElementById(location.hash.slice(1))?.scrollIntoView());
}

drawPage();
