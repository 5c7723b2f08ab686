// Numbers and reasons, written as report/numbers.py and report/reasons.py write them.

const MOST_NAMED_GAPS = 4;
const largestFirst = (terms) => [...terms].sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
const withTwoDigitPower = (text) => text.replace(/e([+-])(\d)$/, "e$10$2");

// Python's format "g".
function general(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const isPlain = !rounded || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 10 ** digits);
  return isPlain ? String(rounded) : withTwoDigitPower(rounded.toExponential());
}

function numberText(value) {
  const size = Math.abs(value);
  const sign = value < 0 ? "−" : "";
  if (size && !(size >= 1e-4 && size < 1e9)) return sign + withTwoDigitPower(size.toExponential(2)).replace("-", "−");
  const digits = size.toFixed(size ? Math.max(0, 2 - Math.floor(Math.log10(size))) : 0);
  return sign + digits.replace(/^\d+/, (whole) => Number(whole).toLocaleString("en-US"));
}

function riskText(risk) {
  if (risk >= 0.001 && risk <= 0.999) return `${(100 * risk).toFixed(1)}%`;
  return risk < 0.5 ? "under 0.1%" : "over 99.9%";
}

const written = (model, value) => (model.task === "continuous" ? numberText(value) : riskText(value));
const intervalName = (model) => `95% ${model.task === "continuous" ? "prediction " : ""}interval`;

function shortened(text, limit) {
  const [letters, tail] = [[...text], Math.floor((limit - 1) / 3)];
  return letters.length <= limit ? text : `${letters.slice(0, limit - 1 - tail).join("")}…${letters.slice(-tail).join("")}`;
}

const brief = (text) => text.replace(/\d+\.\d{6,}(?![\de])/g, (long) => general(+long, +long < 1e5 ? 6 : 10));

function shownValues(model, row, columns) {
  const shown = (column) => model.variables[column].levels[row[column]] ?? general(row[column], 10);
  return columns.map((column) => (Number.isNaN(row[column]) ? model.notRecorded : shown(column))).join(", ");
}

const isOutside = ({ range }, value) => Boolean(range) && (value < range[0] || value > range[1]);

function warningsOf(model, row) {
  const doubts = model.variables.map((variable, column) => {
    if (Number.isNaN(row[column])) return variable.ifMissing;
    return isOutside(variable, row[column]) ? variable.ifOutside : "";
  });
  return `${model.simulated} ${doubts.filter(Boolean).join(" ")}`.trim();
}

// With the many gaps of a long form as one count, or they would hide a value that is out of range. Else empty.
function warningsInBrief(model, row) {
  const gaps = model.variables.filter(({ ifMissing }, column) => ifMissing && Number.isNaN(row[column])).length;
  if (gaps <= MOST_NAMED_GAPS) return "";
  const outside = model.variables.filter((own, column) => isOutside(own, row[column])).map(({ ifOutside }) => ifOutside);
  const doubts = [...outside, `${gaps} values are missing, though every training patient had them`];
  return `${model.simulated} ${doubts.join(" ")}`.trim();
}

function gapsText({ row, terms }) {
  const gaps = row.filter(Number.isNaN).length;
  const leads = terms.some(({ size }) => size) && Number.isNaN(row[leadingColumns(row, terms)[0]]);
  if (!(leads || 2 * gaps > row.length)) return "";
  const [verb, them] = gaps === 1 ? ["is", "it"] : ["are", "them"];
  const share = [gaps, row.length].map((number) => number.toLocaleString("en-US")).join(" of the ");
  return `${share} values ${verb} not recorded, and a gap can itself move the prediction. Give ${them} if you can.`;
}

function reasonsSentence(model, { row, view, prediction: { value, limits }, terms }) {
  const claim = `The ${model.task === "continuous" ? "predicted" : "risk of"} ${view.label} is ${written(model, value)}`;
  const interval = limits ? ` (${intervalName(model)} ${limits.map((end) => written(model, end)).join(" to ")})` : "";
  const least = model.worthNaming * Math.max(...terms.map(({ size }) => Math.abs(size)));
  const signs = sum(terms.map(({ size }) => size)) >= 0 ? [1, -1] : [-1, 1];
  const sides = signs.flatMap((sign, place) => {
    const strongest = largestFirst(terms.filter(({ size }) => sign * size > least));
    const names = strongest.slice(0, model.noRule ? 1 : model.mostReasons - place).map((term) => named(model, row, term));
    const list = [names.slice(0, -1).join(", "), ...names.slice(-1)].filter(Boolean).join(" and ");
    return list ? [`${sign > 0 ? "raised" : "lowered"} most by ${list}`] : [];
  });
  const unmoved = model.noRule ? "and no rule moves it" : "and no value moves it from the average patient's";
  return `${claim}${interval}, ${sides.join(", and ") || unmoved}.`;
}

function named(model, row, term) {
  if (model.noRule) return `“${term.title}”`;
  const [title, value] = [shortened(term.title, 80), brief(shownValues(model, row, term.variables))];
  return title.endsWith(")") || value.startsWith("(") ? `${title} = ${value}` : `${title} (${value})`;
}
