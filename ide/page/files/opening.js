// The ways in which a document comes to be open.

/**
 * @import { Greeting, Opened } from "../protocol.js"
 * @import { Documents } from "./documents.js"
 */

import { pick } from "../dialogs.js";
import { messageOf, notify } from "../notice.js";
import { call } from "../server.js";
import { load, store } from "../storage.js";

/**
 * @param {Documents} documents
 * @param {string} path
 */
export async function openFile(documents, path) {
  /** @type {Opened} */
  const opened = documents.find(path) ? { path, text: "", version: null } : await call("open", { path });
  documents.show(documents.find(opened.path) ?? documents.add(opened, true));
}

/** @param {Documents} documents */
export async function chooseFile(documents) {
  /** @type {string[]} */
  const paths = await call("files");
  const items = paths.map((label) => ({ label, detail: documents.find(label) ? "open" : "" }));
  const path = await pick("Find a file, or name a new one", items, (label) => ({ label, detail: "open or create" }));
  if (path) await openFile(documents, path);
}

/**
 * It gets a name that no file and no tab has.
 * @param {Documents} documents
 * @param {Greeting["examples"][0]} example
 */
async function openExample(documents, example) {
  /** @type {string[]} */
  const taken = await call("files");
  let path = example.path;
  for (let number = 2; taken.includes(path) || documents.find(path); number++) {
    path = example.path.replace(/\.\w+$/, `-${number}$&`);
  }
  documents.show(documents.add({ path, text: example.text.replace(example.path, path), version: null }, false));
}

/**
 * @param {Documents} documents
 * @param {Greeting} greeting
 */
export async function chooseExample(documents, { examples }) {
  const path = await pick(
    "Start from an example",
    examples.map(({ path, about }) => ({ label: path, detail: about })),
  );
  const example = examples.find((example) => example.path === path);
  if (example) await openExample(documents, example);
}

/**
 * Opens what was open last time. The command line's file comes to the front once, and not at each reload.
 * @param {Documents} documents
 * @param {Greeting} greeting
 */
export async function restore(documents, { file, examples }) {
  const { paths, active } = documents.remembered;
  for (const path of paths) {
    const missing = { path, text: "", version: null };
    /** @type {Opened} */
    const opened = await call("open", { path }).catch((error) => (notify(messageOf(error)), missing));
    if (opened.version !== null && opened.path === path) documents.add(opened, true);
    else if (documents.draft(path)) documents.add(missing, true);
  }
  const last = documents.find(active) ?? documents.all.at(-1);
  const isNewStart = load("started", "") !== load("token", "");
  store("started", load("token", ""));
  if (last) documents.show(last);
  try {
    if (file && (isNewStart || !last)) await openFile(documents, file);
  } finally {
    if (!documents.all.length) await openExample(documents, examples[0]);
  }
}
