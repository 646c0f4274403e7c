// What the bot missed, grouped by meaning.

import { request } from "./api.js";
import { correction } from "./correction.js";
import { card, note, paged, said } from "./parts.js";

function group({ size, keywords, messages, example, reason, nearest }) {
  const done = (dealtWith) => (dealtWith.length === size ? node.remove() : dispatchEvent(new Event("redraw")));
  const turns = example.filter((event) => event.text).map((event) => said(event));
  const node = card(`${keywords.join(", ") || messages[0].question} (${size})`, ...turns, note(reason), correction(messages, nearest, done));
  return node;
}

export async function inbox(root) {
  async function load(start) {
    const { total, groups } = await request(`studio/inbox?start=${start}`);
    return { nodes: groups.map(group), hasMore: start + groups.length < total };
  }
  root.append(await paged(load, card("The inbox is empty", "Messages that get no sure answer, or a thumb down, arrive here.")));
}
