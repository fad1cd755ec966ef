// Trades a read token for a cookie. It is shown at any address of the dashboard, and returns there.
import { el, fill } from "../../report/web/dom.js";
import { topBar } from "../../report/web/frame.js";

const field = el("input", {
  id: "token",
  type: "password",
  required: "true",
  autofocus: "true",
  autocomplete: "current-password",
});
const refusal = el("p", { role: "alert" });

function enter() {
  location.replace(`./${location.search}`);
}

/** @param {SubmitEvent} event */
async function signIn(event) {
  event.preventDefault();
  const body = JSON.stringify({ token: field.value.trim() });
  const headers = { "Content-Type": "application/json" };
  try {
    const answer = await fetch("login", { method: "POST", headers, body });
    if (answer.ok) return enter();
    fill(refusal, `Refused: ${(await answer.json()).error}.`);
  } catch {
    fill(refusal, "The server cannot be reached.");
  }
  field.select();
}

const form = el(
  "form",
  "card login",
  el("h1", "", "Sign in"),
  el("label", { for: "token" }, "Read token"),
  // Password managers file a secret under a name.
  el("input", { hidden: "true", autocomplete: "username", value: "read token" }),
  field,
  refusal,
  el("button", "primary", "Sign in"),
  el("p", "note", "The server printed one when it first started. For another, run this there:"),
  el("pre", "", "vivace server token create --data DIR --scope read"),
);
form.addEventListener("submit", signIn);
fill(document.body, topBar("Vivace", el("div", "links")), el("main", "", form));

// A link from another site arrives without the cookie, even when there is one.
if (document.referrer && new URL(document.referrer).origin !== location.origin) {
  fetch("v1/session").then((answer) => answer.ok && enter());
}
