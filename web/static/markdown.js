// The Markdown that replies use, built as DOM nodes. No text is ever parsed as HTML.

const INLINE = /\*\*([^*\n]+)\*\*|(?<![\w*])\*([^*\s][^*\n]*)\*|`([^`\n]+)`|\[([^\]\n]+)\]\(((?:https?:|mailto:|tel:)[^\s)]+)\)|(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/g;
const LIST_ITEM = /^\s*(?:[-*+]|(\d+)[.)])\s+(.*)/;

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

function inline(text) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, bold, italic, code, label, target, address] = match;
    const styled = bold ? element("strong", {}, bold) : italic ? element("em", {}, italic) : code && element("code", {}, code);
    const link = () => element("a", { href: target ?? address, target: "_blank", rel: "noopener noreferrer" }, label ?? address);
    nodes.push(text.slice(done, match.index), styled || link());
    done = match.index + whole.length;
  }
  return [...nodes, text.slice(done)];
}

export function markdown(text) {
  const blocks = [];
  let open = null;
  for (const line of text.split("\n")) {
    const item = LIST_ITEM.exec(line);
    const tag = item ? (item[1] ? "ol" : "ul") : "p";
    if (!line.trim()) {
      open = null;
      continue;
    }
    if (open?.localName !== tag) blocks.push((open = element(tag, item?.[1] ? { dir: "auto", start: item[1] } : { dir: "auto" })));
    else if (!item) open.append(element("br"));
    open.append(...(item ? [element("li", {}, ...inline(item[2]))] : inline(line)));
  }
  return blocks;
}
