// Learns the words that the bot's customers use, and suggests slot choices and synonyms.

import { element } from "../markdown.js";
import { button, card, download, request } from "./api.js";

export async function language(root) {
  const [progress, results] = [element("p", { role: "status" }), element("div")];
  async function follow(job) {
    for (; job.status === "running" && root.isConnected; job = await request("learning")) {
      progress.textContent = job.progress;
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
    progress.textContent = job.progress;
    if (job.status !== "done") return;
    results.replaceChildren(
      element("pre", { tabindex: 0 }, job.suggestions || "No three words stand in for one another yet. More messages will bring some."),
      button("Download the report", async () => download(await request("learning/report"), "report.html")),
    );
  }
  const about = element("p", {}, "Finds words that stand in for one another in customers' messages and the bot's documents. Paste what is useful into a skill.");
  root.append(card("Slot choices and synonyms", about, button("Learn", async () => follow(await request("learning", {}))), progress, results));
  await follow(await request("learning"));
}
