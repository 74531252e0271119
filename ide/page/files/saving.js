// Keeping documents and their files in step, without losing a change on either side.

/**
 * @import { Opened, Saved } from "../protocol.js"
 * @import { Doc, Documents } from "./documents.js"
 */

import { ask, askText } from "../dialogs.js";
import { renamed } from "../editor/editor.js";
import { notify } from "../notice.js";
import { call } from "../server.js";

/** Each step waits for the one before, whose version it needs. */
let queue = Promise.resolve();

/** @param {() => Promise<void>} step */
function inTurn(step) {
  const done = queue.then(step);
  queue = done.catch(() => {});
  return done;
}

/** @param {Documents} documents */
export function save(documents) {
  const doc = documents.active;
  return doc.isNamed ? inTurn(() => write(documents, doc, doc.path, doc.version)) : saveAs(documents);
}

/** @param {Documents} documents */
export async function saveAs(documents) {
  const doc = documents.active;
  const typed = await askText("Save as", doc.path, "Save");
  if (!typed) return;
  const { path } = await call("name", { path: typed });
  if ((documents.find(path) ?? doc) !== doc) throw new Error(`\`${path}\` is open in another tab: close that first`);
  await inTurn(() => write(documents, doc, path, path === doc.path ? doc.version : null));
}

/**
 * @param {Documents} documents
 * @param {Doc} doc
 * @param {string} path
 * @param {string | null} version What is expected on disk.
 */
async function write(documents, doc, path, version) {
  const text = doc.state.doc;
  /** @type {Saved} */
  const answer = await call("save", { path, text: text.toString(), version });
  if (!answer.saved) return settleConflict(documents, doc, answer, version !== null);
  const isRenamed = answer.path !== doc.path;
  documents.rename(doc, answer.path);
  Object.assign(doc, { version: answer.version, saved: text, isNamed: true });
  documents.update(doc, isRenamed ? { effects: renamed(doc.path) } : {});
  if (isRenamed) documents.show(doc);
  notify(`Saved \`${doc.path}\``);
}

/**
 * @param {Documents} documents
 * @param {Doc} doc
 * @param {Saved} found
 * @param {boolean} wasThere
 * @returns {Promise<void>}
 */
async function settleConflict(documents, doc, { path, version }, wasThere) {
  const [mine, theirs] = ["Save my text", "Load the file"];
  const isChanged = wasThere && version !== null;
  const fact = isChanged ? "has changed on disk" : wasThere ? "has been removed from the disk" : "exists already";
  const answer = await ask(`\`${path}\` ${fact}.`, ["Cancel", ...(isChanged ? [theirs] : []), mine]);
  if (answer === mine) await write(documents, doc, path, version);
  if (answer === theirs) take(documents, doc, await call("open", { path }));
}

/**
 * Replaces the text with the file's, as an edit that can be undone.
 * @param {Documents} documents
 * @param {Doc} doc
 * @param {Opened} opened
 */
function take(documents, doc, { text, version }) {
  const { state } = doc;
  Object.assign(doc, { version, saved: state.toText(text) });
  const anchor = Math.min(state.selection.main.head, doc.saved.length);
  documents.update(doc, { changes: { from: 0, to: state.doc.length, insert: doc.saved }, selection: { anchor } });
  notify(`Loaded \`${doc.path}\` from the disk`);
}

/**
 * Follows another program's change to the file, unless there is unsaved text.
 * @param {Documents} documents
 */
export function refresh(documents) {
  const doc = documents.active;
  return inTurn(async () => {
    /** @type {Opened | null} */
    const opened = doc.version === null ? null : await call("open", { path: doc.path }).catch(() => null);
    if (!opened?.version || opened.version === doc.version) return;
    if (documents.isDirty(doc)) notify(`\`${doc.path}\` has changed on disk`);
    else take(documents, doc, opened);
  });
}
