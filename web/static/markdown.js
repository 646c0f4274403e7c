// The Markdown that replies use, built as DOM nodes. No text is ever parsed as HTML.

const INLINE = /\*\*([^*\n]+)\*\*|\B\*([^*\s][^*\n]*)\*|`([^`\n]+)`|\[([^\]\n]+)\]\(((?:https?:|mailto:|tel:)[^\s)]+)\)|(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/g;
const LIST_ITEM = /^\s*(?:[-*+]|(\d+)[.)])\s+(.*)/;
const TABLE_RULE = /^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$/;
const DEEPEST = 30; // lists within lists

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

const indentOf = (line) => line.length - line.trimStart().length;

// The lines from `start` that belong to a list item or are blank, without its indent.
function nested(lines, start, indent) {
  let end = start;
  while (end < lines.length && (!lines[end].trim() || indentOf(lines[end]) > indent)) end++;
  const own = lines.slice(start, end);
  const least = Math.min(...own.filter((line) => line.trim()).map(indentOf));
  return [own.map((line) => line.slice(least)), end];
}

function table([header, , ...rows]) {
  const cells = (line) => line.trim().replace(/^\||\|$/g, "").split("|");
  const tableRow = (line, tag) => element("tr", {}, ...cells(line).map((cell) => element(tag, { dir: "auto" }, ...inline(cell.trim()))));
  return element("div", { class: "table", tabindex: 0 }, element("table", {}, tableRow(header, "th"), ...rows.map((line) => tableRow(line, "td"))));
}

function blocksOf(lines, depth) {
  const blocks = [];
  let open = null;
  for (let at = 0; at < lines.length; ) {
    const line = lines[at++];
    const item = depth < DEEPEST && LIST_ITEM.exec(line);
    if (!line.trim()) {
      open = null;
    } else if (line.trim().startsWith("```")) {
      const code = [];
      while (at < lines.length && lines[at].trim() !== "```") code.push(lines[at++]);
      at++;
      blocks.push(element("pre", { tabindex: 0 }, element("code", {}, code.join("\n"))));
      open = null;
    } else if (line.includes("|") && TABLE_RULE.test(lines[at] ?? "")) {
      const start = at - 1;
      while (lines[at]?.includes("|")) at++;
      blocks.push(table(lines.slice(start, at)));
      open = null;
    } else if (item) {
      const tag = item[1] ? "ol" : "ul";
      if (open?.localName !== tag) blocks.push((open = element(tag, item[1] ? { dir: "auto", start: item[1] } : { dir: "auto" })));
      const [inner, end] = nested(lines, at, indentOf(line));
      open.append(element("li", {}, ...blocksOf([item[2], ...inner], depth + 1)));
      at = end;
    } else {
      if (open?.localName === "p") open.append(element("br"));
      else blocks.push((open = element("p", { dir: "auto" })));
      open.append(...inline(line));
    }
  }
  return blocks;
}

export function markdown(text) {
  return blocksOf(text.split("\n"), 0);
}
