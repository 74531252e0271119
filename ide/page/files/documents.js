// The open files: their tabs, and the unsaved text that the browser keeps for them.

/**
 * @import { Editor } from "../editor/editor.js"
 * @import { Opened } from "../protocol.js"
 * @import { EditorState, Text } from "../vendor/codemirror.js"
 */

import { attempt } from "../commands.js";
import { ask } from "../dialogs.js";
import { byId, make, refill } from "../dom.js";
import { notify } from "../notice.js";
import { keysAfter, load, store } from "../storage.js";

const KEEP_AFTER_MILLISECONDS = 300;

/**
 * @typedef {object} Doc
 * @property {string} path
 * @property {string | null} version Of the file on disk that the text comes from.
 * @property {boolean} isNamed Whether the user chose the path, which for an example is only a suggestion.
 * @property {Text} saved The text is unsaved while it differs from this.
 * @property {EditorState} state
 * @property {ReturnType<Editor["view"]["scrollSnapshot"]>} [scroll]
 * @typedef {{text: string, version: string | null, isNamed: boolean, isDirty: boolean}} Draft
 */

export class Documents {
  /** @type {Doc[]} */
  all = [];
  /** @type {Doc} */
  active;
  /**
   * Those whose draft is out of date. No other is written, so a second window cannot undo this one's.
   * @type {Set<Doc>}
   */
  #unkept = new Set();
  #timer = 0;
  #editor;
  #folder;
  #onSwitch;

  /**
   * @param {Editor} editor
   * @param {string} folder
   * @param {() => void} onSwitch
   */
  constructor(editor, folder, onSwitch) {
    this.#editor = editor;
    this.#folder = JSON.stringify(folder);
    this.#onSwitch = onSwitch;
    this.active = this.#create({ path: "", text: "", version: null }, false);
    addEventListener("beforeunload", (event) => this.#keep() || event.preventDefault());
    document.addEventListener("visibilitychange", () => this.#keep());
  }

  /** What was open last time, with every draft of this folder. */
  get remembered() {
    const { paths, active } = load(`tabs:${this.#folder}`, { paths: /** @type {string[]} */ ([]), active: "" });
    return { paths: [...new Set([...paths, ...keysAfter(this.#draftKey(""))])], active };
  }

  /** @param {string} path */
  #draftKey(path) {
    return `draft:${this.#folder}:${path}`;
  }

  /** @param {string} path */
  draft(path) {
    return load(this.#draftKey(path), /** @type {Draft | null} */ (null));
  }

  /** @param {string} path */
  find(path) {
    return this.all.find((doc) => doc.path === path);
  }

  /** @param {Doc} doc */
  isDirty(doc) {
    return !doc.state.doc.eq(doc.saved);
  }

  /**
   * @param {Opened} opened
   * @param {boolean} isNamed
   * @returns {Doc}
   */
  #create({ path, text, version }, isNamed) {
    const state = this.#editor.createState(path, text);
    return { path, version, isNamed, saved: state.doc, state };
  }

  /**
   * A draft under the same path takes the place of the file's text.
   * @param {Opened} opened
   * @param {boolean} isNamed
   */
  add(opened, isNamed) {
    const draft = this.draft(opened.path);
    const isOutgrown = !draft || (opened.version !== null && (!draft.isDirty || draft.text === opened.text));
    const doc = isOutgrown ? this.#create(opened, isNamed) : this.#create({ ...opened, ...draft }, draft.isNamed);
    if (!isOutgrown && draft.isDirty) doc.saved = doc.state.toText(opened.text);
    this.all.push(doc);
    this.changed(doc);
    return doc;
  }

  /** @param {Doc} doc */
  show(doc) {
    const { view } = this.#editor;
    if (doc !== this.active) {
      Object.assign(this.active, { state: view.state, scroll: view.scrollSnapshot() });
      this.active = doc;
      view.setState(doc.state);
      if (doc.scroll) view.dispatch({ effects: doc.scroll });
    }
    view.focus();
    this.#showTabs();
    this.#keep();
    this.#onSwitch();
  }

  /** @param {number} step */
  showNext(step) {
    this.show(this.all[(this.all.indexOf(this.active) + step + this.all.length) % this.all.length]);
  }

  /**
   * Applies a change, whether or not the document is the one in the editor.
   * @param {Doc} doc
   * @param {import("@codemirror/state").TransactionSpec} change
   */
  update(doc, change) {
    if (doc === this.active) this.#editor.view.dispatch(change);
    else doc.state = doc.state.update(change).state;
    this.changed(doc);
  }

  /**
   * @param {Doc} doc
   * @param {string} path
   */
  rename(doc, path) {
    store(this.#draftKey(doc.path), null);
    doc.path = path;
  }

  /** @param {Doc} doc */
  changed(doc) {
    if (doc === this.active) doc.state = this.#editor.view.state;
    this.#unkept.add(doc);
    this.#timer ||= window.setTimeout(() => this.#keep(), KEEP_AFTER_MILLISECONDS);
    this.#showTabs();
  }

  /** @param {Doc} doc */
  async close(doc) {
    const question = `\`${doc.path}\` has unsaved changes.`;
    if (this.isDirty(doc) && (await ask(question, ["Keep it open", "Discard them"])) !== "Discard them") return;
    const position = this.all.indexOf(doc);
    this.all.splice(position, 1);
    this.#unkept.delete(doc);
    store(this.#draftKey(doc.path), null);
    const next =
      this.all[position] ?? this.all.at(-1) ?? this.add({ path: "untitled.c", text: "", version: null }, false);
    this.show(doc === this.active ? next : this.active);
  }

  /** Gives whether all unsaved text is now safe. */
  #keep() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    for (const doc of this.#unkept) {
      const { path, version, isNamed, state } = doc;
      const isDirty = this.isDirty(doc);
      const draft = isDirty || version === null ? { text: state.doc.toString(), version, isNamed, isDirty } : null;
      if (store(this.#draftKey(path), draft) || !isDirty) this.#unkept.delete(doc);
      else notify(`The browser has no room for the unsaved text of \`${path}\`: save it.`);
    }
    if (this.all.length)
      store(`tabs:${this.#folder}`, { paths: this.all.map(({ path }) => path), active: this.active.path });
    return this.#unkept.size === 0;
  }

  #showTabs() {
    const tab = (/** @type {Doc} */ doc) => {
      const name = { title: doc.path, ariaPressed: String(doc === this.active), onclick: () => this.show(doc) };
      const close = {
        className: "close",
        ariaLabel: `Close ${doc.path}`,
        onclick: () => attempt(() => this.close(doc)),
      };
      const className = `document${this.isDirty(doc) ? " dirty" : ""}${doc.version === null ? " unwritten" : ""}`;
      return make("span", { className }, make("button", name, baseName(doc.path)), make("button", close));
    };
    refill(byId("documents"), ...this.all.map(tab));
    document.title = `${this.isDirty(this.active) ? "• " : ""}${baseName(this.active.path)} – gpuc`;
  }
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
