// The chat page: joins the client, the transcript and the composer. The widget shows this same page.

import { Client } from "./client.js";
import { element } from "./markdown.js";
import { offerMicrophone } from "./speech.js";
import { Transcript } from "./transcript.js";

const base = new URL("..", import.meta.url).href;
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const STATUS = { connecting: "Connecting…", online: "Online", offline: "Offline. Messages will be sent on reconnecting.", closed: "Offline" };
const TOKEN = `chinwag ${base} token`;
const OUTBOX = `chinwag ${base} outbox `; // one key for each message, so that tabs never overwrite each other

// Some browsers deny storage to a page inside another site's.
const storage = (() => {
  try {
    return localStorage;
  } catch {
    return {};
  }
})();

const bot = await (await fetch(`${base}v1/bot`)).json();
const transcript = new Transcript(ui.log, { send, rate: (seq, helpful) => client.rate(seq, helpful) });
let client;

function savedOutbox() {
  const keys = Object.keys(storage).filter((key) => key.startsWith(OUTBOX));
  return keys.map((key) => JSON.parse(storage[key])).sort((a, b) => a.at - b.at);
}

function open() {
  client?.close();
  transcript.clear(bot.greeting, bot.buttons);
  const outbox = savedOutbox();
  outbox.forEach((message) => transcript.queued(message));
  client = new Client(base, { token: storage[TOKEN] ?? null, outbox });
  for (const type of ["delta", "reply", "operator"]) client.on(type, (event) => transcript[type](event));
  client.on("status", showStatus).on("error", refused);
  client.on("welcome", ({ token }) => (storage[TOKEN] = token));
  client.on("user", (event) => {
    delete storage[OUTBOX + event.id];
    transcript.acknowledged(event);
  });
  for (const type of ["user", "reply"]) client.on(type, () => (ui.stop.hidden = !transcript.unanswered));
  ui.stop.hidden = true;
}

function showStatus(status) {
  ui.status.textContent = STATUS[status];
  ui.status.dataset.status = status;
}

function refused(error) {
  if (error.to) {
    delete storage[OUTBOX + error.to];
    transcript.refused(error);
  } else if (client.status === "closed") {
    delete storage[TOKEN];
    open();
    ui.log.prepend(element("p", { class: "note" }, "The earlier conversation is no longer stored, so this is a new one."));
  }
}

function startAfresh() {
  for (const { id } of savedOutbox()) delete storage[OUTBOX + id];
  delete storage[TOKEN];
  open();
  ui.menu.open = false;
  ui.text.focus();
}

function send(text) {
  const message = { id: client.send(text), text, at: performance.timeOrigin + performance.now() };
  storage[OUTBOX + message.id] = JSON.stringify(message);
  transcript.queued(message);
  ui.text.focus();
}

function conversationRequest(method) {
  return fetch(`${base}v1/conversation`, { method, headers: { authorization: `Bearer ${client.token}` } });
}

async function suggest() {
  const typed = ui.text.value;
  let words = [];
  if (/\S $/.test(typed) && client.status === "online") {
    const response = await fetch(`${base}v1/suggest`, { method: "POST", body: JSON.stringify({ text: typed }) }).catch(() => null);
    words = response?.ok ? (await response.json()).words : [];
  }
  if (typed !== ui.text.value) return;
  const take = (word) => {
    ui.text.value += `${word} `;
    ui.text.focus();
    suggest();
  };
  ui.suggestions.replaceChildren(...words.map((word) => element("button", { type: "button", onclick: () => take(word) }, word)));
}

function applyTheme() {
  const options = new URLSearchParams(location.hash.slice(1));
  const root = document.documentElement;
  if (["light", "dark"].includes(options.get("theme"))) root.style.colorScheme = options.get("theme");
  if (CSS.supports("color", options.get("color"))) root.style.setProperty("--accent", options.get("color"));
}

ui.composer.addEventListener("submit", (event) => {
  event.preventDefault();
  if (ui.text.value.trim()) send(ui.text.value.trim());
  ui.text.value = ui.hearing.textContent = "";
  suggest();
});
ui.text.addEventListener("keydown", (event) => {
  // Safari ends composition before the key event, and marks it with code 229 instead.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  ui.composer.requestSubmit();
});
ui.text.addEventListener("input", suggest);
ui.stop.addEventListener("click", () => client.cancel(transcript.unanswered));
ui.fresh.addEventListener("click", startAfresh);
ui.export.addEventListener("click", async () => {
  const href = URL.createObjectURL(await (await conversationRequest("GET")).blob());
  element("a", { href, download: "conversation.json" }).click();
  ui.menu.open = false;
});
ui.delete.addEventListener("click", async () => {
  if (confirm("Delete this conversation from the server?") && (await conversationRequest("DELETE")).ok) startAfresh();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  if (ui.menu.open) ui.menu.open = false;
  else parent.postMessage("chinwag:close", "*");
});

offerMicrophone(ui.microphone, `${base}v1/transcribe`, bot.speech_seconds, {
  tell: (note) => (ui.hearing.textContent = note),
  heard(text) {
    ui.text.value = `${ui.text.value} ${text}`.trim();
    ui.text.focus();
  },
});
applyTheme();
document.title = ui.name.textContent = bot.name;
ui.log.lang = bot.language;
ui.text.disabled = false;
open();
ui.text.focus();
