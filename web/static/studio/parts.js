// The few widgets that every view uses.

import { element, markdown } from "../markdown.js";

export const when = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString()} ${count === 1 ? noun : plural}`;
export const note = (...content) => element("p", { class: "note", dir: "auto" }, ...content);
export const row = (...content) => element("div", { class: "row" }, ...content);
export const field = (label, input) => element("label", {}, label, input);

export function notify(...content) {
  document.getElementById("notice").replaceChildren(...content);
}

/** Wraps a handler so that it runs once at a time, and its failure is shown in the card that it came from. */
export function guarded(handler) {
  let isRunning = false;
  return async (event) => {
    event?.preventDefault();
    if (isRunning) return;
    const place = event?.target.closest?.(".card");
    place?.querySelector(":scope > .error")?.remove();
    place?.setAttribute("aria-busy", "true");
    isRunning = true;
    try {
      await handler();
    } catch (error) {
      if (place?.isConnected) place.append(element("p", { class: "error", role: "alert" }, error.message));
      else notify(error.message);
    }
    place?.removeAttribute("aria-busy");
    isRunning = false;
  };
}

export function button(label, handler, kind = "") {
  return element("button", { type: "button", class: kind, onclick: guarded(handler) }, label);
}

/** One text box and its button. */
export function prompt(label, action, handler, attributes = {}) {
  const input = element("input", { "aria-label": label, placeholder: label, dir: "auto", ...attributes });
  return element("form", { class: "row", onsubmit: guarded(() => handler(input)) }, input, element("button", { class: "main" }, action));
}

export function textBox(text = "", attributes = {}) {
  return element("textarea", { rows: Math.min(Math.max(text.split("\n").length, Math.ceil(text.length / 90), 2), 24), dir: "auto", ...attributes }, text);
}

export function card(title, ...content) {
  return element("section", { class: "card" }, element("h2", { dir: "auto" }, title), ...content);
}

/** A card whose content is made when it is first opened. */
export function folded(title, aside, makeContent) {
  const summary = element("summary", {}, element("span", { dir: "auto" }, title), element("span", { class: "note" }, aside));
  const fill = guarded(async () => node.open && node.children.length === 1 && node.append(...(await makeContent())));
  const node = element("details", { class: "card", ontoggle: fill }, summary);
  return node;
}

export function table(rows) {
  if (!rows.length) return note("None.");
  return element("table", {}, ...rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", { dir: "auto" }, `${cell}`)))));
}

/** A list that grows by a page at a time. `load(shown)` gives `{ nodes, hasMore }`. */
export async function paged(load, whenEmpty) {
  const list = element("div");
  async function add() {
    const { nodes, hasMore } = await load(list.children.length);
    list.append(...nodes);
    more.hidden = !hasMore;
  }
  const more = button("Show more", add);
  await add();
  return list.children.length ? element("div", {}, list, more) : whenEmpty;
}

export function said({ type, text, name, kind }, ...tools) {
  if (kind) return note(text);
  const speaker = { user: "Customer", reply: "Bot", operator: name || "Staff" }[type];
  const bubble = element("div", { class: "bubble", dir: "auto" }, ...(type === "user" ? [text] : markdown(text)));
  return element("div", { class: `turn ${type}` }, element("span", { class: "speaker" }, speaker), bubble, ...tools);
}

export function download(content, name) {
  const link = element("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
