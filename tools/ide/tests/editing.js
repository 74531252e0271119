// Typing, and what the panes beside the source do.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { eventually } from "./harness.js";

const LOOP = `__global__ void sum(const int *in, int n, int *out)
{
    int total = __popc(n);
    for (int i = 0; i < n; i++)
        total += in[i];
    out[0] = total;
}
`;

/** @type {import("./page.test.js").Case[]} */
export const CASES = [
  {
    name: "a mixed kernel is typed, mended, read as PTX and SASS, run and saved",
    files: { "mine.c": "" },
    async use(ide) {
      const { page } = ide;
      await page.keyboard.type("__global__ void k(unsigned *p)\n{\nunsigned seed = p[threadIdx.x];\n#PASCAL\n");
      await page.keyboard.type("var Square := Seed * Sead;\n#PTX\nbfind.u32 seed, Square;\n#C\n");
      await page.keyboard.type("p[threadIdx.x] = 100 * Square + seed;");
      await ide.shows("#problems .error > .placed", /^5:26Sead/);
      await ide.shows("#editor .cm-lintRange-error", ["Sead"]);
      await ide.shows("#editor .token-marker", ["#PASCAL", "#PTX", "#C"]);
      await ide.shows("#editor :is(.token-keyword, .token-opcode)", ["__global__", "var", "bfind.u32"]);

      await page.locator("#problems .error > .placed").click();
      await ide.press("ArrowRight", "ArrowRight", "Delete", "e");
      await ide.shows("#problems .error", []);
      await ide.shows("#ptx .token-opcode", /^mul.lo.s32\nbfind.u32$/m);
      await ide.shows("#sass .token-opcode", /^IMAD\nFLO.U32$/m);

      await page.locator("#block").fill("4");
      await page.getByLabel("p contents").selectOption("list");
      await page.getByLabel("p values").fill("1, 2, 3, 12");
      await ide.click("Run");
      await ide.shows("#result td", ["100", "402", "903", "14407"]);

      await ide.press("ControlOrMeta+s");
      await ide.shows("#notice", ["Saved mine.c"]);
      const saved = readFileSync(join(ide.folder, "mine.c"), "utf8");
      assert.equal(saved, (await ide.texts("#editor .cm-line")).join("\n"));
      assert.match(saved, /\n {4}var Square := Seed \* Seed;\n[^]*\n\}$/);
    },
  },
  {
    name: "lines and instructions light each other, and an edit's changes are marked",
    files: { "sum.c": LOOP },
    async use(ide) {
      const { page } = ide;
      await ide.click("sm_20");
      await ide.shows("#sass .token-opcode", /^ST.E$/m);
      await ide.line(3).hover();
      await ide.shows("#ptx .lit", /^\s*popc[^\n]*$/);
      await ide.shows("#sass .lit", /POPC/);
      await page.locator("#sass .cm-line", { hasText: "ST.E" }).hover();
      await ide.shows("#editor .lit", ["    out[0] = total;"]);

      await ide.line(3).click();
      await ide.press("End", "ArrowLeft");
      await page.keyboard.insertText(" ^ 99");
      await ide.shows("#ptx .added", /^\s*xor.b32 .*, 99;$/);
      await ide.shows("#sass .added", /^\s*LOP.XOR .*, 0x63;$/);
      await ide.shows("#resources .worse", /\+8/);

      await ide.press("Alt+4");
      await ide.shows("#ir .lit", /xor/);
      await ide.click("Graph");
      await eventually(() => page.locator("#graph .edge.back").count(), 1);
      await page.locator("#graph text", { hasText: "total += in[i]" }).hover();
      await ide.shows("#editor .lit", ["        total += in[i];"]);
      await page.locator("#graph-details button", { hasText: "IR" }).click();
      await ide.shows("#graph text", /load.global/);
    },
  },
  {
    name: "the architecture, the level and the flags apply, and the back end's refusals leave the rest working",
    files: { "sum.c": LOOP },
    async use(ide) {
      const { page } = ide;
      await ide.click("sm_90");
      await ide.shows("#ptx .cm-line", /^.target sm_90$/m);
      await ide.shows("#registers-figure", /^\d+$/);
      await ide.shows("#sass .cm-line", /^.arch sm_90$/m);
      await ide.setSource("__global__ void k(int *p) { *p = 6; *p += 7 * N; }");
      await page.getByLabel("More compile flags").fill("-w '-DN=2 +");
      await ide.shows("#problems", /-w '-DN=2 \+ is not a compile flag/);
      await page.getByLabel("More compile flags").fill("-w '-DN=(2 +'\\ 3\\)");
      await ide.shows("#ptx .token-number", /^41$/m);
      await ide.click("O0");
      await ide.shows("#ptx .token-opcode", /^add/m);

      await ide.setSource(
        '__global__ void k(int *p)\n{\n    __shared__ long s[1];\n    asm("stacksave.u64 %0;" : "=l"(s[*p]));\n}',
      );
      await ide.shows("#sass .note", /no machine code[^]*4:\d+.*stacksave/);
      await ide.shows("#ptx .token-opcode", /stacksave/);
      await ide.shows("#problems .error", []);
      await ide.shows("#registers-figure, #shared-figure", ["–", "8 B"]);
    },
  },
  {
    name: "a marker in a comment or a skipped block does not switch, and a suggested fix applies",
    files: { "k.c": "/*\n#PASCAL\n*/\n#if 0\n#PTX\n#endif\nint begin;\n#pascal\n{ int } procedure P; begin end;\n" },
    async use(ide) {
      await ide.shows("#editor .token-marker", ["#pascal"]);
      await ide.shows("#editor :is(.token-keyword, .token-type)", ["int", "procedure", "begin", "end"]);
      await ide.setSource("int f(int length) { /* 😀 */ return lenght; }");
      await ide.shows("#editor .cm-lintRange-error", ["lenght"]);
      await ide.click("Fix");
      await ide.shows("#editor .cm-line", ["int f(int length) { /* 😀 */ return length; }"]);
    },
  },
];
