// Searching, reading and exporting conversations.

import { element } from "../markdown.js";
import { query, request } from "./api.js";
import { correctButton } from "./correction.js";
import { button, download, field, folded, guarded, note, paged, row, said, when } from "./parts.js";

const PAGE = 50;
const SOURCES = { "": "Any", faq: "An FAQ entry", document: "A document", skill: "A skill", chat: "Small talk or a dialogue", unknown: "No answer", human: "A person", error: "An error" };
const THUMBS = { "": "Any", up: "Up", down: "Down" };

async function transcript(conversation) {
  const { events } = await request(`handoffs/${conversation}`);
  const asked = new Map(events.filter((event) => event.type === "user").map((event) => [event.id, event.text]));
  const thumb = ({ helpful }) => (helpful === undefined ? [] : [note(helpful ? "Thumb up" : "Thumb down")]);
  const tools = (event) => (event.type === "reply" ? [...thumb(event), correctButton(asked.get(event.to))] : []);
  return events.filter((event) => event.text).map((event) => said(event, ...tools(event)));
}

function select(name, labels, chosen) {
  const options = Object.entries(labels).map(([value, label]) => element("option", value === chosen ? { value, selected: "" } : { value }, label));
  return element("select", { name }, ...options);
}

export async function conversations(root, options) {
  const value = (name) => options.get(name) ?? "";
  const moment = (name, time) => (value(name) ? new Date(`${value(name)}T${time}`).getTime() / 1000 : null);
  const wanted = { text: value("text"), source: value("source"), thumbs: value("thumbs"), since: moment("from", "00:00"), until: moment("to", "23:59:59.999") };
  const input = (name, type) => element("input", { name, type, value: value(name) });
  let after = null;
  async function load() {
    const found = await request("studio/search", { ...wanted, after });
    for (const { at, conversation } of found) after = [at, conversation];
    return { nodes: found.map((own) => folded(own.text, when(own.at), () => transcript(own.conversation))), hasMore: found.length === PAGE };
  }
  const form = element(
    "form",
    { class: "card", onsubmit: guarded(() => (location.hash = `/conversations${query(new FormData(form))}`)) },
    row(field("Words to search for", input("text", "search")), element("button", { class: "main" }, "Search")),
    element(
      "div",
      { class: "actions" },
      field("From", input("from", "date")),
      field("To", input("to", "date")),
      field("Answered by", select("source", SOURCES, value("source"))),
      field("Thumbs", select("thumbs", THUMBS, value("thumbs"))),
      button("Export as CSV", async () => download(await request("studio/export", wanted), "conversations.csv")),
    ),
  );
  root.append(form, await paged(load, note("No conversation matches.")));
}
