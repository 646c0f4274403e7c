// The studio's frame: signing in, and switching between panes.

import { element } from "../markdown.js";
import { TOKEN, button, card, notify, prompt, request } from "./api.js";
import { charts } from "./charts.js";
import { conversations, handoffs } from "./conversations.js";
import { inbox } from "./inbox.js";
import { language } from "./language.js";
import { trial } from "./trial.js";

const PANES = { Inbox: inbox, "Try it": trial, Conversations: conversations, "Hand-offs": handoffs, Charts: charts, Language: language };
const [tabs, pane] = ["tabs", "pane"].map((id) => document.getElementById(id));

async function show(name) {
  notify("");
  for (const tab of tabs.children) tab.setAttribute("aria-current", tab.textContent === name);
  const root = element("div");
  pane.replaceChildren(root);
  await PANES[name](root);
}

async function signIn() {
  await request("handoffs");
  tabs.replaceChildren(...Object.keys(PANES).map((name) => button(name, () => show(name))));
  await show("Inbox");
}

// The printed address carries the token after a #, which browsers never send to a server.
if (location.hash) {
  sessionStorage[TOKEN] = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
signIn().catch(() => {
  const form = prompt("Admin token", "Sign in", (input) => ((sessionStorage[TOKEN] = input.value.trim()), signIn()), "password");
  pane.replaceChildren(card("Sign in", element("p", {}, "The token is printed when the server starts, unless you set your own."), form));
});
