// What the browser keeps across a reload. It may be full, or turned off.

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @returns {T}
 */
export function load(key, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`gpuc:${key}`) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/**
 * Gives whether it worked. A value of null removes the key.
 * @param {string} key
 * @param {unknown} value
 */
export function store(key, value) {
  try {
    if (value === null) localStorage.removeItem(`gpuc:${key}`);
    else localStorage.setItem(`gpuc:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * The rest of each key that starts with `prefix`.
 * @param {string} prefix
 */
export function keysAfter(prefix) {
  const start = `gpuc:${prefix}`;
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(start))
      .map((key) => key.slice(start.length));
  } catch {
    return [];
  }
}
