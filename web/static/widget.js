// A chat bubble for any page: <script src="https://BOT/widget.js" data-color="#0f6b62" defer></script>
// It shows the chat page in a frame, so the host page's styles and scripts cannot reach the conversation.

(({ src, dataset }) => {
  const { color = "#0f6b62", theme = "", side = "right", label = "Chat" } = dataset;
  const edge = side === "left" ? "left" : "right";
  const [button, frame] = ["button", "iframe"].map((tag) => document.createElement(tag));
  const floating = `all:initial;position:fixed;${edge}:16px;z-index:2147483000;box-shadow:0 6px 24px #0004;`;
  button.style.cssText = `${floating}bottom:16px;padding:14px 22px;border-radius:28px;color:#fff;font:600 16px system-ui,sans-serif;cursor:pointer;outline:revert`;
  button.style.background = color;
  frame.style.cssText = `${floating}bottom:76px;width:min(390px,100vw - 32px);height:min(620px,100dvh - 92px);border-radius:16px`;
  frame.title = label;
  frame.allow = "microphone";

  function show(open) {
    if (open && !frame.src) frame.src = new URL(`./#${new URLSearchParams({ color, theme })}`, src);
    frame.style.display = open ? "block" : "none";
    button.setAttribute("aria-expanded", open);
    button.textContent = open ? "Close" : label;
  }

  button.addEventListener("click", () => show(frame.style.display === "none"));
  addEventListener("message", (event) => {
    if (event.source !== frame.contentWindow || event.data !== "chinwag:close") return;
    show(false);
    button.focus();
  });
  show(false);
  const mount = () => document.body.append(button, frame);
  if (document.body) mount();
  else addEventListener("DOMContentLoaded", mount);
})(document.currentScript);
