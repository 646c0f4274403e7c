// The desk: visitors who wait for a person, and the messages that were left when nobody came.

import { newId } from "../client.js";
import { element } from "../markdown.js";
import { pause, request } from "./api.js";
import { button, card, field, note, notify, prompt, row, said, when } from "./parts.js";

const NAME = "chinwag operator's name";

function chat({ conversation, since, memory }, signature, refresh) {
  const path = `handoffs/${conversation}`;
  const draft = `chinwag draft ${conversation}`;
  let id = newId(); // a message that is sent again after a failure is said once
  const form = prompt(
    "Your answer",
    "Send",
    async (input) => {
      const text = input.value;
      if (!text.trim()) return;
      await request(`${path}/messages`, { text, id, ...signature() });
      id = newId();
      if (input.value === text) input.value = "";
      sessionStorage[draft] = input.value;
      await refresh();
    },
    { value: sessionStorage[draft] ?? "", oninput: ({ target }) => (sessionStorage[draft] = target.value) },
  );
  const take = button("Take this chat", () => request(`${path}/claim`, signature()).then(refresh), "main take");
  const handBack = button("Hand back to the bot", () => request(path, undefined, "DELETE").then(refresh));
  const title = `${memory.name ?? "A customer"}, since ${when(since)}`;
  return card(title, element("p", { class: "summary", dir: "auto" }), element("div", { class: "said", tabindex: 0 }), element("p", { class: "note taken" }), form, element("div", { class: "actions" }, take, handBack));
}

async function update(node, entry, name) {
  const isAnothers = Boolean(entry.operator) && entry.operator !== name;
  node.querySelector(".taken").textContent = entry.operator ? `${isAnothers ? `${entry.operator} has` : "You have"} taken this chat.` : "";
  node.querySelector(".take").hidden = Boolean(entry.operator);
  node.querySelector("form").hidden = isAnothers;
  if (node.dataset.seq === `${entry.seq}`) return;
  const { events } = await request(`handoffs/${entry.conversation}`);
  node.dataset.seq = entry.seq;
  node.querySelector(".summary").textContent = entry.summary;
  const log = node.querySelector(".said");
  log.replaceChildren(...events.filter((event) => event.text).map((event) => said(event)));
  log.scrollTop = log.scrollHeight;
}

function leftMessage({ conversation, at, message, contact }, refresh) {
  const done = button("Dealt with", () => request(`desk/messages/${conversation}`, undefined, "DELETE").then(refresh));
  return card(`A message, left ${when(at)}`, element("p", { dir: "auto" }, message), row(note(`Reply to: ${contact || "they gave no address"}`), done));
}

export async function desk(root) {
  const overview = await request("desk");
  const name = element("input", { value: overview.name || (localStorage[NAME] ?? "Staff"), oninput: () => (localStorage[NAME] = name.value) });
  name.disabled = Boolean(overview.name);
  const signature = () => ({ name: name.value.trim() });
  const [cards, chats, messages] = [new Map(), element("div"), element("div")];
  const empty = card("Nobody is waiting", overview.is_enabled ? "Customers who ask for a person appear here." : "Set [handoff] enabled = true in config.toml, and customers who ask for a person appear here.");
  async function refresh() {
    const [queue, { messages: left }] = await Promise.all([request("handoffs"), request("desk")]);
    empty.hidden = queue.length > 0;
    for (const [conversation, node] of cards) {
      if (!queue.some((entry) => entry.conversation === conversation) && cards.delete(conversation)) node.remove();
    }
    for (const entry of queue) {
      if (!cards.has(entry.conversation)) cards.set(entry.conversation, chats.appendChild(chat(entry, signature, refresh)));
      await update(cards.get(entry.conversation), entry, signature().name);
    }
    if (messages.dataset.shown !== JSON.stringify(left)) messages.replaceChildren(...left.map((own) => leftMessage(own, refresh)));
    messages.dataset.shown = JSON.stringify(left);
  }
  const alerts = button("Notify me", () => Notification.requestPermission().then(() => alerts.remove()));
  root.append(row(field("Your name, as visitors see it", name), ...(window.Notification?.permission === "default" ? [alerts] : [])), chats, empty, messages);
  await refresh();
  (async () => {
    for (await pause(1000); root.isConnected; await pause(1000)) await refresh().catch((error) => notify(error.message));
  })();
}
