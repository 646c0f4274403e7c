// Try a message, and see why the bot replies as it does.

import { element, markdown } from "../markdown.js";
import { request } from "./api.js";
import { correctButton } from "./correction.js";
import { button, card, prompt, table } from "./parts.js";

function attention(pieces) {
  const marks = pieces.map(([text, weight]) => {
    const mark = element("span", {}, text);
    mark.style.background = `rgb(240 170 40 / ${0.6 * weight})`;
    return mark;
  });
  return card("Where the transformer looked", element("p", { class: "attention" }, ...marks));
}

function explanation(text, { reply, why, analysis, tree, acts, questions, topics, passages, timings, attention: pieces }) {
  const quoted = ({ start, end }) => [...text].slice(start, end).join("");
  const drawing = tree && new DOMParser().parseFromString(tree, "image/svg+xml").documentElement;
  return [
    card(text, element("div", { class: "bubble" }, ...markdown(reply.text)), element("p", {}, `Source: ${reply.source}; writer: ${reply.writer}. ${why}`), correctButton(questions.length === 1 ? questions[0][0] : text)),
    ...(pieces.length ? [attention(pieces)] : []),
    element(
      "div",
      { class: "columns" },
      card("Acts, and the questions asked", table([...acts, ...questions])),
      card("Topics, with the judge's chances", table(topics)),
      card("Passages, with the judge's chances", table(passages)),
      card("Language, sentiment and entities", table([["language", analysis.language.code], ["sentiment", analysis.sentiment.label], ...analysis.entities.map((e) => [e.label, `${e.text} → ${e.value}`])])),
      card("Timings, in milliseconds", table(Object.entries(timings))),
      card("Word senses", table(analysis.senses.map((sense) => [quoted(sense), sense.gloss]))),
      card("Parse", element("div", { class: "tree", tabindex: 0 }, drawing)),
    ),
  ];
}

export function trial(root) {
  let state = {};
  const result = element("div");
  const form = prompt("A message to try", "Try", async (input) => {
    const found = await request("studio/try", { text: input.value, state });
    state = found.state;
    result.replaceChildren(...explanation(input.value, found));
    input.value = "";
  });
  form.append(button("Start again", () => ((state = {}), result.replaceChildren())));
  root.append(form, element("p", { class: "note" }, "Nothing here is stored, and no skill's action is run."), result);
}
