// What shows until the first incident: how to send one.
import { el } from "../../report/web/dom.js";
import { counted } from "../../report/web/format.js";
import { freshViewAt, linkTo } from "./address.js";
import { read } from "./api.js";
import { viewHeader } from "./figures.js";

/**
 * @param {string} title
 * @param {string} text
 * @param {string} code
 */
function setUpStep(title, text, code) {
  const sample = el("pre", { tabindex: "0" });
  sample.textContent = code;
  return el("li", "card", el("h3", "", title), el("p", "", text), sample);
}

/** @param {Session} session */
function setUpSteps({ public_key }) {
  const server = { url: `https://${location.host}`, public_key, token_file: "token" };
  return el(
    "ol",
    "set-up",
    setUpStep(
      "Make an upload token",
      "On the server. Put the file beside the app’s field policy.",
      "vivace server token create --data DIR --scope upload --app com.example.app > token",
    ),
    setUpStep(
      "Name this server in the policy",
      'If the server made its own certificate, also add "ca_file": "DIR/certificate.pem".',
      `"server": ${JSON.stringify(server, null, 2)}`,
    ),
    setUpStep(
      "Let the app be slow, and upload",
      "The example player janks on purpose. By default a package waits for Wi-Fi; the status says what is held back.",
      [
        "build/field-player 200 POLICY",
        "vivace field upload -p POLICY",
        "vivace field status -p POLICY",
      ].join("\n"),
    ),
  );
}

/** @param {Pick<Scope, "session">} scope */
export async function welcomeView({ session }) {
  const totalOf = async (/** @type {string} */ status) =>
    session.apps.length ? (await read("packages", { status, limit: "1" })).total : 0;
  const [pending, rejected] = await Promise.all([totalOf("pending"), totalOf("rejected")]);
  const aside = linkTo(freshViewAt("set-aside"), `${counted(rejected, "package")} set aside`);
  const headline = [
    pending > 0 && `${counted(pending, "package")} to be judged; reload in a moment. `,
    ...(rejected ? ["See why there is nothing: ", aside, ". "] : []),
    "Three steps bring a device’s first package here.",
  ];
  return [viewHeader("No incidents yet", headline), el("section", "", setUpSteps(session))];
}
