// The chat page: joins the client, the transcript and the composer. The widget shows this same page.

import { Client } from "./client.js";
import * as host from "./host.js";
import { element } from "./markdown.js";
import { Saved } from "./saved.js";
import { offerMicrophone } from "./speech.js";
import { Transcript } from "./transcript.js";

const base = new URL("..", import.meta.url).href;
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const STATUS = { connecting: "Connecting…", online: "Online", offline: "Offline. Messages will be sent on reconnecting.", closed: "Offline" };
const transcript = new Transcript(ui.log, { send, rate, thumbOf: (seq) => saved.all("thumb").find((own) => own.seq === seq)?.helpful });
let bot, saved, client, isShown;
let replies = []; // the seq of each

async function describeBot() {
  for (let pause = 300; ; pause = Math.min(5000, 2 * pause)) {
    const response = await fetch(`${base}v1/bot?languages=${navigator.languages}`).catch(() => null);
    if (response?.ok) return response.json();
    showStatus("closed");
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function open() {
  client?.close();
  transcript.clear(bot.greeting, bot.buttons);
  const outbox = saved.all("outbox").sort((a, b) => a.at - b.at);
  outbox.forEach((message) => transcript.queued(message));
  client = new Client(base, { token: saved.token, outbox });
  for (const type of ["delta", "reply", "operator"]) client.on(type, (event) => transcript[type](event));
  client.on("status", showStatus).on("error", refused).on("welcome", welcomed);
  client.on("user", (event) => {
    saved.remove(`outbox ${event.id}`);
    transcript.acknowledged(event);
  });
  for (const type of ["user", "reply"]) client.on(type, () => (ui.stop.hidden = !transcript.unanswered));
  for (const type of ["reply", "operator"]) client.on(type, showHandOff).on(type, countUnread);
  ui.stop.hidden = ui.handoff.hidden = true;
  replies = [];
}

function welcomed({ token }) {
  if (saved.token && saved.token !== token) return open(); // another tab has begun one meanwhile
  saved.set("token", token);
  saved.all("thumb").filter((thumb) => !thumb.isSent).forEach(({ seq, helpful }) => rate(seq, helpful));
}

function showStatus(status) {
  ui.status.textContent = STATUS[status];
  ui.status.dataset.status = status;
}

function showHandOff({ type, skill, kind, name }) {
  if (skill === "handed_off") ui.company.textContent = "Waiting for a person…";
  if (kind === "joined" || (type === "operator" && !kind)) ui.company.textContent = `You are talking to ${name || "a person"}.`;
  if (skill === "handed_off") ui.handoff.hidden = false;
  if (skill === "back_with_bot" || kind === "left" || kind === "unattended") ui.handoff.hidden = true;
}

function countUnread(event) {
  if (event?.text) replies.push(event.seq);
  if (isShown && replies.length) saved.set("read", `${client.seq}`);
  const read = Number(saved.items[`${saved.prefix}read`] ?? 0);
  host.tell({ unread: replies.filter((seq) => seq > read).length });
}

function refused(error) {
  if (error.to) {
    saved.remove(`outbox ${error.to}`);
    transcript.refused(error);
  } else if (client.status === "closed") {
    // A tab that deleted it begins the next one. If this tab began another, they would part.
    setTimeout(replaceLost, 1000, client);
  }
}

function replaceLost(lost) {
  if (client !== lost) return;
  if (saved.token === client.token) saved.forgetConversation({ keepOutbox: true });
  open();
  tell("The earlier conversation is no longer stored, so this is a new one.");
}

function tell(note) {
  ui.hearing.textContent = note;
}

function startAfresh() {
  saved.forgetConversation({ keepOutbox: false });
  open();
  tell("");
  ui.text.focus();
}

function send(text) {
  const message = { id: client.send(text), text, at: performance.timeOrigin + performance.now() };
  saved.set(`outbox ${message.id}`, JSON.stringify(message));
  transcript.queued(message);
  ui.text.focus();
}

// A thumb gets no acknowledgement, so it counts as sent once its connection has outlived it.
function rate(seq, helpful) {
  const [sender, text] = [client, JSON.stringify({ seq, helpful })];
  saved.set(`thumb ${seq}`, text);
  if (client.status !== "online") return;
  client.rate(seq, helpful);
  setTimeout(() => {
    const isCurrent = saved.items[`${saved.prefix}thumb ${seq}`] === text;
    if (sender.status === "online" && navigator.onLine && isCurrent) saved.set(`thumb ${seq}`, JSON.stringify({ seq, helpful, isSent: true }));
  }, 30_000);
}

async function conversationRequest(method, failure) {
  const response = await fetch(`${base}v1/conversation`, { method, headers: { authorization: `Bearer ${client.token}` } }).catch(() => null);
  if (response?.ok) return response;
  const reason = await response?.json().catch(() => null);
  tell(`${failure} ${reason?.message ?? "The server cannot be reached."}`);
  return null;
}

async function suggest() {
  const typed = ui.text.value;
  let words = [];
  if (/\S $/.test(typed) && client.status === "online") {
    const response = await fetch(`${base}v1/suggest`, { method: "POST", body: JSON.stringify({ text: typed.slice(-200) }) }).catch(() => null);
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
  const root = document.documentElement;
  root.dataset.theme = host.options.get("theme") ?? "";
  if (CSS.supports("color", host.options.get("color"))) root.style.setProperty("--accent", host.options.get("color"));
}

// Safari ends composition before the key event, and marks it with code 229 instead.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

function listenToTheComposer() {
  ui.composer.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = ui.text.value.trim();
    const excess = [...text].length - bot.message_characters;
    if (excess > 0) return tell(`That is ${excess.toLocaleString()} characters too long. Shorten it, or send it in parts.`);
    if (text) send(text);
    ui.text.value = "";
    tell("");
    suggest();
  });
  ui.text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    ui.composer.querySelector(".send").click();
  });
  ui.text.addEventListener("input", suggest);
  ui.stop.addEventListener("click", () => client.cancel(transcript.unanswered));
  ui.leave.addEventListener("click", (click) => click.detail < 2 && send(transcript.wayOut ?? bot.leave));
  offerMicrophone(ui.microphone, `${base}v1/transcribe`, bot.speech_seconds, {
    tell,
    heard(text) {
      ui.text.value = `${ui.text.value} ${text}`.trim();
      ui.text.focus();
    },
  });
}

function listenToTheMenu() {
  ui.menu.lastElementChild.addEventListener("click", () => (ui.menu.open = false));
  ui.fresh.addEventListener("click", () => {
    if (confirm("Start a new conversation? You will not be able to see, download or delete this one.")) startAfresh();
  });
  ui.export.addEventListener("click", async () => {
    const response = await conversationRequest("GET", "It could not be downloaded.");
    if (response) element("a", { href: URL.createObjectURL(await response.blob()), download: "conversation.json" }).click();
  });
  ui.delete.addEventListener("click", async () => {
    if (confirm("Delete this conversation from the server?") && (await conversationRequest("DELETE", "It was not deleted."))) startAfresh();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || isComposing(event)) return;
    if (ui.menu.open) ui.menu.open = false;
    else host.tell({ isOpen: false });
  });
}

async function start() {
  applyTheme();
  const { isOpen, kept } = await host.greet();
  isShown = isOpen;
  saved = new Saved(base, kept, (items) => host.tell({ kept: items }));
  host.listen((message) => {
    isShown = message.isOpen;
    if (!isShown || !client) return;
    countUnread();
    transcript.scrollToEnd();
    ui.text.focus();
  });
  bot = await describeBot();
  listenToTheComposer();
  listenToTheMenu();
  addEventListener("storage", () => saved.token && client.token && saved.token !== client.token && open());
  document.title = ui.name.textContent = bot.name;
  ui.log.lang = bot.language;
  ui.leave.textContent = bot.leave;
  ui.text.disabled = false;
  open();
  if (!host.isFramed || host.options.has("focus")) ui.text.focus();
}

start();
