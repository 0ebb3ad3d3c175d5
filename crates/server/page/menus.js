// The mode menu and the model picker.

/** @import { ModeEntry, ModelEntry } from "./types.js" */

import { chooseMode, chooseModel, chosenMode, chosenModel } from "./choices.js";
import { el, fill, find, icon, isComposing } from "./dom.js";
import { windowText } from "./format.js";
import { session } from "./session.js";
import { query } from "./socket.js";
import { modes } from "./words.js";

/** A router lists hundreds of models. The filter reaches the rest. */
const MAX_MODELS_SHOWN = 100;

export function startMenus() {
  startModeMenu(attach("mode"));
  startModelPicker(attach("model"));
}

/** @param {HTMLElement} popover */
function startModeMenu(popover) {
  // `build` needs an approved plan, and `dont-ask` is for runs that nobody watches.
  const isOffered = (/** @type {ModeEntry} */ { mode }) =>
    mode === chosenMode() || (mode === "build" ? session.hasPlan : mode !== "dont-ask");
  const entry = (/** @type {ModeEntry} */ { mode, label, description }) =>
    item(popover, label, description, mode === chosenMode(), () => chooseMode(mode));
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
  let listing = Promise.resolve();

  const entry = (/** @type {ModelEntry} */ { model, context_window }) => {
    const detail = context_window ? windowText(context_window) : "";
    return item(popover, model, detail, model === chosenModel(), () => chooseModel(model));
  };
  const refresh = () => {
    const current = listed.some(({ model }) => model === chosenModel()) ? [] : [{ model: chosenModel() }];
    const known = [...listed, ...current].filter(({ model }) => model);
    const entries = bestFirst(known, filter.value.trim()).slice(0, MAX_MODELS_SHOWN);
    const hadFocus = list.contains(document.activeElement);
    list.hidden = entries.length === 0;
    fill(list, ...entries.map(entry));
    if (hadFocus) filter.focus();
  };
  filter.oninput = refresh;
  filter.onkeydown = async (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    // A whole name needs no list, which may be slow to come.
    if (!isWholeName(filter.value.trim())) await listing;
    if (filter.value.trim()) list.querySelector("button")?.click();
  };
  const listModels = async () => {
    fill(hint, "Asking the providers…");
    const { models, problems } = await query("models");
    listed = models;
    refresh();
    fill(hint, problems.join("\n"));
  };
  popover.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    filter.value = "";
    refresh();
    listing = listModels();
  });
}

/** @param {string} typed */
function isWholeName(typed) {
  return /^\S+\/\S+$/.test(typed);
}

/**
 * The models that match, led by the one that Enter takes: the one that is named in full, listed or not.
 * @param {ModelEntry[]} models
 * @param {string} typed
 */
function bestFirst(models, typed) {
  const wanted = typed.toLowerCase();
  const rank = (/** @type {ModelEntry} */ { model }) => {
    const name = model.toLowerCase();
    return [name === wanted, name.endsWith(`/${wanted}`), name.includes(`/${wanted}`), true].indexOf(true);
  };
  const matching = models.filter(({ model }) => model.toLowerCase().includes(wanted));
  if (isWholeName(typed) && !matching.some((entry) => rank(entry) <= 1)) matching.push({ model: typed });
  return matching.sort((a, b) => rank(a) - rank(b));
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
