// What the chat page keeps in the browser: the conversation's token, unsent messages, and thumbs.

function available() {
  try {
    localStorage.setItem("chinwag", "");
    localStorage.removeItem("chinwag");
    return localStorage;
  } catch {
    return null; // it is off, or denied to a page inside another site's
  }
}

export class Saved {
  /** Without storage, it starts from `inherited` and gives each change to `onChange`, so that a host page can keep it. */
  constructor(base, inherited, onChange) {
    this.prefix = `chinwag ${base} `;
    const storage = available();
    this.items = storage ?? { ...inherited };
    this.changed = storage ? () => {} : () => onChange(this.items);
  }

  get token() {
    return this.items[`${this.prefix}token`] ?? null;
  }

  set(name, text) {
    this.items[this.prefix + name] = text;
    this.changed();
  }

  remove(name) {
    delete this.items[this.prefix + name];
    this.changed();
  }

  // Each message and thumb has a key of its own, so that tabs never overwrite each other.
  all(kind) {
    const keys = Object.keys(this.items).filter((key) => key.startsWith(`${this.prefix}${kind} `));
    return keys.map((key) => JSON.parse(this.items[key]));
  }

  forgetConversation({ keepOutbox }) {
    for (const { seq } of this.all("thumb")) this.remove(`thumb ${seq}`);
    for (const { id } of keepOutbox ? [] : this.all("outbox")) this.remove(`outbox ${id}`);
    this.remove("read");
    this.remove("token");
  }
}
