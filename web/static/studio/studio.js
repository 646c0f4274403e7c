// The studio's frame: signing in, the address of each view, and the count of visitors who are waiting.

import { element } from "../markdown.js";
import { answers } from "./answers.js";
import { TOKEN, pause, request } from "./api.js";
import { charts } from "./charts.js";
import { conversations } from "./conversations.js";
import { desk } from "./desk.js";
import { dialogues } from "./dialogues.js";
import { undoButton } from "./edits.js";
import { documents, skills } from "./files.js";
import { inbox } from "./inbox.js";
import { language } from "./language.js";
import { card, note, notify, prompt } from "./parts.js";
import { trial } from "./trial.js";

const VIEWS = {
  inbox: ["Inbox", inbox],
  answers: ["Answers", answers],
  documents: ["Documents", documents],
  skills: ["Skills", skills],
  dialogues: ["Dialogues", dialogues],
  language: ["Language", language],
  try: ["Try it", trial],
  conversations: ["Conversations", conversations],
  desk: ["Desk", desk],
  charts: ["Charts", charts],
};
const [tabs, pane, title, undo] = ["tabs", "pane", "title", "undo"].map((id) => document.getElementById(id));
const badge = element("span", { class: "badge", hidden: "" });
let session = null; // what the desk last said, while somebody is signed in

async function show() {
  if (!session) return;
  const status = session.is_admin ? await request("studio/status") : {};
  const [path, search] = location.hash.slice(2).split("?");
  const name = !session.is_admin ? "desk" : path in VIEWS ? path : status.is_empty ? "answers" : "inbox";
  if (path !== name) history.replaceState(null, "", `#/${name}`);
  for (const tab of tabs.children) tab.setAttribute("aria-current", tab.hash === `#/${name}` ? "page" : "false");
  undo.replaceChildren(...(status.last_edit ? [undoButton("Undo the last change")] : []));
  undo.title = status.last_edit ?? "";
  const root = element("div", { "aria-busy": "true" }, ...(status.read_only ? [note(`Editing is off. ${status.read_only}`)] : []));
  pane.replaceChildren(root);
  await VIEWS[name][1](root, new URLSearchParams(search), status);
  root.removeAttribute("aria-busy");
}

function showCounts(latest) {
  const count = latest.waiting + latest.messages.length;
  if (latest.waiting > session.waiting && window.Notification?.permission === "granted") new Notification("A customer is waiting for a person.");
  [badge.textContent, badge.hidden] = [count, !count];
  title.textContent = latest.bot;
  document.title = `${count ? `(${count}) ` : ""}${latest.bot}: studio`;
  session = latest;
}

async function signIn() {
  showCounts((session = await request("desk")));
  const names = session.is_admin ? Object.keys(VIEWS) : ["desk"];
  tabs.replaceChildren(...names.map((name) => element("a", { href: `#/${name}` }, VIEWS[name][0], ...(name === "desk" ? [badge] : []))));
  await show();
}

function askForToken() {
  session = null;
  if (pane.querySelector("[type=password]")) return;
  const useToken = (input) => {
    sessionStorage[TOKEN] = input.value.trim();
    return signIn();
  };
  tabs.replaceChildren();
  undo.replaceChildren();
  const about = element("p", {}, "The admin token is printed when the server starts, unless you set your own. Operators have tokens of their own.");
  pane.replaceChildren(card("Sign in", about, prompt("Admin token", "Sign in", useToken, { type: "password" })));
}

// The printed address carries the token after a #, which browsers never send to a server.
function takeToken() {
  if (!location.hash || location.hash.startsWith("#/")) return false;
  sessionStorage[TOKEN] = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  return true;
}

const report = (error) => error.status !== 401 && notify(error.message);
addEventListener("signed-out", askForToken);
addEventListener("redraw", () => show().catch(report));
addEventListener("hashchange", () => {
  notify();
  (takeToken() ? signIn() : show()).catch(report);
});
takeToken();
if (sessionStorage[TOKEN]) signIn().catch(report);
else askForToken();
(async () => {
  for (;;) {
    await pause(2000);
    if (session) await request("desk").then((latest) => session && showCounts(latest), () => {});
  }
})();
