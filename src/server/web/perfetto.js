// Hands a trace to the Perfetto UI. That runs in the browser, so it gets no token and no upload.
import { packageAddress, request } from "./api.js";

const PING_PERIOD_MS = 100;
const PATIENCE_MS = 60000;

/**
 * Messages to a page that is still loading are lost, so it is asked until it answers.
 * @param {Window} tab
 * @param {string} origin
 */
async function untilListening(tab, origin) {
  let hasAnswered = false;
  const hear = (/** @type {MessageEvent} */ event) => {
    hasAnswered ||= event.source === tab && event.origin === origin && event.data === "PONG";
  };
  addEventListener("message", hear);
  const deadline = Date.now() + PATIENCE_MS;
  while (!hasAnswered && !tab.closed && Date.now() < deadline) {
    // Until the UI has loaded the tab has another origin, and this word is no secret.
    tab.postMessage("PING", "*");
    await new Promise((resolve) => setTimeout(resolve, PING_PERIOD_MS));
  }
  removeEventListener("message", hear);
  if (!hasAnswered) throw new Error(`the Perfetto UI at ${origin} did not answer`);
}

/**
 * The blamed stretch, with as much again on each side.
 * @param {Maybe<Blame>} blame
 */
function viewportOf(blame) {
  if (!blame) return "";
  const { ts, dur_ns } = blame;
  return `#!/?visStart=${Math.max(ts - dur_ns, 0)}&visEnd=${ts + 2 * dur_ns}`;
}

/**
 * Call it from a click, or the browser will not allow the tab.
 * @param {string} ui its address
 * @param {WholePackage} whole
 */
export async function openInPerfetto(ui, { package: { id, incident }, detail }) {
  const address = new URL(viewportOf(detail?.blame ?? null), ui);
  const tab = open(address);
  if (!tab) throw new Error("the browser did not allow a new tab");
  const [buffer] = await Promise.all([
    request(packageAddress(id, "trace")).then((answer) => answer.arrayBuffer()),
    untilListening(tab, address.origin),
  ]);
  const trace = { buffer, title: incident?.cause.title ?? id, fileName: `${id}.pftrace` };
  tab.postMessage({ perfetto: trace }, address.origin, [buffer]);
}
