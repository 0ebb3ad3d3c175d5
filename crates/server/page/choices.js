// The mode and the model. Before its first turn a session is not kept, so until then the browser keeps them.

/** @import { Mode } from "./types.js" */

import { session } from "./session.js";
import { send } from "./socket.js";
import { Unsent } from "./unsent.js";

const firstMode = new Unsent("mode", /** @type {Mode | null} */ (null));
const firstModel = new Unsent("model", /** @type {string | null} */ (null));

export const chosenMode = () => firstMode.value ?? session.mode;
export const chosenModel = () => firstModel.value ?? session.model;

/** @param {() => void} draw */
export function watchChoices(draw) {
  firstMode.watch(draw);
  firstModel.watch(draw);
}

/** @param {Mode} mode */
export async function chooseMode(mode) {
  await send({ type: "set_mode", mode });
  if (!session.turnStart) firstMode.value = mode;
}

/** @param {string} model */
export async function chooseModel(model) {
  await send({ type: "set_model", model });
  if (!session.turnStart) firstModel.value = model;
}

/** Comes before whatever may start the first turn, so that the turn runs as the page says. */
export async function sendChoices() {
  const [mode, model] = [firstMode.value, firstModel.value];
  if (mode) await send({ type: "set_mode", mode });
  if (model && model !== session.model) await send({ type: "set_model", model });
}

/** From the first turn on, the log has them. */
export function forgetChoices() {
  firstMode.clear();
  firstModel.clear();
}

export function carryChoicesToNewSession() {
  // A new session has no plan to build.
  firstMode.leaveForNewSession(chosenMode() === "build" ? "plan" : chosenMode());
  firstModel.leaveForNewSession(chosenModel());
}
