import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

// The content security policy refuses these as well. Here they are caught before they run.
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default defineConfig([
  globalIgnores(["target"]),
  {
    files: ["*.js", "crates/**/*.js", "editors/**/*.js", "scripts/*.js", "tests/**/*.js"],
    extends: [js.configs.recommended],
  },
  {
    files: ["crates/server/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property, message: "Use `el`." }))],
    },
  },
  {
    files: ["editors/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: globals.node },
    rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" },
  },
  {
    files: ["*.js", "scripts/*.js", "**/tests/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
]);
