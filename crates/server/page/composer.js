// The message box. What it holds is kept until the server has accepted it.

/** @import { Card, Image } from "./types.js" */

import { picture } from "./call.js";
import { el, fill, find, hasKeyboard, iconButton, isComposing } from "./dom.js";
import { session } from "./session.js";
import { Refused, query, send } from "./socket.js";
import { Suggestions } from "./suggestions.js";
import { showQueued } from "./transcript.js";
import { keepDraft } from "./typed.js";
import { offerRedo, offerUndo } from "./undo.js";

/** What every provider that takes images accepts. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @type {{ name: string, description: string, run(rest: string): Promise<void> }[]} */
const COMMANDS = [
  { name: "undo", description: "Revert the last turn that changed files", run: () => offerUndo() },
  { name: "redo", description: "Take back the last undo", run: () => offerRedo() },
  {
    name: "check",
    description: "Run the plan's checks again",
    run: (rest) => send({ type: "user_message", text: `/check ${rest}`.trim(), images: [] }),
  },
  { name: "plan", description: "Switch to Plan, and send a task", run: plan },
  {
    name: "architect",
    description: "Plan a task in one cheap request",
    run: (task) => send({ type: "draft_plan", task }),
  },
  {
    name: "compact",
    description: "Summarise the conversation to free the context window",
    run: (focus) => send({ type: "compact", focus: focus || null }),
  },
];

/** Prompts that the session expands itself. */
const BUILT_IN_PROMPTS = ["review", "commit", "pr", "init"];

const form = /** @type {HTMLFormElement} */ (find("#composer"));
const box = /** @type {HTMLTextAreaElement} */ (find("#message"));
/** @type {Image[]} */
let images = [];
let isSending = false;
/** @type {Card | null | undefined} The card that waited when the text was begun. One that came later is not answered by it. */
let begunAt;

export function startComposer() {
  const suggestions = new Suggestions(box, COMMANDS);
  keepDraft(box, "message");
  box.addEventListener("beforeinput", () => box.value.trim() || (begunAt = session.waiting));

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

/** @param {string} task */
async function plan(task) {
  await send({ type: "set_mode", mode: "plan" });
  if (task) await send({ type: "user_message", text: task, images: [] });
}

/** @param {string} name */
async function requireCommand(name) {
  if (BUILT_IN_PROMPTS.includes(name) || (await query("commands")).commands.some((own) => own.name === name)) return;
  throw new Refused(`There is no command /${name}. To send this as a message, start with a space.`);
}

function stop() {
  return send({ type: "interrupt" });
}

async function submit() {
  const [text, sentImages] = [box.value, images];
  if (isSending || (!text.trim() && images.length === 0)) return;
  isSending = true;
  try {
    await deliver(text.trimEnd(), sentImages);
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
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  const command = COMMANDS.find((known) => known.name === name);
  const typed = session.waiting === begunAt ? session.waiting?.typed : undefined;
  if (images.length > 0 && (command || typed || text.startsWith("!"))) {
    throw new Refused("An image can go with a message, but not with a command or an answer.");
  }
  if (command) return command.run(rest);
  if (text.startsWith("!")) return send({ type: "run_shell", command: text.slice(1).trim() });
  if (name) await requireCommand(name);
  else if (typed) return typed.answer(text.trim());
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
