// Steps the text of a number up or down, in the spelling that it has.

const NUMBER = String.raw`\d+(?:[.,]\d+)*`;
const FRACTION = new RegExp(String.raw`^(\d+)(\s*(?:/|in)\s*)(${NUMBER})$`);
const RANGE = /^(\d+)(\s*(?:-|–|~|\.\.=)\s*)(\d+)$/;
const PLAIN = new RegExp(String.raw`^(${NUMBER})(\s*[%‰]?)$`);

/** The keys whose values end at 100%. */
const CHANCES = ["chance", "base", "step", "featured", "chance_min", "chance_max"];

/**
 * Adds steps of the last decimal, or of about a hundredth of a long whole number.
 * @param {string} digits
 * @param {number} steps
 * @param {number} min
 * @param {number} max
 */
function stepped(digits, steps, min = 0, max = Number.POSITIVE_INFINITY) {
  const isGrouped = /^[1-9]\d{0,2}(,\d{3})+$/.test(digits);
  const [whole = "", decimals = "", ...rest] = isGrouped ? [digits.replaceAll(",", "")] : digits.split(/[.,]/);
  if (rest.length > 0 || whole.length + decimals.length > 15) return digits;
  const size = decimals ? 10 ** -decimals.length : stepOf(whole);
  const value = Math.min(max, Math.max(min, Number(`${whole}.${decimals}`) + steps * size));
  if (isGrouped) return value.toLocaleString("en-US");
  return value.toFixed(decimals.length).replace(".", digits.includes(",") ? "," : ".");
}

/** @param {string} whole */
function stepOf(whole) {
  return /^10+$/.test(whole) ? 10 ** Math.max(0, whole.length - 3) : 10 ** Math.max(0, whole.length - 2);
}

/**
 * @param {string} key
 * @param {string} text
 * @param {number} steps More than 0 makes the value larger.
 * @returns {string | null} `null` for a formula, dice or a name.
 */
export function nudge(key, text, steps) {
  const isChance = CHANCES.includes(key);
  const [, top, slash, bottom] = FRACTION.exec(text) ?? [];
  if (top && bottom) return `${top}${slash}${stepped(bottom, -steps, isChance ? Number(top) : 1)}`;

  const [, low, dash, high] = RANGE.exec(text) ?? [];
  if (low && high) {
    const shift = Math.max(-Number(low), steps * stepOf(low));
    return `${Number(low) + shift}${dash}${Number(high) + shift}`;
  }

  const [, digits, sign = ""] = PLAIN.exec(text) ?? [];
  if (!digits) return null;
  // A sheet may have percentages without a sign, so only a bare `0.25` is known to end at 1.
  const certain = { "%": 100, "‰": 1000 }[sign.trim()] ?? (/^(0[.,]|1[.,]0+$)/.test(digits) ? 1 : undefined);
  return stepped(digits, steps, 0, isChance ? certain : undefined) + sign;
}
