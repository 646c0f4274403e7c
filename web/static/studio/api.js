// Requests with the admin token, and the few widgets that every pane uses.

import { element } from "../markdown.js";

export const TOKEN = "chinwag admin token";

export function notify(message) {
  document.getElementById("notice").textContent = message;
}

export async function request(path, body, method = body ? "POST" : "GET") {
  const headers = { authorization: `Bearer ${sessionStorage[TOKEN] ?? ""}` };
  const response = await fetch(new URL(`../../v1/${path}`, import.meta.url), { method, headers, body: body && JSON.stringify(body) });
  const content = response.headers.get("content-type")?.includes("json") && response.status !== 204 ? await response.json() : await response.blob();
  if (!response.ok) throw Object.assign(new Error(content.message ?? response.statusText), { status: response.status });
  return content;
}

/** Wraps a handler so that a failure is shown. */
export function reporting(handler) {
  return async (event) => {
    event?.preventDefault();
    try {
      await handler();
    } catch (error) {
      notify(error.message);
    }
  };
}

export function button(label, handler) {
  return element("button", { type: "button", onclick: reporting(handler) }, label);
}

/** One text box and its button. */
export function prompt(label, action, handler, type = "text") {
  const input = element("input", { type, "aria-label": label, placeholder: label, dir: "auto" });
  return element("form", { class: "row", onsubmit: reporting(() => handler(input)) }, input, element("button", {}, action));
}

export function card(title, ...content) {
  return element("section", { class: "card" }, element("h2", { dir: "auto" }, title), ...content);
}

export function table(rows) {
  if (!rows.length) return element("p", { class: "note" }, "None.");
  return element("table", {}, ...rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", { dir: "auto" }, `${cell}`)))));
}

export function download(content, name) {
  const link = element("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
