// The figures at the foot of the page, with what the last edit did to each.

/** @import { Compiled, Kernel } from "../protocol.js" */

import { byId, make, refill } from "../dom.js";
import { counted } from "../notice.js";

/**
 * @typedef {object} Figure
 * @property {string} name
 * @property {string} unit
 * @property {string} about
 * @property {(kernel: Kernel) => number | null | undefined} of
 * @property {boolean} [isMoreBetter]
 */

/** @type {Figure[]} */
const FIGURES = [
  { name: "Registers", unit: "", about: "For each thread", of: ({ resources }) => resources?.registers },
  {
    name: "Spills",
    unit: " B",
    about: "Bytes of spill stores and loads",
    of: ({ resources }) => resources?.spills?.reduce((stores, loads) => stores + loads),
  },
  { name: "Stack", unit: " B", about: "Local memory for each thread", of: ({ resources }) => resources?.stackBytes },
  { name: "Shared", unit: " B", about: "Static shared memory for each block", of: ({ sharedBytes }) => sharedBytes },
  { name: "Code", unit: " B", about: "The size of the machine code", of: ({ resources }) => resources?.codeBytes },
  {
    name: "Occupancy",
    unit: "%",
    about: "Resident warps, with the block and the shared memory of the run form",
    of: ({ resources }) => resources?.occupancy,
    isMoreBetter: true,
  },
];

export class ResourceBar {
  /** @type {Kernel | null} */
  #shown = null;
  /** @type {Kernel | null} */
  #before = null;
  #path = "";

  startEdit() {
    this.#before = this.#shown;
  }

  /**
   * With errors there is no `compiled`, and the same file's last figures stay.
   * @param {Compiled | null} compiled
   * @param {{path: string, threads: number}} request
   * @param {string} chosen The architecture that a source's figures are for.
   */
  show(compiled, { path, threads }, chosen) {
    byId("resources").classList.toggle("stale", !compiled);
    if (path !== this.#path) [this.#path, this.#before] = [path, null];
    else if (!compiled) return;
    const kernel = (this.#shown = compiled?.kernel ?? null);
    const before = this.#before?.symbol === kernel?.symbol ? this.#before : null;
    const cells = FIGURES.map(({ name, unit, about, of, isMoreBetter = false }) => {
      const value = (kernel && of(kernel)) ?? null;
      const change = value === null ? 0 : value - ((before && of(before)) ?? value);
      const className = change > 0 === isMoreBetter ? "better" : "worse";
      const mark = change ? [make("small", { className }, `${change > 0 ? "+" : "−"}${Math.abs(change)}`)] : [];
      const shown = make("dd", { id: name.toLowerCase() + "-figure" }, value === null ? "–" : value + unit);
      return make("div", { title: about }, make("dt", {}, name), shown, ...mark);
    });
    const arch = kernel?.resources?.arch ?? chosen;
    const title = "The figures are those of the machine code for this architecture. For PTX the driver decides them.";
    const basis = make("div", { className: "quiet", title }, `${arch}, ${counted(threads, "thread")} in a block:`);
    refill(byId("resources"), basis, ...cells);
  }
}
