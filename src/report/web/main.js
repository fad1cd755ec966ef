// Reads the page's data and draws it.
import { el, fill } from "./dom.js";
import { sectionLinks, topBar } from "./frame.js";
import { reportParts } from "./report.js";

function drawPage() {
  /** @type {PageData} */
  const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const main = el("main", "", ...reportParts(page), el("footer", "", `Vivace ${page.version}`));
  const heading = main.querySelector("h1")?.textContent;
  document.title = [heading, main.querySelector(".eyebrow > *")?.textContent, "Vivace"]
    .filter(Boolean)
    .join(" · ");
  fill(document.body, topBar("Sections", sectionLinks(main)), main);
  queueMicrotask(() => document.getElementById(location.hash.slice(1))?.scrollIntoView());
}

drawPage();
