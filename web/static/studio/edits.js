// After each change to the bot: what it did to the tests, and a way to undo it.

import { element } from "../markdown.js";
import { request } from "./api.js";
import { button, counted, notify } from "./parts.js";

let failedBefore = null; // the titles, at the last run

async function testReport() {
  const { tests } = await request("studio/tests");
  const failed = tests.filter((test) => test.failure);
  const [before, titles] = [failedBefore, failed.map((test) => test.title)];
  failedBefore = titles;
  if (!tests.length) return [];
  const mended = (before ?? []).filter((title) => !titles.includes(title)).map((title) => `Now passes: ${title}.`);
  const broken = failed.map(({ title, failure }) => `${!before ? "Fails" : before.includes(title) ? "Still fails" : "Now fails"}: ${title}. ${failure}`);
  const lines = [...mended, ...broken].slice(0, 5).map((line) => element("li", {}, line));
  return [`${tests.length - failed.length} of ${counted(tests.length, "test")} pass.`, ...(lines.length ? [element("ul", {}, ...lines)] : [])];
}

export function undoButton(label = "Undo") {
  return button(label, async () => {
    await request("studio/undo", {});
    dispatchEvent(new Event("redraw"));
    report("Undone.", []);
  });
}

function report(outcome, actions) {
  const tests = element("div", {}, "Running the tests…");
  notify(element("span", {}, outcome), ...actions, tests);
  testReport().then((lines) => tests.replaceChildren(...lines), (error) => tests.replaceChildren(error.message));
}

/** `work` makes the change. It may return what to say in place of `outcome`. */
export async function edit(outcome, work) {
  notify("Saving and rebuilding…");
  try {
    const result = await work();
    report(typeof result === "string" ? result : outcome, [undoButton()]);
  } catch (error) {
    notify();
    throw error;
  }
}
