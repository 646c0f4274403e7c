// The chat page's side of the widget: what it tells the page that frames it, and what it hears back.

export const options = new URLSearchParams(location.hash.slice(1));
export const isFramed = parent !== window && options.has("widget");

// Only listed origins may frame this page, so whatever holds it may hear this.
export function tell(message) {
  if (isFramed) parent.postMessage({ chinwag: message }, "*");
}

export function listen(handler) {
  addEventListener("message", (event) => event.source === parent && event.data?.chinwag && handler(event.data.chinwag));
}

/** Resolves with whether the widget is open, and what the host page has kept for us. */
export function greet() {
  if (!isFramed) return Promise.resolve({ isOpen: true, kept: {} });
  return new Promise((resolve) => {
    listen(resolve);
    tell({ isReady: true });
  });
}
