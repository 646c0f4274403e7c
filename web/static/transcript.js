// The list of messages on the chat page.

import { element, markdown } from "./markdown.js";
import { canReadAloud, readAloud } from "./speech.js";

const ICONS = {
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  read: "M4 9h4l5-4v14l-5-4H4zM17 8a6 6 0 0 1 0 8",
  retry: "M4 12a8 8 0 1 0 3-6.2M4 4v5h5",
  up: "M7 11v9H4v-9zM7 11l4-7a2 2 0 0 1 3 2l-1 4h5a2 2 0 0 1 2 2l-1.5 6.5A2 2 0 0 1 16.5 20H7",
  down: "M17 13V4h3v9zM17 13l-4 7a2 2 0 0 1-3-2l1-4H6a2 2 0 0 1-2-2l1.5-6.5A2 2 0 0 1 7.5 4H17",
};

function iconButton(icon, label, onclick) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[icon]);
  svg.append(path);
  return element("button", { type: "button", class: "icon", "aria-label": label, title: label, onclick }, svg);
}

function bubble(kind, speaker, ...content) {
  const name = element("span", { class: kind === "operator" ? "speaker" : "unseen" }, speaker);
  return element("div", { class: `turn ${kind}` }, name, element("div", { class: "bubble", dir: "auto" }, ...content));
}

// One for each section, however many of its passages were drawn on.
function citations(cited) {
  const sections = new Map();
  for (const { file, text, title, url } of cited) {
    const key = `${file} ${title}`;
    sections.set(key, { name: title || file, file, url, texts: [...(sections.get(key)?.texts ?? []), text] });
  }
  return [...sections.values()].map(({ name, file, url, texts }) => {
    const passage = element("blockquote", { dir: "auto" }, texts.join("\n"));
    const place = /^https?:/.test(url ?? "") ? element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, name) : null;
    if (place) return element("p", { class: "citation" }, "Source: ", place);
    return element("details", { class: "citation" }, element("summary", {}, `Source: ${name}`), passage, file);
  });
}

export class Transcript {
  #turns = new Map(); // message id -> its text, its node, and its reply's node

  /** `actions` has send(text), rate(seq, helpful) and thumbOf(seq). */
  constructor(root, actions) {
    this.root = root;
    this.actions = actions;
  }

  clear(greeting, buttons) {
    this.#turns.clear();
    const opening = bubble("bot", "Bot:", ...markdown(greeting));
    opening.append(this.#choices(buttons));
    this.root.replaceChildren(opening);
  }

  /** The oldest acknowledged message that has no reply yet. */
  get unanswered() {
    return [...this.#turns].find(([, turn]) => turn.answer && !turn.answered)?.[0];
  }

  queued({ id, text }) {
    const node = bubble("user pending", "You:", text);
    node.append(element("span", { class: "note" }, "Sending…"));
    this.#turns.set(id, { text, node, streamed: "" });
    this.root.querySelectorAll(".choices").forEach((choices) => choices.remove());
    this.root.append(node);
    this.#scroll(true);
  }

  acknowledged(event) {
    if (!this.#turns.has(event.id)) this.queued(event);
    const turn = this.#turns.get(event.id);
    turn.node.classList.remove("pending");
    turn.node.querySelector(".note").remove();
    this.#place(turn.node);
    turn.answer = bubble("bot typing", "");
    turn.answer.setAttribute("aria-hidden", "true"); // read out once, when it is whole
    turn.node.after(turn.answer);
    this.#scroll();
  }

  refused({ to, message }) {
    const turn = this.#turns.get(to);
    turn?.node.classList.replace("pending", "refused");
    turn?.node.querySelector(".note")?.replaceChildren(`Not sent. ${message}`);
  }

  delta({ to, offset, text }) {
    const turn = this.#turns.get(to);
    const streamed = [...(turn?.streamed ?? "")]; // offsets count code points
    if (!turn?.answer || turn.answered || offset > streamed.length) return;
    turn.streamed = streamed.slice(0, offset).join("") + text;
    turn.answer.querySelector(".bubble").replaceChildren(...markdown(turn.streamed));
    this.#scroll();
  }

  reply(event) {
    const turn = this.#turns.get(event.to);
    turn.answered = true;
    if (event.source === "human" || event.skill === "restarted" && !event.text) return turn.answer.remove();
    const stopped = event.source === "cancelled";
    const node = bubble(`bot ${event.source}${event.sure === false ? " unsure" : ""}`, "Bot:", ...markdown(stopped ? "*Stopped.*" : event.text));
    node.querySelector(".bubble").append(...citations(event.citations));
    const tools = stopped ? [] : this.#tools(event);
    if (event.language) node.lang = event.language;
    const spoken = () => markdown(event.text).map((block) => block.textContent).join("\n");
    if (canReadAloud && !stopped) tools.unshift(iconButton("read", "Read aloud", () => readAloud(spoken(), event.language || this.root.lang)));
    if (stopped || event.source === "error") tools.push(iconButton("retry", "Retry", () => this.actions.send(turn.text)));
    node.append(element("div", { class: "tools" }, ...tools));
    if (event.skill === "handed_off") [this.wayOut] = event.buttons; // it stays in view, below the transcript
    else if (turn === [...this.#turns.values()].pop()) node.append(this.#choices(event.buttons));
    turn.answer.replaceWith(node);
    this.#scroll();
  }

  operator({ text, name, kind }) {
    if (kind === "joined") this.#place(element("p", { class: "note joined" }, text));
    else this.#place(!kind ? bubble("operator", name || "Staff member", ...markdown(text)) : bubble("bot", "Bot:", ...markdown(text)));
    this.#scroll();
  }

  scrollToEnd() {
    this.#scroll(true);
  }

  #tools({ seq, text }) {
    const thumbs = [["up", "Helpful", true], ["down", "Not helpful", false]].map(([icon, label, helpful]) => {
      const button = iconButton(icon, label, () => {
        this.actions.rate(seq, helpful);
        thumbs.forEach((thumb) => thumb.setAttribute("aria-pressed", thumb === button));
      });
      button.setAttribute("aria-pressed", this.actions.thumbOf(seq) === helpful);
      return button;
    });
    return [...(navigator.clipboard ? [iconButton("copy", "Copy", () => navigator.clipboard.writeText(text))] : []), ...thumbs];
  }

  #choices(labels) {
    // The second click of a double click would land on the next question's Yes.
    const press = (label) => (click) => click.detail < 2 && this.actions.send(label);
    const buttons = labels.map((label) => element("button", { type: "button", dir: "auto", onclick: press(label) }, label));
    return element("div", { class: "choices" }, ...buttons);
  }

  // Stored events go above whatever is still in the outbox.
  #place(node) {
    const pending = this.root.querySelector(".pending");
    if (node.nextSibling !== pending || !node.isConnected) this.root.insertBefore(node, pending);
  }

  #scroll(always = false) {
    const { scrollHeight, scrollTop, clientHeight } = this.root;
    const added = this.root.lastElementChild.offsetHeight;
    if (always || scrollHeight - scrollTop - clientHeight < added + 160) this.root.scrollTop = scrollHeight;
  }
}
