// Words that customers use: synonyms for the forms' choices, and choices for new slots.

import { element } from "../markdown.js";
import { changed } from "./answers.js";
import { pause, request } from "./api.js";
import { button, card, counted, download, note, row } from "./parts.js";

function synonym({ count, ...own }) {
  const about = element("span", { dir: "auto" }, `“${own.word}” for ${own.choice}, in ${own.skill}: ${own.slot} (${counted(count, "time")})`);
  return row(about, button("Add it", () => changed("Added.", "studio/synonyms", own)));
}

export async function language(root) {
  const [synonyms, progress, results] = [element("div"), element("p", { role: "status" }), element("div")];
  async function listSynonyms() {
    const found = await request("studio/synonyms");
    synonyms.replaceChildren(...(found.length ? found.map(synonym) : [note("When a form does not take a customer's word for a choice, it appears here.")]));
  }
  async function follow(job) {
    for (; job.status === "running" && root.isConnected; job = await request("learning")) {
      progress.textContent = job.progress;
      await pause(500);
    }
    progress.textContent = job.progress;
    if (job.status !== "done") return;
    results.replaceChildren(
      element("pre", { tabindex: 0 }, job.suggestions || "No three words stand in for one another yet. More messages will bring some."),
      button("Download the report", async () => download(await request("learning/report"), "report.html")),
    );
    await listSynonyms();
  }
  const about = element("p", {}, "Finds words that stand in for one another in customers' messages and the bot's documents. Paste what is useful into a skill.");
  root.append(card("Synonyms for your forms' choices", synonyms), card("Choices for new slots", about, button("Learn", async () => follow(await request("learning", {}))), progress, results));
  await listSynonyms();
  follow(await request("learning"));
}
