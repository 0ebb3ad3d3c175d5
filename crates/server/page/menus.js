// The mode menu and the model picker.

/** @import { Mode, ModeEntry, ModelEntry } from "./types.js" */

import { el, fill, find, icon, isComposing } from "./dom.js";
import { windowText } from "./format.js";
import { session } from "./session.js";
import { query, send } from "./socket.js";

/** A router lists hundreds of models. The filter reaches the rest. */
const MAX_MODELS_SHOWN = 100;

/** @type {ModeEntry[]} */
let modes = [];

/** @param {ModeEntry[]} entries */
export function setModes(entries) {
  modes = entries;
}

/** @param {Mode} mode */
export function modeLabel(mode) {
  return modes.find((entry) => entry.mode === mode)?.label ?? mode;
}

export function startMenus() {
  startModeMenu(attach("mode"));
  startModelPicker(attach("model"));
}

/** @param {HTMLElement} popover */
function startModeMenu(popover) {
  // `build` needs an approved plan, and `dont-ask` is for runs that nobody watches.
  const isOffered = (/** @type {ModeEntry} */ { mode }) =>
    mode === session.mode || (mode === "build" ? session.hasPlan : mode !== "dont-ask");
  const entry = (/** @type {ModeEntry} */ { mode, label, description }) =>
    item(popover, label, description, mode === session.mode, () => send({ type: "set_mode", mode }));
  popover.addEventListener("beforetoggle", ({ newState }) => {
    if (newState === "open") fill(find("#mode-menu [role=menu]"), ...modes.filter(isOffered).map(entry));
  });
}

/** @param {HTMLElement} popover */
function startModelPicker(popover) {
  const filter = /** @type {HTMLInputElement} */ (find("#model-menu input"));
  const [list, hint] = [find("#model-menu [role=menu]"), find("#model-menu .hint")];
  /** @type {ModelEntry[]} */
  let listed = [];

  const entry = (/** @type {ModelEntry} */ { model, context_window }) => {
    const detail = context_window ? windowText(context_window) : "";
    return item(popover, model, detail, model === session.model, () => send({ type: "set_model", model }));
  };
  const refresh = () => {
    const typed = filter.value.trim();
    const withName = (/** @type {ModelEntry[]} */ entries, /** @type {string} */ model) =>
      /^\S+\/\S+$/.test(model) && !entries.some((known) => known.model === model) ? [...entries, { model }] : entries;
    const matching = withName(listed, session.model).filter(({ model }) =>
      model.toLowerCase().includes(typed.toLowerCase()),
    );
    const entries = withName(matching.slice(0, MAX_MODELS_SHOWN), typed);
    const hadFocus = list.contains(document.activeElement);
    list.hidden = entries.length === 0;
    fill(list, ...entries.map(entry));
    if (hadFocus) filter.focus();
  };
  filter.oninput = refresh;
  filter.onkeydown = (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    list.querySelector("button")?.click();
  };
  popover.addEventListener("beforetoggle", async ({ newState }) => {
    if (newState !== "open") return;
    filter.value = "";
    refresh();
    fill(hint, "Asking the providers…");
    const { models, problems } = await query("models");
    listed = models;
    refresh();
    fill(hint, problems.join("\n"));
  });
}

/**
 * Puts a menu above its button, and moves through it with the arrow keys.
 * @param {string} name
 */
function attach(name) {
  const [trigger, popover] = [find(`#${name}`), find(`#${name}-menu`)];
  popover.addEventListener("beforetoggle", () => {
    const { left, top } = trigger.getBoundingClientRect();
    popover.style.setProperty("--left", `${left}px`);
    popover.style.setProperty("--above", `${top}px`);
  });
  popover.onkeydown = (event) => {
    const items = [...popover.querySelectorAll("button")];
    const at = items.findIndex((each) => each === document.activeElement);
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1 };
    // In the filter, these two move the caret.
    if (at >= 0) Object.assign(moves, { Home: 0, End: -1 });
    const next = moves[event.key];
    if (event.key === "Tab") popover.hidePopover();
    if (next === undefined) return;
    event.preventDefault();
    items.at(next)?.focus();
  };
  return popover;
}

/**
 * @param {HTMLElement} popover
 * @param {string} label
 * @param {string} detail
 * @param {boolean} isChosen
 * @param {() => Promise<void>} choose
 */
function item(popover, label, detail, isChosen, choose) {
  const onclick = () => {
    popover.hidePopover();
    return choose();
  };
  const properties = { role: "menuitemradio", ariaChecked: String(isChosen), autofocus: isChosen, onclick };
  return el("button", properties, el("span", "name", label), isChosen && icon("check"), el("span", "hint", detail));
}
