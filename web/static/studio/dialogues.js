// Past dialogues: their files, the replies that are held back, and what was drafted from them.

import { element } from "../markdown.js";
import { changed, entryForm } from "./answers.js";
import { request } from "./api.js";
import { fileList, save, skillForm, uploader } from "./files.js";
import { button, card, counted, field, folded, note, paged, row, textBox } from "./parts.js";

function heldBack({ message, reply, count }) {
  return folded(reply, counted(count, "time"), () => {
    const [asked, answer] = [textBox(message), textBox(reply)];
    const approve = () => changed("Approved. Any customer may now be told this.", "studio/dialogues", { message: asked.value, reply: answer.value });
    return [row(field("The customer wrote", asked)), row(field("The agent replied", answer)), element("div", { class: "actions" }, button("Approve", approve, "main"))];
  });
}

function drafts({ entries, skills }) {
  const accept = (name) => (text) => save(`skills/${name}`, text, true).then(() => dispatchEvent(new Event("redraw")));
  return [
    ...skills.map(({ name, text }) => folded(name, "skill", () => skillForm(text, "Accept", accept(name)))),
    ...entries.map((own) => folded(own.questions[0], "answer", () => entryForm(own, "Accept", (draft) => changed("Added.", "studio/answers", draft)))),
  ];
}

export async function dialogues(root) {
  async function load(start) {
    const { total, replies } = await request(`studio/dialogues?start=${start}`);
    return { nodes: replies.map(heldBack), hasMore: start + replies.length < total };
  }
  const proposed = drafts(await request("studio/proposals"));
  root.append(
    card("Add dialogues", uploader("dialogues", "Upload chat logs: JSON Lines, CSV, a transcript or a WhatsApp export")),
    await fileList("dialogues", () => "", () => []),
    element("h2", {}, "Proposals"),
    ...(proposed.length ? proposed : [note("Answers and skills that recur in the dialogues are drafted here.")]),
    element("h2", {}, "Replies that are held back"),
    note("A reply is said only if three conversations share its words, or if you approve it."),
    await paged(load, note("None.")),
  );
}
