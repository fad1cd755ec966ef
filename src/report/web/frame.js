// What is around the content of every page.
import { button, el } from "./dom.js";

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

/**
 * @param {string} label
 * @param {HTMLElement[]} children
 */
export function topBar(label, ...children) {
  const bar = el("div", "", el("b", "brand", "Vivace"), ...children, themeButton());
  return el("nav", { "aria-label": label }, bar);
}

/** @param {HTMLElement} content */
export function sectionLinks(content) {
  const links = [...content.querySelectorAll("section")].map(({ id, dataset }) =>
    el("a", { href: `#${id}` }, dataset.name),
  );
  return el("div", "links", ...links);
}
