// The generated code: which panes are in view, what they show, and which of their lines are lit.

/** @import { Compiled, Span } from "../protocol.js" */

import { byId, make, showChoices } from "../dom.js";
import { placed } from "../editor/problems.js";
import { load, store } from "../storage.js";
import { GraphPane } from "./graph.js";
import { ListingPane } from "./listing.js";

/**
 * Lines are the source's, and 0 is none.
 * @typedef {object} Links
 * @property {(line: number) => void} onPoint
 * @property {(line: number) => void} onPick
 */

export const VIEWS = [
  { label: "PTX + SASS", panes: ["ptx", "sass"] },
  { label: "PTX", panes: ["ptx"] },
  { label: "SASS", panes: ["sass"] },
  { label: "IR", panes: ["ir"] },
  { label: "Graph", panes: ["graph"] },
];
const ADDRESS = /^ {4}(\/\*[\da-f]+\*\/ +)?/gm;
const NOT_YET = "The code appears once the errors are mended.";
const LISTINGS = /** @type {const} */ (["ptx", "sass", "ir"]);

export class Outputs {
  #view = Math.min(load("view", 0), VIEWS.length - 1);
  /**
   * The last compile that gave code, and the one that changes are measured from.
   * @type {Compiled | null}
   */
  #shown = null;
  /** @type {Compiled | null} */
  #before = null;
  #isStale = false;
  #path = "";
  #listings;
  #graph;
  #listeners;

  /** @param {Links & {goTo: (span: Span) => void, onView: () => void}} listeners */
  constructor(listeners) {
    this.#listeners = listeners;
    this.#listings = LISTINGS.map((name) => new ListingPane(name, listeners));
    this.#graph = new GraphPane(listeners, listeners.onView);
    this.#arrange();
  }

  /** What the graphs' blocks show, if graphs are in view. */
  get graphDetail() {
    return this.#graph.element.hidden ? null : this.#graph.detail;
  }

  get #visible() {
    return [...this.#listings, this.#graph].filter(({ element }) => !element.hidden);
  }

  /** @param {number} view */
  choose(view) {
    this.#view = view;
    store("view", view);
    this.#arrange();
    this.#fill();
    this.#listeners.onView();
  }

  #arrange() {
    showChoices(
      byId("views"),
      VIEWS.map(({ label }) => label),
      this.#view,
      (view) => this.choose(view),
    );
    this.#showPanes();
  }

  #showPanes() {
    const all = VIEWS[this.#view].panes;
    // Machine code has no PTX to stand beside it.
    const panes = all.length > 1 && this.#shown && !this.#shown.ptx ? ["sass"] : all;
    for (const { element } of [...this.#listings, this.#graph]) element.hidden = !panes.includes(element.id);
    byId("graph-tools").hidden = this.#graph.element.hidden;
  }

  /** Changes are marked against what is shown now. */
  startEdit() {
    this.#before = this.#shown;
  }

  /**
   * With errors, the file's last code stays in view, dimmed.
   * @param {Compiled | null} compiled
   * @param {string} path
   */
  show(compiled, path) {
    const isOtherFile = path !== this.#path;
    if (isOtherFile) {
      [this.#shown, this.#before, this.#path] = [null, null, path];
      this.#listings.forEach((pane) => pane.explain([]));
    }
    this.#isStale = !(compiled?.ptx ?? compiled?.sass);
    if (!this.#isStale) this.#shown = compiled;
    if (this.#isStale && !isOtherFile) this.#showState("");
    else this.#fill();
  }

  #fill() {
    this.#showPanes();
    // Half a pane has no room for addresses.
    const fitted = (/** @type {string} */ text) => (this.#visible.length > 1 ? text.replace(ADDRESS, "  ") : text);
    const summaries = LISTINGS.flatMap((name, position) => {
      const [pane, listing] = [this.#listings[position], this.#shown?.[name]];
      if (pane.element.hidden) return [];
      if (!listing) return (pane.explain(this.#whyNone(name)), []);
      const before = this.#before?.[name] ?? listing;
      const { added, removed } = pane.show({ ...listing, text: fitted(listing.text) }, fitted(before.text));
      return added.size || removed ? `${name.toUpperCase()} +${added.size} −${removed}` : [];
    });
    // Graphs are drawn only while they are in view, so at first there may be none.
    if (this.graphDetail) this.#graph.show(this.#shown?.graphs ?? [], this.#whyNoGraph);
    this.#showState(summaries.join(" · "));
  }

  /** @param {string} summary */
  #showState(summary) {
    byId("panes").classList.toggle("stale", this.#isStale && this.#shown !== null);
    byId("outputs-state").textContent = this.#isStale && this.#shown ? "From before the errors" : summary;
  }

  /** @param {string} name */
  #whyNone(name) {
    if (!this.#shown) return [NOT_YET];
    if (name !== "sass") return [`Machine code has no ${name.toUpperCase()}.`];
    const reasons = [...this.#shown.sassProblems, ...this.#shown.problems].filter((it) => it.severity === "error");
    const actions = { path: this.#path, goTo: this.#listeners.goTo };
    return [make("p", {}, "There is no machine code for this:"), ...reasons.map((it) => placed(it, actions))];
  }

  get #whyNoGraph() {
    if (this.#isStale) return NOT_YET;
    return this.#shown?.graphs ? "The source has no function." : "";
  }

  /**
   * The lines of code that is out of date are no longer the source's.
   * @param {number} line
   */
  light(line) {
    this.#visible.forEach((pane) => pane.light(this.#isStale ? 0 : line));
  }

  /** @param {number} line */
  reveal(line) {
    if (!this.#isStale) this.#visible.forEach((pane) => pane.reveal(line));
  }
}
