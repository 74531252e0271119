// The shapes of the server's answers. Only the type checker reads this file.

/**
 * @typedef {object} Greeting
 * @property {string} folder
 * @property {string | null} file
 * @property {string[]} flags
 * @property {{path: string, about: string, text: string}[]} examples
 * @property {string[]} architectures
 * @property {{name: string, extension: string}[]} outputs
 */

/**
 * A file that is not on disk has no version. `original` stands for its bytes, and goes back with each save and compile.
 * @typedef {{path: string, text: string, original: string, version: string | null}} Opened
 * @typedef {{saved: boolean, path: string, original?: string, version: string | null, lacking?: string}} Saved
 */

/**
 * What a run finds has a line and no columns.
 * @typedef {{file: string, line: number, column?: number, end_line?: number, end_column?: number}} Span
 */

/**
 * @typedef {object} Problem
 * @property {"error" | "warning" | "note"} severity
 * @property {string} message
 * @property {string} [code]
 * @property {Span | null} [span]
 * @property {{span: Span | null, message: string}[]} [labels]
 * @property {string | null} [help]
 * @property {{span: Span | null, replacement: string} | null} [fix]
 */

/**
 * `origins` has the source's line for each line of the text, or 0.
 * @typedef {{text: string, origins: number[]}} Listing
 * @typedef {{name: string, svg?: string, refusal?: string}} Graph
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string} text With its type, as the source has it.
 * @property {number} bytes
 * @property {"scalar" | "pointer" | "record" | "unknown"} kind
 * @property {string | null} element
 */

/**
 * @typedef {object} Resources
 * @property {string} arch
 * @property {number} registers
 * @property {[number, number] | null} spills The bytes stored and loaded.
 * @property {number | null} stackBytes
 * @property {number} codeBytes
 * @property {number} occupancy
 */

/**
 * @typedef {object} Kernel
 * @property {string} name
 * @property {string} symbol
 * @property {Parameter[] | null} parameters
 * @property {number | null} maxThreads
 * @property {number} sharedBytes
 * @property {Resources | null} resources
 */

/**
 * @typedef {object} Compiled
 * @property {Problem[]} problems
 * @property {Problem[]} sassProblems Why there is no SASS, though there is PTX.
 * @property {Listing | null} ptx
 * @property {Listing | null} sass
 * @property {Listing | null} ir
 * @property {Graph[] | null} graphs
 * @property {string[]} kernels
 * @property {Kernel | null} kernel
 * @property {number} seconds
 */

/**
 * @typedef {{grid: number[], block: number[], shared: number, arguments: string[]}} Launch
 * @typedef {"cpu" | "gpu" | "check" | "profile"} Mode
 * @typedef {{name: string, element: string, shape: number[], count: number, changed: boolean}} Buffer
 */

/**
 * `share` is the line's part of all the instructions executed.
 * @typedef {{span: Span | null, place: string, share: number, cells: string[]}} ProfileRow
 * @typedef {{columns: [string, string][], rows: ProfileRow[], totals: [string, string][]}} Profile
 */

/**
 * As `gpuc run --check --error-format json` has it.
 * @typedef {object} Finding
 * @property {"error" | "note"} severity
 * @property {string} code
 * @property {string} message
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [function]
 * @property {number} [address]
 * @property {number[]} block
 * @property {number[]} [thread]
 * @property {number} [count]
 * @property {Finding} [related]
 * @property {string} [help]
 */

/**
 * @typedef {object} Outcome
 * @property {string} device
 * @property {number} seconds
 * @property {number | null} warpInstructions
 * @property {boolean} isStopped
 * @property {string} printed
 * @property {string[]} warnings
 * @property {Finding[]} findings
 * @property {Profile | null} profile
 * @property {Buffer[]} buffers
 */

export {};
