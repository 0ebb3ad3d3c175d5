// The message box. What it holds is kept until the server has accepted it.

/** @import { Image } from "./types.js" */

import { picture } from "./call.js";
import { el, fill, find, hasKeyboard, iconButton, isComposing } from "./dom.js";
import { offerUndo } from "./receipt.js";
import { session } from "./session.js";
import { Refused, send } from "./socket.js";
import { Suggestions } from "./suggestions.js";
import { showQueued } from "./transcript.js";

/** What every provider that takes images accepts. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @type {{ name: string, description: string, run(rest: string): Promise<void> }[]} */
const COMMANDS = [
  { name: "undo", description: "Revert what the last turn that changed files changed", run: offerUndo },
  { name: "plan", description: "Have the architect plan a task", run: (task) => send({ type: "draft_plan", task }) },
  {
    name: "compact",
    description: "Summarise the conversation to free the context window",
    run: (focus) => send({ type: "compact", focus: focus || null }),
  },
];

const form = /** @type {HTMLFormElement} */ (find("#composer"));
const box = /** @type {HTMLTextAreaElement} */ (find("#message"));
/** @type {Image[]} */
let images = [];
let isSending = false;

export function startComposer() {
  const suggestions = new Suggestions(box, COMMANDS);
  box.value = sessionStorage.getItem(draftKey()) ?? "";
  addEventListener("pagehide", () => sessionStorage.setItem(draftKey(), box.value));
  sessionStorage.removeItem(draftKey());

  box.onkeydown = (event) => {
    if (isComposing(event)) return;
    if (suggestions.onKey(event)) return event.preventDefault();
    if (event.key === "Escape" && session.turn === "running" && !session.waiting) return stop();
    if (event.key === "Enter" && !event.shiftKey && hasKeyboard()) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    suggestions.close();
    return submit();
  };
  find("#stop").onclick = stop;
  acceptImages();
  if (hasKeyboard()) box.focus();
}

function draftKey() {
  return `draft ${new URLSearchParams(location.search).get("session")}`;
}

function stop() {
  return send({ type: "interrupt" });
}

async function submit() {
  const [text, sentImages] = [box.value, images];
  if (isSending || (!text.trim() && images.length === 0)) return;
  isSending = true;
  try {
    await deliver(text.trim(), sentImages);
    if (box.value.startsWith(text)) box.value = box.value.slice(text.length);
    setImages(images.filter((image) => !sentImages.includes(image)));
  } finally {
    isSending = false;
  }
}

/**
 * @param {string} text
 * @param {Image[]} images
 */
async function deliver(text, images) {
  const [, name, rest = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  const command = COMMANDS.find((known) => known.name === name);
  const typed = session.waiting?.typed;
  if (images.length > 0 && (command || typed || text.startsWith("!"))) {
    throw new Refused("An image can go with a message, but not with a command or an answer.");
  }
  if (command) return command.run(rest);
  if (text.startsWith("!")) return send({ type: "run_shell", command: text.slice(1).trim() });
  if (typed) return typed.answer(text);
  const queued = session.turn === "running" ? showQueued(text, images) : null;
  await send({ type: "user_message", text, images }).catch((error) => {
    queued?.remove();
    throw error;
  });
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
    setImages([...images, { media_type: file.type, base64: String(reader.result).split(",")[1] ?? "" }]);
  }
}

/** @param {Image[]} attached */
function setImages(attached) {
  images = attached;
  const thumbnail = (/** @type {Image} */ image) => {
    const remove = () => setImages(images.filter((other) => other !== image));
    return el("div", "", picture(image), iconButton("cross", "Remove the image", remove));
  };
  fill(find("#attachments"), ...images.map(thumbnail));
}
