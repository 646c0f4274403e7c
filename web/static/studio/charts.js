// Daily figures as bar charts.

import { element } from "../markdown.js";
import { request } from "./api.js";
import { card } from "./parts.js";

const CHARTS = {
  messages: "Messages",
  answered: "Share answered, %",
  helpful: "Thumbs up",
  unhelpful: "Thumbs down",
  milliseconds: "Median time to reply, ms",
};

function bars(days, key) {
  const top = key === "answered" ? 100 : Math.max(1, ...days.map((day) => day[key]));
  const rows = days.map((day) => {
    const bar = element("div", { class: "bar" });
    bar.style.width = `${(100 * day[key]) / top}%`;
    return element("tr", {}, element("td", {}, day.day), element("td", {}, `${day[key] ?? "–"}`), element("td", { class: "wide" }, bar));
  });
  return element("table", { class: "chart" }, ...rows);
}

export async function charts(root) {
  const days = await request("studio/figures");
  root.append(
    element("p", { class: "note" }, "By day in UTC: the last 30 days, or the latest 10,000 turns."),
    element("div", { class: "columns" }, ...Object.entries(CHARTS).map(([key, title]) => card(title, bars(days, key)))),
  );
}
