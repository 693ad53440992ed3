// The command that cuts the model at the chosen tensors.

import { button, byId, fill, html } from "page/dom.js";
import { facts, state } from "page/model.js";

/** A name that needs quotes may hold a comma, and so gets a flag of its own. @param {"inputs" | "outputs"} side */
function flagsFor(side) {
  const words = [...state.ends[side]].map((tensor) => facts.tensors[tensor].word ?? "");
  if (words.some((word) => !/^\w/.test(word))) return words.map((word) => `--${side}=${word}`);
  return words.length ? [`--${side}`, words.join(",")] : [];
}

export function drawCut() {
  const flags = [...flagsFor("inputs"), ...flagsFor("outputs")];
  byId("cut").hidden = flags.length === 0;
  const params = facts.params ? [`--params=${facts.params}`] : [];
  const output = facts.is_json ? "cut/model.json" : "cut/model.pdmodel";
  const source = facts.source?.replace(/^(\$?'|)-/, "$1./-") ?? "MODEL";
  const command = html(
    "pre",
    "",
    ["pdesc extract", source, ...params, ...flags, "-o", output].join(" "),
  );
  const copy = button(
    "",
    async () => {
      getSelection()?.selectAllChildren(command);
      try {
        await navigator.clipboard.writeText(command.textContent ?? "");
        copy.textContent = "Copied";
      } catch {
        copy.textContent = "Press Ctrl+C";
      }
    },
    "Copy",
  );
  const clear = button(
    "",
    () => {
      for (const side of Object.values(state.ends)) side.clear();
      state.changed();
    },
    "Clear",
  );
  fill(byId("cut"), [
    html("div", "line", html("h2", "", "Cut this out"), copy, clear),
    command,
    !facts.source &&
      html(
        "p",
        "faint",
        "This model is not on the disk as it is here. Save it, and put its path for MODEL.",
      ),
  ]);
}
