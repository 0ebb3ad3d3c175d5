// The HTML of the side bar's view: a frame around Signoff's own page, or why there is none.

const { randomBytes } = require("node:crypto");

/** Passes on what the page posts, and nobody else's messages. */
const RELAY = `
  const editor = acquireVsCodeApi();
  const frame = document.querySelector("iframe");
  addEventListener("message", ({ source, origin, data }) => {
    if (source === frame.contentWindow && origin === new URL(frame.src).origin) editor.postMessage(data);
  });
  addEventListener("focus", () => frame.focus());`;

/** @param {URL} address */
function framed(address) {
  const nonce = randomBytes(16).toString("hex");
  const policy = `default-src 'none'; frame-src ${address.origin}; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  return `<!doctype html>
    <meta http-equiv="Content-Security-Policy" content="${escaped(policy)}">
    <style nonce="${nonce}">
      iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0; color-scheme: light; }
      .vscode-dark iframe, .vscode-high-contrast:not(.vscode-high-contrast-light) iframe { color-scheme: dark; }
    </style>
    <iframe title="Signoff" src="${escaped(address.href)}" allow="clipboard-write"></iframe>
    <script nonce="${nonce}">${RELAY}</script>`;
}

/** @param {string} text */
function problem(text) {
  return `<!doctype html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'">
    <p role="alert">${escaped(text)}</p>
    <p><a href="command:signoff.restart">Try again</a></p>`;
}

/** @param {string} text */
function escaped(text) {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

module.exports = { framed, problem };
