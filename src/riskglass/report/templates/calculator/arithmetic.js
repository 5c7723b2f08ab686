// What NumPy does for the Python code.

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
const argmax = (numbers) => numbers.indexOf(Math.max(...numbers));
const positionsOf = (mask) => [...mask.keys()].filter((position) => mask[position]);
const logistic = (score) => 1 / (1 + Math.exp(-Math.max(score, -700)));

// Over the length of `first`.
function dot(first, second) {
  let total = 0;
  for (let place = 0; place < first.length; place++) total += first[place] * second[place];
  return total;
}

function softmax(scores) {
  const largest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - largest));
  const total = sum(odds);
  return odds.map((own) => own / total);
}

// Finite, also for a risk that has rounded to 0 or 1.
function logOdds(risk) {
  const inside = clamp(risk, 1e-300, 1 - 1e-16);
  return Math.log(inside) - Math.log1p(-inside);
}

// Among several classes only differences matter, so each is set against their mean.
function centred(scores) {
  if (scores.length === 1) return scores;
  const mean = sum(scores) / scores.length;
  return scores.map((score) => score - mean);
}

// How many of the sorted numbers are below `value` or, with the side "right", at or below it.
function searchSorted(sorted, value, side) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value || (side === "right" && sorted[middle] === value)) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Where `value` lies among sorted knots: a `share` of the way from the one `below` it to the one `above`.
function placeAmong(knots, value) {
  const passed = searchSorted(knots, value, "right");
  const [below, above] = [Math.max(passed - 1, 0), Math.min(passed, knots.length - 1)];
  return { below, above, share: below === above ? 0 : (value - knots[below]) / (knots[above] - knots[below]) };
}

// Straight between the knots, and level beyond them.
const interpolate = ({ below, above, share }, atKnots) => atKnots[below] + share * (atKnots[above] - atKnots[below]);

// The solution of `triangle` times x = `vector`, where row r of the triangle has r + 1 entries.
function solveLower(triangle, vector) {
  const solution = [];
  triangle.forEach((row, r) => solution.push((vector[r] - dot(solution, row)) / row[r]));
  return solution;
}

// The lower triangle whose product with its transpose is `matrix`.
function cholesky(matrix) {
  const triangle = [];
  matrix.forEach((row, r) => {
    const before = solveLower(triangle, row);
    triangle.push([...before, Math.sqrt(row[r] - dot(before, before))]);
  });
  return triangle;
}
