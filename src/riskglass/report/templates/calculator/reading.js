// Typed text as numbers. Whatever Python might read in another way is refused, and only an empty field is a blank.

const PLAIN_NUMBER = /^[+-]?(\d+[.,]\d+|\d+\.?|[.,]\d+)(e[+-]?\d{1,3})?$/i;
const LIKE_THOUSANDS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}(e|$)/i;
const DATE = /^\d{4}-\d\d-\d\d$/;
const LARGEST = 1e100;

// Each is { value } or { problem }.
function readFields(variables, typed) {
  const hasComma = typed.some((text) => text.includes(","));
  return typed.map((raw, column) => {
    const [variable, text] = [variables[column], raw.trim().replace(/[−–]/g, "-")];
    if (!text) return { value: NaN };
    if (variable.levels.length) return { value: Number(text) };
    return variable.takesDate ? readDate(variable, text, hasComma) : readNumber(variable, text, hasComma);
  });
}

function readNumber({ codes, missingRanges }, text, hasComma) {
  if (!PLAIN_NUMBER.test(text)) {
    return { problem: "Type a number alone, such as 12 or 0.5, or leave this empty if it is not known." };
  }
  if (hasComma && LIKE_THOUSANDS.test(text)) {
    const [whole, fraction] = [text.replace(/[.,]/, ""), text.replace(/[.,](\d{3})/, ".$10")];
    return { problem: `This could be read in two ways. Type ${whole} or ${fraction}, whichever you mean.` };
  }
  const value = Number(text.replace(",", "."));
  if (Math.abs(value) >= LARGEST) return { problem: "This number is too large to be a measurement." };
  const isDeclaredMissing = missingRanges.some((range) => !isOutside(range, value));
  const [, meaning] = codes.find(([code]) => code === value) ?? [value, isDeclaredMissing ? null : value];
  if (meaning !== null) return { value: meaning };
  return { problem: `In this model's data, ${text} is a code and no measurement. Leave this empty if it is not known.` };
}

// A date is a number of years, as in data/parsing/dates.py.
function readDate(variable, text, hasComma) {
  const moment = DATE.test(text) ? new Date(text) : null;
  if (moment?.toJSON()?.startsWith(text)) return { value: 1970 + moment / 86_400_000 / 365.2425 };
  const year = readNumber(variable, text, hasComma);
  return year.value < 10_000 ? year : { problem: "Type a date as year-month-day, such as 2024-01-31." };
}
