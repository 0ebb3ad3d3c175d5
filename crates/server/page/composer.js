// The message box. What it holds is kept until the server has accepted it.

/** @import { Image, TypedMessage } from "./types.js" */

import { picture } from "./call.js";
import { sendChoices } from "./choices.js";
import { ownCommand, parseCommand, requireCommand, runOwnCommand } from "./commands.js";
import { el, fill, find, hasKeyboard, iconButton, isComposing } from "./dom.js";
import { goToCard } from "./keys.js";
import { begunAt, images, sendMessage, text } from "./outbox.js";
import { session } from "./session.js";
import { Refused, send } from "./socket.js";
import { withSuggestions } from "./suggestions.js";
import { bind } from "./unsent.js";

/** What every provider that takes images accepts. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const form = /** @type {HTMLFormElement} */ (find("#composer"));
const box = /** @type {HTMLTextAreaElement} */ (find("#message"));
let isSending = false;

export function startComposer() {
  find("#attachments").after(withSuggestions(bind(box, text)));
  box.addEventListener("beforeinput", () => {
    const rest = box.value.slice(0, box.selectionStart) + box.value.slice(box.selectionEnd);
    if (!rest.trim()) begunAt.value = session.waiting?.key ?? null;
  });
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.defaultPrevented || isComposing(event)) return;
    if (!hasKeyboard()) return;
    event.preventDefault();
    if (box.value || images.value.length > 0) form.requestSubmit();
    else if (!event.repeat) goToCard();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    return submit();
  };
  find("#stop").onclick = () => send({ type: "interrupt" });
  find("#not-an-answer button").onclick = () => (begunAt.value = session.waiting?.key ?? null);
  for (const part of [text, begunAt]) part.watch(showWhatEnterDoes);
  images.watch(showImages);
  acceptImages();
  if (hasKeyboard()) box.focus();
}

export function showWhatEnterDoes() {
  const isCommand = text.value.startsWith("!") || parseCommand(text.value);
  find("#not-an-answer").hidden = !text.value.trim() || Boolean(isCommand || !session.waiting || answeredCard());
}

function answeredCard() {
  return session.waiting?.key === begunAt.value ? session.waiting : null;
}

async function submit() {
  const sent = { text: text.value, images: images.value };
  if (isSending || (!sent.text.trim() && sent.images.length === 0)) return;
  isSending = true;
  try {
    await sendChoices();
    await deliver({ ...sent, text: sent.text.trimEnd() });
    if (text.value.startsWith(sent.text)) text.value = text.value.slice(sent.text.length);
    if (sent.images.length > 0) images.value = images.value.filter((image) => !sent.images.includes(image));
  } finally {
    isSending = false;
  }
}

/** @param {TypedMessage} message */
async function deliver(message) {
  const command = parseCommand(message.text);
  const own = command && ownCommand(command.name) && command;
  const card = command ? null : answeredCard();
  const isShell = message.text.startsWith("!");
  if (message.images.length > 0 && (own || card || isShell)) {
    throw new Refused("An image can go with a message, but not with a command or an answer.");
  }
  if (own) return runOwnCommand(own);
  if (isShell) return send({ type: "run_shell", command: message.text.slice(1).trim() });
  if (card) return card.typed.answer(message.text.trim());
  if (command) await requireCommand(command.name);
  return sendMessage(message);
}

function acceptImages() {
  const chooser = el("input", { type: "file", accept: IMAGE_TYPES.join(), multiple: true });
  chooser.onchange = () => attach([...(chooser.files ?? [])]).finally(() => (chooser.value = ""));
  find("#attach").onclick = () => chooser.click();
  // Copied cells and slides come as text and as a picture of it, and the text is what is meant.
  box.onpaste = ({ clipboardData }) => clipboardData?.getData("text") || attach([...(clipboardData?.files ?? [])]);
  form.ondragover = (event) => event.preventDefault();
  form.ondrop = (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    return attach([...event.dataTransfer.files]);
  };
}

/** @param {File[]} files */
async function attach(files) {
  for (const file of files) {
    if (!IMAGE_TYPES.includes(file.type)) {
      throw new Refused(`${file.name} is not a PNG, JPEG, GIF or WebP image. Attach a file of the workspace with @.`);
    }
    const reader = new FileReader();
    await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
    images.value = [...images.value, { media_type: file.type, base64: String(reader.result).split(",")[1] ?? "" }];
  }
}

/** @param {Image[]} attached */
function showImages(attached) {
  const thumbnail = (/** @type {Image} */ image) => {
    const remove = () => (images.value = attached.filter((other) => other !== image));
    return el("div", "", picture(image), iconButton("cross", "Remove the image", remove));
  };
  fill(find("#attachments"), ...attached.map(thumbnail));
}
