// Draws the view that the address names, and again whenever that changes.
import { button, el, fill } from "../../report/web/dom.js";
import { linkSlicesIf } from "../../report/web/format.js";
import { topBar } from "../../report/web/frame.js";
import { changed, encoded, freshViewAt, go, here, linkTo, viewAt } from "./address.js";
import { read, request } from "./api.js";
import { viewHeader } from "./figures.js";
import { picker } from "./filters.js";
import { incidentView } from "./incident.js";
import { incidentListView, setAsideView } from "./incidents.js";
import { percentileView } from "./percentiles.js";
import { problemView } from "./problems.js";
import { versionView } from "./versions.js";
import { welcomeView } from "./welcome.js";
import { reasonOf } from "./words.js";

/** @typedef {(scope: Scope) => Promise<import("../../report/web/dom.js").Child[]>} View */

/** @type {{name: string, title?: string, draw: View, needsIncidents: boolean}[]} */
const VIEWS = [
  { name: "problems", title: "Problems", draw: problemView, needsIncidents: true },
  { name: "incidents", title: "Incidents", draw: incidentListView, needsIncidents: true },
  { name: "percentiles", title: "Percentiles", draw: percentileView, needsIncidents: true },
  { name: "versions", title: "Versions", draw: versionView, needsIncidents: true },
  { name: "set-aside", title: "Set aside", draw: setAsideView, needsIncidents: false },
  { name: "incident", draw: incidentView, needsIncidents: false },
];

const content = el("main", "");
const viewLinks = el("div", "links");
const appHolder = el("div", "app");
let latestSearch = "";
let turns = 0;

function currentView() {
  return VIEWS.find(({ name }) => name === here().view) ?? VIEWS[0];
}

function drawViewLinks() {
  const links = VIEWS.map((view) => {
    const href = viewAt(view.name, view === VIEWS[0] ? { cause: undefined } : {});
    const current = view === currentView() ? "page" : "";
    return view.title && el("a", { href, "aria-current": current }, view.title);
  });
  fill(viewLinks, ...links);
}

/** @param {Session} session */
function chooseApp({ apps }) {
  if (apps.length && !here().app) {
    latestSearch = changed({ app: apps[0] });
    history.replaceState(null, "", latestSearch);
  }
  /** @type {import("./filters.js").PickerOption[]} */
  const options = apps.map((name) => [name, name]);
  const addressOf = (/** @type {string | undefined} */ app) => encoded({ app });
  fill(appHolder, apps.length > 1 ? picker("App", options, here().app, addressOf) : here().app);
}

/** @param {Session} session */
function unknownAppView({ apps }) {
  const links = apps.map((app) => linkTo(encoded({ app }), app));
  const header = viewHeader("No such app", [`There is no package of ${here().app} to show.`]);
  return [header, el("div", "actions", ...links)];
}

async function drawView() {
  /** @type {Session} */
  const session = await (await request("v1/session")).json();
  chooseApp(session);
  if (!session.apps.length) return welcomeView({ session });
  if (!session.apps.includes(here().app ?? "")) return unknownAppView(session);
  const labels = await read("labels");
  const { draw, needsIncidents } = currentView();
  const isEmpty = !labels.count && !labels.weak_count;
  linkSlicesIf(() => false);
  return (isEmpty && needsIncidents ? welcomeView : draw)({ session, labels });
}

/** @param {unknown} error */
function failure(error) {
  const ways = el("div", "actions", button("", redraw, "Try again"));
  ways.append(linkTo(freshViewAt(VIEWS[0].name), "Back to the problems"));
  return [viewHeader("This cannot be shown", [reasonOf(error)]), ways];
}

/**
 * A control that was used keeps the focus; any other change is like arriving on a new page.
 * @param {Maybe<string> | undefined} control its name
 */
function placeReader(control) {
  const [same] = control ? document.getElementsByName(control) : [];
  (same ?? content.querySelector("h1"))?.focus({ preventScroll: true });
  if (!same) scrollTo(0, history.state?.scrollY ?? 0);
}

async function redraw() {
  const turn = ++turns;
  latestSearch = location.search;
  const control = document.activeElement?.getAttribute("name");
  content.ariaBusy = "true";
  const parts = await drawView().catch(failure);
  if (turn !== turns) return;
  drawViewLinks();
  fill(content, ...parts);
  content.ariaBusy = "false";
  document.title = [content.querySelector("h1")?.textContent, here().app, "Vivace"]
    .filter(Boolean)
    .join(" · ");
  if (turn > 1) placeReader(control);
}

/** @param {MouseEvent} event */
function followLink(event) {
  const address = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
  if (!address?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
}

/** @param {KeyboardEvent} event */
function stepThroughRows({ key, target, ctrlKey, metaKey, altKey }) {
  const step = { j: 1, k: -1 }[key];
  const isTyping = /** @type {Element} */ (target).matches("input, select");
  if (!step || isTyping || ctrlKey || metaKey || altKey) return;
  const links = [...content.querySelectorAll("a")].filter((each) =>
    each.matches("td:first-child a"),
  );
  links[links.findIndex((each) => each === target) + step]?.focus();
}

async function signOut() {
  await fetch("logout", { method: "POST" });
  location.reload();
}

const leave = button("leave", signOut, "Sign out");
fill(document.body, topBar("Views", viewLinks, appHolder, leave), content);
document.addEventListener("click", followLink);
document.addEventListener("keydown", stepThroughRows);
// A jump to a section of the same view is a step in the history too.
addEventListener("popstate", ({ isTrusted }) => {
  if (!isTrusted || location.search !== latestSearch) redraw();
});
redraw();
