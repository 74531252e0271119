// The architecture, the optimisation level and the other compile flags.

/** @import { Greeting } from "./protocol.js" */

import { byId, make, showChoices } from "./dom.js";
import { join, split } from "./shell.js";
import { load, store } from "./storage.js";

const USUAL = { architecture: "sm_75", level: "O3" };
const NEAR_ARCHITECTURES = ["sm_20", "sm_75", "sm_90"];
const LEVELS = ["O0", "O1", "O2", "O3"];

export class Options {
  #architecture = USUAL.architecture;
  #level = USUAL.level;
  #box = byId("flags", HTMLInputElement);
  #others = byId("other-architectures", HTMLSelectElement);
  #known;
  #key;
  #given;
  #onChange;

  /**
   * @param {Greeting} greeting
   * @param {() => void} onChange
   */
  constructor({ folder, flags, architectures }, onChange) {
    this.#known = architectures;
    this.#key = `flags:${folder}`;
    this.#onChange = onChange;
    const far = architectures.filter((name) => !NEAR_ARCHITECTURES.includes(name));
    this.#others.append(make("option", { value: "", hidden: true }, "other"), ...far.map((name) => new Option(name)));
    this.#others.onchange = () => this.#take(["-arch", this.#others.value, ...split(this.#box.value)]);
    this.#box.oninput = () => this.#changed();
    this.#box.onchange = () => this.#take(split(this.#box.value));
    // The command line's flags apply once, so that a reload does not undo later choices.
    const last = load(this.#key, { given: "", flags: /** @type {string[]} */ ([]) });
    this.#given = join(flags);
    this.#sort(last.given === this.#given ? last.flags : flags);
  }

  /** As `gpuc` takes them, without those that say what is usual. */
  get flags() {
    const architecture = this.#architecture === USUAL.architecture ? [] : ["-arch", this.#architecture];
    return [...architecture, ...(this.#level === USUAL.level ? [] : [`-${this.#level}`]), ...split(this.#box.value)];
  }

  get architecture() {
    return this.#architecture;
  }

  nextLevel() {
    this.#take([`-${LEVELS[(LEVELS.indexOf(this.#level) + 1) % LEVELS.length]}`, ...split(this.#box.value)]);
  }

  /** @param {string[]} words */
  #take(words) {
    const before = join(this.flags);
    this.#sort(words);
    if (join(this.flags) !== before) this.#changed();
  }

  #changed() {
    store(this.#key, { given: this.#given, flags: this.flags });
    this.#onChange();
  }

  /**
   * Moves to the buttons those words that have one, and leaves the rest in the box.
   * @param {string[]} words
   */
  #sort(words) {
    const rest = [];
    for (const word of words.flatMap((word) => /^(--?arch)=(.*)/.exec(word)?.slice(1) ?? word)) {
      if (/^--?arch$/.test(rest.at(-1) ?? "") && this.#known.includes(word)) {
        this.#architecture = word;
        rest.pop();
      } else if (/^-O[0-3]$/.test(word)) {
        this.#level = word.slice(1);
      } else {
        rest.push(word);
      }
    }
    this.#box.value = join(rest);
    this.#show();
  }

  #show() {
    const take = (/** @type {string[]} */ ...words) => this.#take([...words, ...split(this.#box.value)]);
    const near = NEAR_ARCHITECTURES.indexOf(this.#architecture);
    showChoices(byId("architectures"), NEAR_ARCHITECTURES, near, (at) => take("-arch", NEAR_ARCHITECTURES[at]));
    showChoices(byId("levels"), LEVELS, LEVELS.indexOf(this.#level), (at) => take(`-${LEVELS[at]}`));
    this.#others.value = near < 0 ? this.#architecture : "";
    this.#others.classList.toggle("chosen", near < 0);
  }
}
