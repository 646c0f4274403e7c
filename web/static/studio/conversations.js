// Searching and exporting conversations, and answering the ones that wait for a person.

import { element } from "../markdown.js";
import { button, card, download, notify, prompt, request, table } from "./api.js";

const when = (seconds) => new Date(seconds * 1000).toLocaleString();

async function transcript(conversation) {
  const { events } = await request(`handoffs/${conversation}`);
  const speakers = { user: "Customer", reply: "Bot", operator: "Staff" };
  return table(events.filter((event) => event.text).map((event) => [speakers[event.type], event.text]));
}

export async function conversations(root) {
  const results = element("div");
  async function search(text) {
    const entries = (await request("studio/search", { text })).map(({ conversation, at, text: said }) => {
      const open = async () => entry.children.length === 1 && entry.append(await transcript(conversation));
      const entry = element("details", { class: "card", ontoggle: open }, element("summary", { dir: "auto" }, `${when(at)}: ${said}`));
      return entry;
    });
    results.replaceChildren(...(entries.length ? entries : [table([])]));
  }
  const form = prompt("Words to search for", "Search", (input) => search(input.value));
  const exported = () => request("studio/export", { text: form.querySelector("input").value });
  form.append(button("Export as CSV", async () => download(await exported(), "conversations.csv")));
  root.append(form, results);
  await search("");
}

function waiting({ conversation, since, memory }, refresh) {
  const path = `handoffs/${conversation}`;
  const form = prompt("Your answer", "Send", async (input) => {
    await request(`${path}/messages`, { text: input.value });
    input.value = "";
    await refresh();
  });
  form.append(button("Hand back to the bot", () => request(path, undefined, "DELETE").then(refresh)));
  return card(`${memory.name ?? "A customer"}, waiting since ${when(since)}`, element("p", { class: "summary", dir: "auto" }), element("div", { class: "said" }), form);
}

export async function handoffs(root) {
  const cards = new Map();
  const empty = card("Nobody is waiting", "Customers who ask for a person appear here, if [handoff] is enabled.");
  async function refresh() {
    const queue = await request("handoffs");
    empty.hidden = queue.length > 0;
    for (const [conversation, node] of cards) {
      if (!queue.some((entry) => entry.conversation === conversation) && cards.delete(conversation)) node.remove();
    }
    for (const entry of queue) {
      if (!cards.has(entry.conversation)) cards.set(entry.conversation, root.appendChild(waiting(entry, refresh)));
      const node = cards.get(entry.conversation);
      if (node.dataset.seq === `${entry.seq}`) continue;
      node.dataset.seq = entry.seq;
      node.querySelector(".summary").textContent = entry.summary;
      node.querySelector(".said").replaceChildren(await transcript(entry.conversation));
    }
  }
  root.append(empty);
  while (root.isConnected) {
    await refresh().catch((error) => notify(error.message));
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}
