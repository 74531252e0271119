// Splits lines into coloured tokens. The language changes at a marker, as it does for the compiler.

/** @import { StringStream } from "../vendor/codemirror.js" */

import * as words from "./words.js";

/**
 * @typedef {"c" | "pascal" | "ptx" | "sass" | "ir"} Language
 * @typedef {object} State
 * @property {Language} language
 * @property {string} closer What ends the comment that is open, if one is.
 * @property {number} skipped How deep the line is in `#if 0`.
 * @property {boolean} hasOpcode Whether the assembly statement is past its opcode.
 * @typedef {(stream: StringStream, state: State) => string | null} Reader
 */

export const TOKENS = [
  "keyword",
  "type",
  "known",
  "number",
  "string",
  "comment",
  "directive",
  "marker",
  "opcode",
  "label",
];

const NUMBER = /^(\d|\.\d)(\w|\.(?!\.)|(?<=[eE])[+-](?=\d))*/;
const NAME = /^[A-Za-z_]\w*/;

/**
 * @param {string[][]} lists Keywords, types and built-ins.
 * @param {(word: string) => string} fold
 */
function kinds(lists, fold) {
  return new Map(lists.flatMap((list, kind) => list.map((word) => [fold(word), TOKENS[kind]])));
}

const C_WORDS = kinds([words.C_KEYWORDS, words.C_TYPES, words.C_BUILT_INS], (word) => word);
const PASCAL_WORDS = kinds([words.PASCAL_KEYWORDS, words.PASCAL_TYPES, words.PASCAL_BUILT_INS], (word) =>
  word.toLowerCase(),
);

/** @type {Reader} */
function comment(stream, state) {
  const end = stream.string.indexOf(state.closer, stream.pos);
  stream.pos = end < 0 ? stream.string.length : end + state.closer.length;
  if (end >= 0) state.closer = "";
  return "comment";
}

/** @type {Reader} */
function c(stream) {
  if (stream.match(/^("(\\.|[^"\\])*"?|'(\\.|[^'\\])*')/)) return "string";
  if (stream.match(NUMBER)) return "number";
  if (!stream.match(NAME)) return null;
  return C_WORDS.get(stream.current()) ?? (words.C_TYPE_PATTERN.test(stream.current()) ? "type" : null);
}

/** @type {Reader} */
function pascal(stream, state) {
  if (stream.match(/^\{\$[^}]*\}/)) return "directive";
  if (stream.match(/^(\{|\(\*)/)) {
    state.closer = stream.current() === "{" ? "}" : "*)";
    return comment(stream, state);
  }
  if (stream.match(/^('[^']*'?|#\$?[\da-f]+)/i)) return "string";
  if (stream.match(NUMBER) || stream.match(/^(\$[\da-f]+|\.\.)/i)) return stream.current() === ".." ? null : "number";
  return stream.match(NAME) ? (PASCAL_WORDS.get(stream.current().toLowerCase()) ?? null) : null;
}

/**
 * PTX, SASS and the IR have one shape: labels, then an opcode, then operands. Registers are left plain, so a
 * listing needs fewer elements.
 * @param {RegExp} register
 * @param {RegExp} label
 * @returns {Reader}
 */
function assembly(register, label) {
  return (stream, state) => {
    if (stream.match(/^[;{}]/)) state.hasOpcode = false;
    else if (stream.match(/^"[^"]*"?/)) return "string";
    else if (stream.match(label)) return "label";
    else if (stream.match(/^@!?[\w%$]+/)) return "known";
    else if (stream.match(register)) return null;
    else if (stream.match(NUMBER)) return "number";
    else if (stream.match(/^(\.|!(?=[A-Z][a-z]))?[A-Za-z_$][\w$]*/)) return assemblyWord(stream, state);
    return null;
  };
}

/** @type {Reader} */
function assemblyWord(stream, state) {
  const [word, isFirst] = [stream.current(), !state.hasOpcode];
  if (state.language === "ir" && /^([if]\d+|pred)$/.test(word)) return "type";
  state.hasOpcode = true;
  if (/^[.!]/.test(word)) return /^\.([bsuf]\d+|pred|v[24])$/.test(word) ? "type" : "directive";
  if (isFirst) stream.match(/^(\.[\w:]+)+/);
  return isFirst ? "opcode" : null;
}

const sassInstruction = assembly(/^(U?R\d+|U?RZ|U?P\d|U?PT|SR_[\w.]+)\b/, /^(\.L_\w+:?|[\w.$]+:)/);

/**
 * From sm_75 on, a note in braces and the control fields in brackets follow an instruction's semicolon.
 * @type {Reader}
 */
function sass(stream, state) {
  const isAfterInstruction = stream.string.lastIndexOf(";", stream.pos) >= 0;
  return isAfterInstruction && stream.match(/^(\[[^\]]*\]|\{[^}]*\})/) ? "type" : sassInstruction(stream, state);
}

/** @type {Record<Language, Reader>} */
const READERS = {
  c,
  pascal,
  ptx: assembly(/^%[\w$]+(\.[xyz]\b)?/, /^([\w$]+:(?!:)|\$\w+)/),
  sass,
  ir: assembly(/^v\d+\b/, /^b\d+\b/),
};

/**
 * A line that starts with `#`.
 * @type {Reader}
 */
function directive(stream, state) {
  const marker = /^\s*#(c|pascal|ptx)\s*(\/\/.*)?$/i.exec(stream.string);
  if (marker) state.language = /** @type {Language} */ (marker[1].toLowerCase());
  if (/^\s*#\s*if\s+0\s*$/.test(stream.string)) state.skipped = 1;
  stream.match(/^#\s*\w*/);
  return marker ? "marker" : "directive";
}

/** @type {Reader} */
function skippedLine(stream, state) {
  const word = /^\s*#\s*(\w+)/.exec(stream.string)?.[1] ?? "";
  if (word.startsWith("if")) state.skipped += 1;
  else if (word === "endif" || (word.startsWith("el") && state.skipped === 1)) state.skipped -= 1;
  stream.skipToEnd();
  return state.skipped ? "comment" : "directive";
}

/** @type {Reader} */
export function readToken(stream, state) {
  if (stream.sol()) state.hasOpcode = false;
  if (stream.sol() && state.skipped) return skippedLine(stream, state);
  if (state.closer) return comment(stream, state);
  if (stream.eatSpace()) return null;
  if (stream.match(/^\/\/.*/)) return "comment";
  if (state.language !== "pascal" && stream.match("/*")) {
    state.closer = "*/";
    return comment(stream, state);
  }
  const isDirective = stream.match(/^#\s*[a-z]/i, false) && !stream.string.slice(0, stream.pos).trim();
  const token = isDirective ? directive(stream, state) : READERS[state.language](stream, state);
  if (stream.pos === stream.start) stream.next();
  return token;
}
