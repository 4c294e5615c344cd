import { defineConfig } from "vite";

// The build is committed, so its names do not change with its content.
export default defineConfig({
  build: {
    outDir: "../static",
    emptyOutDir: true,
    license: { fileName: "licences.md" },
    modulePreload: false,
    rolldownOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
  },
});
