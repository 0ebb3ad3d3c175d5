// Building the page. Text only ever enters it as text nodes, never as markup.

/** @import { Child } from "./types.js" */

const SVG = "http://www.w3.org/2000/svg";

/** Characters that are invisible or reorder what is shown, and so could disguise a command. */
const ACTIVE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function printable(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(ACTIVE, (c) => (c < " " ? String.fromCharCode(0x2400 + c.charCodeAt(0)) : "\ufffd"));
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Partial<HTMLElementTagNameMap[T]>} properties A string is the class.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function el(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (typeof child === "string" ? printable(child) : child || [])));
}

/**
 * An element that `index.html` is known to hold.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @returns {NoInfer<T>}
 */
export function find(selector) {
  return /** @type {T} */ (document.querySelector(selector));
}

/** @param {string} name */
export function icon(name) {
  const [svg, use] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "use")];
  svg.setAttribute("class", `icon ${name}`);
  svg.ariaHidden = "true";
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/**
 * A button that ignores clicks while its action is under way.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} className
 */
export function button(label, action, className = "") {
  const node = el("button", { type: "button", className }, label);
  node.onclick = async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await action();
    } finally {
      node.ariaBusy = null;
    }
  };
  return node;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(name, label, action) {
  return Object.assign(button(icon(name), action, "quiet square"), { ariaLabel: label, title: label });
}

/**
 * @param {string} text
 * @param {"" | "good" | "bad" | "warn" | "accent"} tone
 */
export function badge(text, tone = "") {
  return el("span", `badge ${tone}`, text);
}

/**
 * Preformatted text that scrolls, by keyboard too.
 * @param {string} text
 */
export function output(text) {
  return el("pre", { className: "output", tabIndex: 0 }, text);
}

/**
 * One of the program's own messages, whose backticks mark code.
 * @param {string} text
 */
export function sentence(text) {
  return el("span", "", ...text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", "", part) : part)));
}

/**
 * @param {"info" | "warning" | "error"} level
 * @param {Child[]} content
 */
export function note(level, ...content) {
  return el("div", `note ${level}`, icon(level === "info" ? "info" : "warning"), el("div", "", ...content));
}

/**
 * A titled list, or nothing if it would be empty.
 * @param {string} heading
 * @param {Child[]} items
 */
export function section(heading, items) {
  if (items.length === 0) return null;
  return el("div", "part", el("h3", "", heading), el("ul", "", ...items.map((item) => el("li", "", item))));
}

/**
 * Whether this key press belongs to an input method. Safari ends the composition first, and tells by the code alone.
 * @param {KeyboardEvent} event
 */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** On a touch screen, focusing a text box raises a keyboard over the page, and Enter makes a new line. */
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

/**
 * Calls `act` once, when `node` is or comes on the screen.
 * @param {Element} node
 * @param {() => unknown} act
 */
export function whenInView(node, act) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    return act();
  });
  observer.observe(node);
}
