// Joins the parts: a change leads to a compile, whose answer fills the panes, the problems and the run panel.

/**
 * @import { Compiled, Greeting, Mode, Problem, Profile, Span } from "./protocol.js"
 * @import { Source } from "./run/runner.js"
 */

import { attempt } from "./commands.js";
import { byId } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { listProblems } from "./editor/problems.js";
import { Documents } from "./files/documents.js";
import { openFile } from "./files/opening.js";
import { refresh } from "./files/saving.js";
import { Linker } from "./linker.js";
import { duration, messageOf, notify } from "./notice.js";
import { Options } from "./options.js";
import { Outputs } from "./outputs/outputs.js";
import { ResourceBar } from "./outputs/resources.js";
import { RunPanel } from "./run/panel.js";
import { heatOf } from "./run/profile.js";
import { call } from "./server.js";

/** Keystrokes that are closer than this are one edit, whose changes are marked together. */
const PAUSE_MILLISECONDS = 1200;

export class Workbench {
  #resources = new ResourceBar();
  #linker = new Linker(this);
  /** @type {Problem[]} */
  #problems = [];
  /** @type {Problem[]} */
  #findings = [];
  /** @type {Promise<void> | null} */
  #compiling = null;
  #isCompileDue = false;
  #isRunDue = false;
  #lastKeystroke = -Infinity;

  /** @param {Greeting} greeting */
  constructor(greeting) {
    const goTo = this.#goTo;
    this.editor = new Editor({ ...this.#linker.fromSource, onEdit: () => this.#edited() });
    this.outputs = new Outputs({ ...this.#linker.fromOutputs, goTo, onView: () => this.#compile() });
    this.documents = new Documents(this.editor, greeting.folder, () => this.#switched());
    this.options = new Options(greeting, () => {
      this.#startEdit();
      this.#changed();
    });
    this.panel = new RunPanel(greeting.folder, {
      onChange: () => this.#changed(),
      onMarks: (findings, profile) => this.#mark(findings, profile),
      goTo,
    });
    byId("form").onkeydown = ({ key, target }) => {
      if (key === "Enter" && target instanceof HTMLInputElement) this.run(null);
    };
    addEventListener("focus", () => this.documents.all.length && this.#reread());
  }

  /** What the server needs to compile. */
  get request() {
    const { path, original, state } = this.documents.active;
    return { path, original, text: state.doc.toString(), flags: this.options.flags, ...this.panel.wishes(path) };
  }

  get #isTyping() {
    return performance.now() - this.#lastKeystroke < PAUSE_MILLISECONDS;
  }

  #startEdit() {
    this.outputs.startEdit();
    this.#resources.startEdit();
    this.#lastKeystroke = -Infinity;
  }

  #edited() {
    if (!this.#isTyping) this.#startEdit();
    this.#lastKeystroke = performance.now();
    this.#findings = [];
    this.documents.changed(this.documents.active);
    this.#changed();
  }

  #switched() {
    this.#linker.fromSource.onCursor(this.editor.cursorLine);
    this.#reread();
  }

  /** The file, or a header that it includes, may have changed on disk. */
  #reread() {
    refresh(this.documents);
    this.#compile();
  }

  #changed() {
    this.#isRunDue = true;
    this.panel.outdate();
    this.#compile();
  }

  /** One compile is under way at a time, and whatever changes meanwhile waits for the next. */
  #compile() {
    this.#isCompileDue = true;
    this.#compiling ??= this.#compileWhileDue().finally(() => (this.#compiling = null));
  }

  async #compileWhileDue() {
    while (this.#isCompileDue) {
      this.#isCompileDue = false;
      const [request, doc] = [this.request, this.documents.active];
      const text = doc.state.doc;
      /** @type {Compiled | string} */
      const answer = await call("compile", { ...request, graphs: this.outputs.graphDetail }).catch(messageOf);
      if (doc !== this.documents.active) continue;
      this.outputs.show(typeof answer === "string" ? null : answer, request.path);
      this.#linker.restore(this.#isTyping);
      // Places in a text that has changed since would be wrong.
      if (text === doc.state.doc) this.#show(answer, request);
      // The form's initial values may have changed the block, and with it the occupancy.
      const { threads, shared } = this.panel.form.block;
      this.#isCompileDue ||= threads !== request.threads || shared !== request.shared;
    }
    if (this.#isRunDue) this.panel.repeatIfLive();
    this.#isRunDue = false;
  }

  /**
   * @param {Compiled | string} answer
   * @param {Source & {threads: number}} request
   */
  #show(answer, request) {
    const isRefused = typeof answer === "string";
    this.#problems = isRefused ? [{ severity: "error", message: answer }] : answer.problems;
    const compiled = isRefused || this.#problems.some(({ severity }) => severity === "error") ? null : answer;
    this.panel.show(compiled, request);
    this.#resources.show(compiled, request, this.options.architecture);
    this.#showProblems();
    byId("timing").textContent = isRefused ? "" : `compiled in ${duration(answer.seconds)}`;
  }

  /**
   * @param {Problem[]} findings
   * @param {Profile | null} profile
   */
  #mark(findings, profile) {
    this.#findings = findings;
    this.#showProblems();
    this.editor.showHeat(heatOf(profile, this.documents.active.path));
  }

  #showProblems() {
    const [problems, { path }] = [[...this.#problems, ...this.#findings], this.documents.active];
    this.editor.underline(problems, path);
    listProblems(problems, { path, goTo: this.#goTo, replace: this.#replace });
  }

  /** A fix must not apply to text that was typed after its compile. */
  #replace = (/** @type {Span} */ span, /** @type {string} */ text) => {
    if (!this.#compiling || !this.#isTyping) this.editor.replace(span, text);
  };

  #goTo = (/** @type {Span} */ span) =>
    attempt(async () => {
      if (span.file !== this.documents.active.path) {
        const { path, exists } = await call("name", { path: span.file });
        if (!exists && !this.documents.find(path)) return notify(`\`${span.file}\` is not a file of this folder`);
        await openFile(this.documents, path);
      }
      this.editor.goTo(span);
    });

  /** @param {Mode | null} instrument Check or profile. */
  async run(instrument) {
    await this.#compiling;
    await this.panel.run(instrument);
  }

  async copyCommand() {
    await this.#compiling;
    await navigator.clipboard.writeText(this.panel.command);
    const doc = this.documents.active;
    const isUnsaved = doc.version === null || this.documents.isDirty(doc);
    notify(isUnsaved ? `Copied. It reads \`${doc.path}\`, so save first.` : "Copied the command");
  }
}
