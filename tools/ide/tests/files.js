// Opening, saving, downloading, and what survives a reload.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { GPUC, eventually } from "./harness.js";

const KERNEL = "__global__ void k(int *p) { *p = 1; }";

/** @type {import("./page.test.js").Case[]} */
export const CASES = [
  {
    name: "unsaved text survives a reload, and a save notices a change on disk",
    files: { "k.c": `${KERNEL}\r\n` },
    async use(ide) {
      const path = join(ide.folder, "k.c");
      await ide.page.keyboard.type("// mine\n");
      writeFileSync(path, `// theirs\r\n${KERNEL}\r\n`);
      await ide.page.reload();
      await ide.shows("#editor .cm-line", ["// mine", KERNEL, ""]);
      await ide.shows(".document.dirty", ["k.c"]);

      await ide.press("ControlOrMeta+s");
      await ide.shows("dialog p", ["k.c has changed on disk."]);
      await ide.press("Enter");
      await ide.shows("dialog", []);
      assert.match(readFileSync(path, "utf8"), /theirs/);
      await ide.press("ControlOrMeta+s");
      await ide.click("Save my text");
      await ide.shows(".document.dirty", []);
      assert.equal(readFileSync(path, "utf8"), `// mine\r\n${KERNEL}\r\n`);

      writeFileSync(path, "// later\n");
      await ide.page.evaluate(() => dispatchEvent(new Event("focus")));
      await ide.shows("#editor .cm-line", ["// later", ""]);
    },
  },
  {
    name: "every example runs from its form, and one is saved under a name and downloaded as a cubin",
    files: {},
    async use(ide) {
      const { page } = ide;
      await ide.click("Examples");
      const names = await page
        .locator("dialog li")
        .evaluateAll((rows) => rows.map((row) => row.firstChild?.textContent));
      await ide.press("Escape");
      assert.ok(names.length > 5);
      for (const name of names.slice(1)) {
        await ide.pick("Examples", name ?? "");
        await ide.shows("#command", new RegExp(`^gpuc run ${name} `));
        await ide.press("ControlOrMeta+Enter");
        await ide.shows("#run-state", /on the emulator/);
      }
      await page.locator("#documents button", { hasText: "mixed.c" }).click();
      await ide.press("ControlOrMeta+s");
      await page.locator("dialog input").fill("cube.c");
      await ide.press("Enter");
      await ide.shows("#notice", ["Saved cube.c"]);
      const [download] = await Promise.all([page.waitForEvent("download"), ide.pick("Download", "cubin")]);
      assert.equal(download.suggestedFilename(), "cube.cubin");
      const cubin = execFileSync(GPUC, ["cube.c", "-arch", "sm_75", "--emit", "cubin", "-o", "-"], { cwd: ide.folder });
      assert.deepEqual(readFileSync(await download.path()), cubin);
    },
  },
  {
    name: "an error leads into its header, the theme is kept, and a page without the token gets nothing",
    files: { "k.c": `#include "h.h"\n${KERNEL}`, "h.h": "\nint a = missing;\n" },
    async use(ide) {
      const { page } = ide;
      await page.locator("#problems .placed", { hasText: "h.h:2:9" }).click();
      await ide.shows('#documents [aria-pressed="true"]', ["h.h"]);
      await ide.shows("#editor .cm-lintRange-error", ["missing"]);
      await ide.pick("Open", "../k.c");
      await ide.shows("dialog p", /outside the folder/);
      await ide.press("Escape");

      const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(await paper(), "rgb(255, 255, 255)");
      await ide.click("Theme");
      await page.reload();
      await eventually(paper, "rgb(24, 27, 33)");
      await ide.shows("#documents button:first-child", ["k.c", "h.h"]);

      await page.evaluate(() => localStorage.clear());
      await page.reload();
      await ide.shows("body", /^this page has no valid token/);
    },
  },
];
