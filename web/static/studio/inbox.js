// What the bot missed, grouped by meaning, and the three ways to mend it.

import { element } from "../markdown.js";
import { button, card, notify, request } from "./api.js";

function group({ size, keywords, keys, texts, nearest }, editable) {
  const words = element("textarea", { rows: Math.min(texts.length, 6), dir: "auto" }, texts.map((text) => text.replace(/\s+/g, " ")).join("\n"));
  const topic = element("input", { list: "topics", value: nearest });
  const answer = element("textarea", { rows: 2, dir: "auto" });
  const teach = (what, done) => async () => {
    notify("Saving and rebuilding…");
    await request("studio/teach", { do: what, texts: words.value.split("\n"), topic: topic.value, answer: answer.value, keys });
    if (what !== "test") node.remove();
    notify(done);
  };
  const field = (label, input, ...actions) => element("div", { class: "row" }, element("label", {}, label, input), ...actions);
  const mending = [
    field("An existing answer", topic, button("Add to this answer", teach("add", "Added. The bot is using it now.")), button("Make a test", teach("test", "Saved in tests/studio.txt."))),
    field("Or a new answer", answer, button("Make a new answer", teach("answer", "Saved. The bot is using it now."))),
  ];
  const node = card(
    `${keywords.join(", ") || texts[0]} (${size})`,
    field("What customers wrote, one to a line. Take out anything personal before saving.", words, button("Dismiss", teach("dismiss", "Dismissed."))),
    ...(editable ? mending : []),
  );
  return node;
}

export async function inbox(root) {
  const { groups, topics, editable } = await request("studio/inbox");
  if (!editable) notify("Editing is off, because this server shares its store. Set [server] editor = true on one server.");
  root.append(
    element("datalist", { id: "topics" }, ...topics.map((value) => element("option", { value }))),
    ...(groups.length ? groups.map((own) => group(own, editable)) : [card("The inbox is empty", "Messages that the bot declines, or that get a thumbs down, arrive here.")]),
  );
}
