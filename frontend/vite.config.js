import { readdirSync } from "node:fs";
import { defineConfig } from "vite";

export default defineConfig({
  base: "/static/",
  build: {
    manifest: "manifest.json",
    modulePreload: { polyfill: false },
    rollupOptions: {
      input: readdirSync("src/entries").map((name) => `src/entries/${name}`),
      // A dozen small shared files would delay the editor's first image more than these few.
      output: {
        manualChunks: (file) =>
          /\/editor\/(api|wire)\.ts$/.test(file) ? "lib" : file.match(/\/src\/(canvas|lib)\/\w+\.ts$/)?.[1],
      },
      // htmx holds an eval, which the pages switch off.
      onwarn: (warning, warn) => warning.code === "EVAL" || warn(warning),
    },
  },
});
