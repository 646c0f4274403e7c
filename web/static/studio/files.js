// Documents and skills: the bot's files as they are.

import { element, markdown } from "../markdown.js";
import { pause, query, request } from "./api.js";
import { edit } from "./edits.js";
import { button, card, counted, field, folded, guarded, note, paged, prompt, row, textBox } from "./parts.js";

const PAGE = 50;
const NEW_SKILL = `examples = ["my router is not working"]

[steps.light]
ask = "Is its light on?"
yes = "restart"
no = "plug"

[steps.restart]
say = "Switch it off for a minute, and on again."

[steps.plug]
say = "Check that it is plugged in."
`;
const redraw = () => dispatchEvent(new Event("redraw"));

export function save(name, content, isNew = false) {
  return edit(`Saved ${name}.`, () => request(`studio/file${query({ name, is_new: isNew })}`, content, "PUT"));
}

function removeButton(name) {
  return button("Remove", () => edit(`Removed ${name}.`, () => request(`studio/file${query({ name })}`, undefined, "DELETE")).then(redraw), "danger");
}

export function uploader(part, label) {
  const upload = guarded(async () => {
    const files = [...input.files];
    input.value = "";
    const known = (await request(`studio/files${query({ part })}`)).map((file) => file.name);
    for (const file of files) {
      const name = `${part}/${file.name}`;
      if (!known.includes(name) || confirm(`Replace ${name}?`)) await save(name, file);
    }
    redraw();
  });
  const input = element("input", { type: "file", multiple: "", onchange: upload });
  return row(field(label, input));
}

/** `describe` gives a file's aside, and `open` its content. */
export async function fileList(part, describe, open) {
  const files = await request(`studio/files${query({ part })}`);
  const line = (file) => folded(file.name.slice(part.length + 1), describe(file), async () => [...(await open(file)), element("div", { class: "actions" }, removeButton(file.name))]);
  return paged((start) => ({ nodes: files.slice(start, start + PAGE).map(line), hasMore: start + PAGE < files.length }), note("None yet."));
}

async function howItWasRead({ name }) {
  const passages = await request(`studio/passages${query({ name })}`);
  const shown = passages.map(({ title, text }) => element("div", { class: "passage bubble", dir: "auto" }, element("h3", {}, title), ...markdown(text)));
  return shown.length ? shown : [note("No text was read from it.")];
}

function crawler() {
  const progress = note();
  async function follow(crawl) {
    let isOver = false;
    crawl.finally(() => (isOver = true)).catch(() => {});
    for (await pause(500); !isOver; await pause(1000)) progress.textContent = `${counted((await request("studio/crawl")).pages ?? 0, "page")} so far…`;
    progress.textContent = "";
  }
  const form = prompt("The address of your help pages", "Crawl", async (input) => {
    const crawl = request("studio/crawl", { url: input.value });
    follow(crawl);
    await edit("", async () => (await crawl).report.join(" "));
    redraw();
  });
  return [form, progress];
}

export async function documents(root, options, status) {
  const adding = card("Add documents", uploader("docs", "Upload PDF, Word, PowerPoint, HTML, Markdown or text files"), ...crawler());
  adding.append(...status.notes.filter((line) => line.includes("docs/")).map((line) => note(line)));
  root.append(adding, await fileList("docs", ({ count }) => counted(count, "passage"), howItWasRead));
}

export function skillForm(text, action, onSave) {
  const source = textBox(text, { class: "code", spellcheck: "false", dir: "ltr" });
  return [row(field("Its file", source)), element("div", { class: "actions" }, button(action, () => onSave(source.value), "main"))];
}

export async function skills(root) {
  const name = element("input", { value: "new_skill" });
  const add = (text) => save(`skills/${name.value.trim().replace(/\.toml$/, "")}.toml`, text, true).then(redraw);
  const adding = folded("Add a skill or a flow", "", () => [row(field("Its name", name)), ...skillForm(NEW_SKILL, "Add", add)]);
  adding.classList.add("adding");
  async function open(file) {
    if (!/\.(toml|csv|tsv)$/.test(file.name)) return [];
    return skillForm((await request(`studio/file${query({ name: file.name })}`)).text, "Save", (text) => save(file.name, text));
  }
  root.append(adding, await fileList("skills", () => "", open));
}
