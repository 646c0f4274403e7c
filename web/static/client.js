// A chinwag client for browsers and Node 22+. It reconnects, resumes, and resends whatever was not acknowledged.

const RETRYABLE = new Set(["unavailable", "rate_limited"]);

export function newId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(9)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Events: "status", "welcome", "user", "delta", "reply", "operator" and "error", each with the frame as `detail`. */
export class Client extends EventTarget {
  #url;
  #socket = null;
  #failures = 0;
  #timer = null;
  #held = false; // the first message in the outbox was refused for now; the rest wait behind it
  #sent = null;
  #waiting = new Map();

  constructor(base, { token = null, after = 0, outbox = [] } = {}) {
    super();
    this.#url = new URL("v1/ws", base.replace(/\/?$/, "/")).href.replace(/^http/, "ws");
    this.token = token;
    this.seq = after;
    this.outbox = outbox; // messages that the server has not acknowledged, oldest first
    this.status = "connecting";
    this.#connect();
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
    return this;
  }

  /** Queues a message and returns its id. */
  send(text) {
    const message = { id: newId(), text: text.toWellFormed?.() ?? text };
    this.outbox.push(message);
    this.#flush();
    return message.id;
  }

  /** Sends a message and resolves with its reply. */
  ask(text) {
    return new Promise((resolve, reject) => this.#waiting.set(this.send(text), { resolve, reject }));
  }

  cancel(id) {
    this.#write({ type: "cancel", id });
  }

  rate(seq, helpful) {
    this.#write({ type: "feedback", seq, helpful });
  }

  close(reason = "The client was closed.") {
    clearTimeout(this.#timer);
    this.#setStatus("closed");
    this.#socket.close();
    for (const { reject } of this.#waiting.values()) reject(new Error(reason));
    this.#waiting.clear();
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", protocol: 1, token: this.token, after: this.seq }));
    socket.onmessage = (event) => this.status !== "closed" && this.#receive(JSON.parse(event.data));
    socket.onclose = (event) => {
      if (this.status === "closed") return;
      // A frame too large to read would be sent again, and close the socket again, for ever.
      if (event.code === 1009) this.#receive({ type: "error", code: "too_long", message: "The message is too long.", to: this.#sent });
      this.#setStatus("offline");
      const pause = Math.min(5000, 200 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
      this.#timer = setTimeout(() => this.#connect(), pause);
    };
  }

  #receive(frame) {
    if (frame.type === "welcome") {
      [this.token, this.#failures, this.#sent] = [frame.token, 0, null];
      this.#setStatus("online");
    } else if (frame.type === "error") {
      if (!this.#refused(frame)) return;
    } else if (frame.seq) {
      if (frame.type === "user") this.#settle(frame.id);
      if (frame.seq <= this.seq) return this.#flush();
      this.seq = frame.seq;
      if (frame.type === "reply") this.#waiting.get(frame.to)?.resolve(frame);
      this.#waiting.delete(frame.to);
    }
    this.dispatchEvent(new CustomEvent(frame.type, { detail: frame }));
    this.#flush();
  }

  /** Whether the refusal is final. */
  #refused(frame) {
    if (RETRYABLE.has(frame.code)) {
      if (frame.to && frame.to === this.#sent) {
        this.#held = true;
        setTimeout(() => {
          [this.#held, this.#sent] = [false, null];
          this.#flush();
        }, 1000);
      }
      return false;
    }
    if (frame.to) {
      this.#settle(frame.to);
      this.#waiting.get(frame.to)?.reject(new Error(frame.message));
      this.#waiting.delete(frame.to);
    } else if (frame.code === "unknown_token" || frame.code === "bad_after") {
      this.close(frame.message);
    }
    return true;
  }

  #settle(id) {
    this.outbox = this.outbox.filter((message) => message.id !== id);
  }

  // One at a time, so that a refused message is never overtaken by the next.
  #flush() {
    const [first] = this.outbox;
    if (first && first.id !== this.#sent && !this.#held && this.#write({ type: "message", ...first })) this.#sent = first.id;
  }

  #write(frame) {
    const open = this.status === "online" && this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(frame));
    return open;
  }

  #setStatus(status) {
    this.status = status;
    this.dispatchEvent(new CustomEvent("status", { detail: status }));
  }
}
