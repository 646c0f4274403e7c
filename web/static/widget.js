// A chat bubble for any page: <script src="https://BOT/widget.js" data-color="#0f6b62" defer></script>
// It shows the chat page in a frame, inside a shadow root, so the host page's styles cannot reach either.

(({ src, dataset }) => {
  const { color = "#0f6b62", theme = "", side = "right", label = "Chat" } = dataset;
  const base = new URL(".", src);
  const edge = side === "left" ? "left" : "right";
  const [holder, button, badge, panel, notice, frame] = ["chinwag-widget", "button", "span", "div", "p", "iframe"].map((tag) => document.createElement(tag));

  // Styles are set through the DOM, which a Content-Security-Policy allows.
  const floating = `position:fixed;${edge}:16px;z-index:2147483000;border:0;box-shadow:0 6px 24px #0004;font:16px/1.4 system-ui,sans-serif;`;
  holder.style.cssText = "all:initial!important;position:absolute!important;z-index:2147483000!important";
  button.style.cssText = `${floating}bottom:16px;padding:12px 22px;border-radius:28px;color:#fff;font-weight:600;cursor:pointer`;
  button.style.background = color;
  badge.style.cssText = "margin-inline-start:8px;padding:1px 8px;border-radius:12px;background:#fff;color:#1d2325";
  panel.style.cssText = `${floating}bottom:76px;width:min(390px,100vw - 32px);height:min(620px,100% - 92px);overflow:hidden;border-radius:16px;background:#fff;color:#1d2325`;
  notice.style.cssText = "margin:24px;overflow-wrap:anywhere";
  notice.setAttribute("role", "status");
  frame.style.cssText = "width:100%;height:100%;border:0";
  frame.title = label;
  frame.allow = "microphone; clipboard-write";
  panel.append(notice);
  holder.attachShadow({ mode: "open" }).append(button, panel);

  function stored(area, name, value) {
    try {
      if (value !== undefined) window[area].setItem(`chinwag ${base} ${name}`, JSON.stringify(value));
      return JSON.parse(window[area].getItem(`chinwag ${base} ${name}`));
    } catch {
      return null; // storage is off
    }
  }

  let isOpen = false;
  let unread = 0;
  let loading = null;
  const tellFrame = (message) => frame.contentWindow?.postMessage({ chinwag: { isOpen, ...message } }, base.origin);

  // A frame that is refused shows only the browser's error page, so the bot is asked first.
  async function load(options) {
    for (let pause = 500; ; pause = Math.min(10_000, 2 * pause)) {
      const response = await fetch(new URL("v1/bot", base)).catch(() => null);
      if (response?.ok) break;
      notice.textContent = response?.status === 403 ? (await response.json()).message : "The chat cannot be reached just now. Trying again…";
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    frame.src = new URL(`#${new URLSearchParams({ color, theme, widget: "", ...options })}`, base);
    panel.replaceChildren(frame);
  }

  function draw() {
    panel.style.display = isOpen ? "block" : "none";
    badge.textContent = `${unread} new`;
    button.replaceChildren(isOpen ? "Close" : label, ...(unread && !isOpen ? [badge] : []));
    button.setAttribute("aria-expanded", isOpen);
  }

  function show(open) {
    isOpen = open;
    stored("sessionStorage", "open", open);
    stored("localStorage", "used", true);
    loading ??= load({ focus: "" });
    draw();
    tellFrame({});
  }

  button.addEventListener("click", () => show(!isOpen));
  addEventListener("message", ({ source, origin, data }) => {
    const message = source === frame.contentWindow && origin === base.origin && data?.chinwag;
    if (!message) return;
    if (message.isReady) tellFrame({ kept: stored("localStorage", "kept") ?? {} });
    if (message.kept) stored("localStorage", "kept", message.kept); // the frame is denied storage of its own
    if (message.isOpen === false) {
      show(false);
      button.focus();
    }
    unread = message.unread ?? unread;
    draw();
  });

  function mount() {
    document.documentElement.append(holder); // a transformed body would carry fixed children along
    isOpen = Boolean(stored("sessionStorage", "open"));
    if (stored("localStorage", "used")) loading = load({}); // replies may come while it is closed
    draw();
  }

  if (document.body) mount();
  else addEventListener("DOMContentLoaded", mount);
})(document.currentScript);
