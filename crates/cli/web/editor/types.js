// What the server sends and takes. Only the type checker reads this file.

/** @import { Overview, OverviewSource } from "../overview/overview.js" */

/** @typedef {(string | number)[]} KeyPath */
/** @typedef {string | number | boolean} FactValue */

/**
 * @typedef {{op: "set", path: KeyPath, key: string, text: string}
 *   | {op: "remove_key", path: KeyPath, key: string}
 *   | {op: "insert_rule", list: KeyPath, index: number, keys: Record<string, string>}
 *   | {op: "remove_rule", path: KeyPath}
 *   | {op: "move_rule", path: KeyPath, to: number}} Edit
 */

/** @typedef {{edit: Edit} | {text: string} | "take_back" | "undo" | "redo" | "discard" | "keep_draft" | "merge"} Change */

/**
 * A control's text that the draft does not have.
 * @typedef {object} Typed
 * @property {string} text
 * @property {Change} change
 * @property {string} gesture One drag, or one run of typing. Its changes are undone together.
 * @property {boolean} isSent
 * @property {string | null} refusal
 */

/** @typedef {{key: string, text: string, is_editable: boolean}} Key */
/** @typedef {{key: string, path: KeyPath, is_editable: boolean, rules: Entry[]}} RuleList */

/**
 * A rule, a pity counter or a goal.
 * @typedef {object} Entry
 * @property {KeyPath} path
 * @property {string} place
 * @property {number | null} line
 * @property {string | null} name
 * @property {Key[]} keys
 * @property {RuleList[]} lists
 */

/**
 * @typedef {object} Outline
 * @property {{list: RuleList}[]} tables
 * @property {RuleList | null} global
 * @property {Entry[]} pity
 * @property {Entry[]} goals
 */

/**
 * @typedef {object} Problem
 * @property {string} file
 * @property {number} line
 * @property {number} column
 * @property {string} position
 * @property {string | null} place
 * @property {"error" | "warning" | "note"} severity
 * @property {string} message
 * @property {string | null} help
 */

/**
 * @typedef {object} FactControl
 * @property {string} name
 * @property {FactValue} default
 * @property {FactValue[]} choices
 * @property {{min: number, max: number, step: number} | null} range
 */

/**
 * The last version of a table that had no errors.
 * @typedef {object} Table
 * @property {string | null} name
 * @property {string} title
 * @property {string} unit
 * @property {string} units
 * @property {string} each
 * @property {FactControl[]} facts
 * @property {string[]} items
 * @property {string | null} rarest The item that a question starts with.
 * @property {string[]} rarities
 * @property {string[]} rarity_order
 * @property {{name: string, file: string | null}[]} counters
 */

/** @typedef {{is_added: boolean, line: number, text: string}} ChangedLine */

/**
 * @typedef {object} FileView
 * @property {string} file
 * @property {string} version
 * @property {number} revision
 * @property {string | null} text
 * @property {Outline | null} outline
 * @property {string | null} read_only
 * @property {Problem[]} problems
 * @property {Table[]} tables
 * @property {boolean} is_new
 * @property {boolean} is_unsaved
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 * @property {{is_deleted: boolean, can_merge: boolean, lines: ChangedLine[]} | null} conflict
 * @property {string | null} [refusal] Why a typed change was not made.
 */

/**
 * @typedef {object} Status
 * @property {number} revision
 * @property {string} folder
 * @property {string} folder_from_root
 * @property {string | null} first_file
 * @property {string[]} unsaved
 * @property {string[]} notices
 */

/** @typedef {{item: string, name: string | null, rarity: string | null}} ItemChoice */
/** @typedef {{file: string, name: string | null, facts: Record<string, FactValue>}} Subject */

/** @typedef {{columns: {name: string, is_figure: boolean}[], rows: string[][]}} Grid */
/**
 * @typedef {{kind: "grid", content: Grid}
 *   | {kind: "title" | "heading" | "text" | "aside" | "good" | "bad" | "warning" | "plot", content: string}} Block
 */

/** @typedef {{share: string | null, bar: number, chance: string, one_in: string, next_kill: boolean}} RuleFigures */

/**
 * @typedef {object} ItemFigures
 * @property {string} item
 * @property {string} name
 * @property {string | null} rarity
 * @property {boolean} is_part Whether it is one of several rarities of the item above it.
 * @property {string} chance
 * @property {string | null} saved_chance
 * @property {string} one_in
 * @property {string | null} stack
 * @property {string} mean
 * @property {string | null} saved_mean
 * @property {string | null} when
 * @property {boolean} next_kill
 */

/** @typedef {{goal: string, status: "met" | "missed" | "undecided"}} Goal */
/** @typedef {{item: string, amount: string, rarity: string | null, notes: string[]}} Stack */

/**
 * @typedef {object} Answer
 * @property {string} name
 * @property {string} key
 * @property {string} file
 * @property {number | null} line
 * @property {string | null} written
 * @property {string} result
 * @property {string} [value]
 * @property {Record<string, object>} [edits]
 */

/** @typedef {{revision: number, goal: string, now: string, is_met: boolean, answers: Answer[], left_out: number}} Solutions */

/**
 * @typedef {object} Review
 * @property {number} revision
 * @property {{file: string, is_new: boolean, has_conflict: boolean, lines: ChangedLine[]}[]} files
 * @property {Problem[]} errors
 */

/**
 * The answer to each request.
 * @typedef {object} Answers
 * @property {Status} status
 * @property {string[]} files
 * @property {Overview} overview
 * @property {OverviewSource[]} sources
 * @property {FileView} file
 * @property {{file: string, name: string | null}} reference
 * @property {{items: ItemChoice[], tables: string[]}} names
 * @property {FileView | null} change
 * @property {null} apply
 * @property {string} create
 * @property {Record<string, RuleFigures>} shares
 * @property {{items: ItemFigures[], details: Block[]}} odds
 * @property {Goal[]} goals
 * @property {Block[]} plots
 * @property {Block[]} sweep
 * @property {Block[]} need
 * @property {Stack[][]} roll
 * @property {Solutions} solve
 * @property {Review} review
 * @property {{breaks_goals: boolean, goals: Block[], odds: Block[]}} impact
 * @property {null} save
 */

export {};
