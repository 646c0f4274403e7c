// FAQ entries.

import { element } from "../markdown.js";
import { query, request } from "./api.js";
import { edit } from "./edits.js";
import { uploader } from "./files.js";
import { button, card, counted, field, folded, note, paged, prompt, row, textBox } from "./parts.js";

/** `save` gets the questions and the answer. */
export function entryForm({ questions, answer }, action, save, ...more) {
  const [wordings, text] = [textBox(questions.join("\n")), textBox(answer)];
  return [
    row(field("Questions, one to a line. Customers see the first.", wordings)),
    row(field("Answer", text)),
    element("div", { class: "actions" }, button(action, () => save({ questions: wordings.value.split("\n"), answer: text.value }), "main"), ...more),
  ];
}

export async function changed(outcome, ...asked) {
  await edit(outcome, () => request(...asked));
  dispatchEvent(new Event("redraw"));
}

function entry(own) {
  const path = `studio/answers/${own.id}`;
  return folded(own.questions[0], counted(own.questions.length, "wording"), () => [
    ...entryForm(own, "Save", (draft) => changed("Saved.", path, draft, "PUT"), button("Delete", () => changed("Deleted.", path, undefined, "DELETE"), "danger")),
    note(`In ${own.file}`),
  ]);
}

export async function answers(root, options, status) {
  const text = options.get("text") ?? "";
  async function load(start) {
    const { total, entries } = await request(`studio/answers${query({ text, start })}`);
    return { nodes: entries.map(entry), hasMore: start + entries.length < total };
  }
  const adding = folded("Add an answer", "", () => [
    ...entryForm({ questions: [], answer: "" }, "Add", (draft) => changed("Added.", "studio/answers", draft)),
    uploader("faq", "Or upload a table with question and answer columns"),
  ]);
  adding.classList.add("adding");
  if (status.is_empty) {
    adding.open = true;
    root.append(card("Your bot knows nothing yet", "Add an answer here, or give it your documents or website under ", element("a", { href: "#/documents" }, "Documents"), "."));
    return root.append(adding);
  }
  const search = prompt("Search the answers", "Search", (input) => (location.hash = `/answers${query({ text: input.value })}`), { value: text });
  root.append(search, adding, await paged(load, note(text ? "No answer has those words." : "There are no answers yet.")));
}
