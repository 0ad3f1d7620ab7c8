import { readdirSync } from "node:fs";
import { defineConfig } from "vite";

export default defineConfig({
  base: "/static/",
  build: {
    manifest: "manifest.json",
    modulePreload: { polyfill: false },
    rollupOptions: {
      input: readdirSync("src/entries").map((name) => `src/entries/${name}`),
      // htmx holds an eval, which the pages switch off.
      onwarn: (warning, warn) => warning.code === "EVAL" || warn(warning),
    },
  },
});
