// Words as a shell reads and writes them.

/**
 * Quotes group words. A backslash is itself, as in a Windows path.
 * @param {string} line
 */
export function split(line) {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/**
 * A line that both a POSIX shell and `split` read back.
 * @param {string[]} words
 */
export function join(words) {
  const quoted = (/** @type {string} */ word) => `'${word.replaceAll("'", `'"'"'`)}'`;
  return words.map((word) => (/^[\w+,./:=@-]+$/.test(word) ? word : quoted(word))).join(" ");
}
