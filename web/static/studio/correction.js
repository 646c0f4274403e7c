// The form that corrects a reply: pick the right answer, write one, or say that there is none.

import { element } from "../markdown.js";
import { request } from "./api.js";
import { edit } from "./edits.js";
import { button, field, note, row, textBox } from "./parts.js";

async function listTopics() {
  const options = (await request("studio/topics")).map((value) => element("option", { value }));
  document.getElementById("topics").replaceChildren(...options);
}

/** `messages` have a `question`, and a `key` if they are in the inbox. `onDone` gets those that were dealt with. */
export function correction(messages, nearest, onDone) {
  const lines = [...new Set(messages.map((message) => message.question))].map((wording) => ({
    messages: messages.filter((message) => message.question === wording),
    chosen: element("input", { type: "checkbox", checked: "", "aria-label": "Include this message" }),
    text: element("input", { value: wording, dir: "auto", "aria-label": "What the customer wrote" }),
  }));
  const topic = element("input", { list: "topics", value: nearest, onfocus: listTopics });
  const [question, answer, test] = [element("input", { dir: "auto" }), textBox(), element("input", { type: "checkbox" })];

  async function teach(what) {
    const chosen = lines.filter((line) => line.chosen.checked);
    const [texts, dealtWith] = [chosen.map((line) => line.text.value), chosen.flatMap((line) => line.messages)];
    const keys = dealtWith.map((message) => message.key).filter(Boolean);
    const lesson = { do: what, texts, keys, topic: topic.value, question: question.value, answer: answer.value, test: test.checked };
    if (what === "dismiss") return request("studio/teach", lesson).then(() => onDone(dealtWith));
    const details = await request("studio/personal", { texts });
    if (details.length && !confirm(`These may be personal details: ${details.join(", ")}.\nSave them in the bot's files anyway?`)) return;
    await edit("Saved. It was asked again, and the bot now gives that reply.", async () => {
      const { missed } = await request("studio/teach", lesson);
      if (missed.length) return `Saved, but “${missed[0].text}” still gets: ${missed[0].reply}`;
      onDone(dealtWith);
    });
  }

  return element(
    "div",
    { class: "correction" },
    note("Word each message so that it stands alone, and take out anything personal. Other customers never see these."),
    ...lines.map((line) => element("div", { class: "line" }, line.chosen, line.text)),
    row(field("An existing answer", topic), button("Use this answer", () => teach("pick"), "main")),
    element(
      "details",
      {},
      element("summary", {}, "Write a new answer"),
      row(field("The question, as customers should see it", question)),
      row(field("The new answer", answer), button("Save the new answer", () => teach("write"), "main")),
    ),
    row(
      element("label", { class: "line" }, test, "Also make a test"),
      button("There is no answer", () => teach("none")),
      ...(messages[0].key ? [button("Dismiss", () => teach("dismiss"))] : []),
    ),
  );
}

/** A button that opens the form below a reply. */
export function correctButton(question) {
  const opener = button("Correct this reply", () => {
    const form = correction([{ question }], "", () => form.replaceWith(note("Corrected.")));
    opener.replaceWith(form);
  }, "quiet");
  return opener;
}
