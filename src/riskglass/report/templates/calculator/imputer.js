// What a patient's unknown values could be, as model/imputer.py draws them from the lists of calculator/imputing.py.

// Complete `rows` that stand for an incomplete one, with their `weights`.
// `ranks` has, for each unknown variable, which of its points each row drew.
function draw(imputer, row, unknown) {
  const { unmeasured, points, drawsInAGroup } = imputer;
  const wasNotMeasured = unmeasured.map((variable) => (unknown[variable] ? NaN : Number(Number.isNaN(row[variable]))));
  const values = [...row, ...wasNotMeasured];
  const blanks = positionsOf([...unknown, ...unmeasured.map((variable) => unknown[variable])]);
  const known = positionsOf(values.map((value) => !Number.isNaN(value))).map((column) => {
    return { column, place: placeAmong(imputer.sortedPoints[column], values[column]) };
  });
  const groups = imputer.groups.map((group) => drawInGroup(imputer, group, known, blanks));
  const shares = softmax(groups.map(({ logWeight }) => logWeight));
  const weights = shares.flatMap((share) => Array(drawsInAGroup).fill(share / drawsInAGroup));
  const ranks = new Map(blanks.map((column, blank) => [column, [].concat(...groups.map(({ ranks }) => ranks[blank]))]));
  const rows = weights.map((_, drawn) => {
    const filled = [...values];
    ranks.forEach((own, column) => (filled[column] = points[column][own[drawn]]));
    unmeasured.forEach((variable, indicator) => {
      if (filled[row.length + indicator] === 1) filled[variable] = NaN;
    });
    return filled.slice(0, row.length);
  });
  return { rows, weights, ranks };
}

// The patient's log weight of being in the group, and the points that each blank column draws there.
function drawInGroup({ factorDeviates, columnDeviates, largestScore }, group, known, blanks) {
  const { root, whitened, logWeight } = givenTheKnown(group, known);
  const ranks = blanks.map((column) => {
    const { loadings, noise, cuts } = group.columns[column];
    const onWhitened = solveLower(root, loadings);
    const mean = dot(onWhitened, whitened);
    return factorDeviates.map((shared, drawn) => {
      const score = mean + dot(onWhitened, shared) + Math.sqrt(noise) * columnDeviates[column][drawn];
      return searchSorted(cuts, clamp(score, -largestScore, largestScore), "left");
    });
  });
  return { logWeight, ranks };
}

// Given the known scores, the factors are normal. `root` is the Cholesky factor of their precision, and `whitened`
// is their mean in the coordinates in which they are independent.
function givenTheKnown({ logPrior, columns }, known) {
  const factors = [...columns[0].loadings.keys()];
  const precision = factors.map((r) => factors.map((c) => (r === c ? 1 : 0)));
  const evidence = factors.map(() => 0);
  let logWeight = logPrior;
  for (const { column, place } of known) {
    const { loadings, noise, scores, logShares } = columns[column];
    const score = interpolate(place, scores);
    for (const r of factors) {
      const scaled = loadings[r] / noise;
      evidence[r] += scaled * score;
      for (let c = 0; c <= r; c++) precision[r][c] += scaled * loadings[c];
    }
    logWeight += interpolate(place, logShares) + (score ** 2 - score ** 2 / noise - Math.log(noise)) / 2;
  }
  const root = cholesky(precision);
  const whitened = solveLower(root, evidence);
  logWeight += dot(whitened, whitened) / 2 - sum(root.map((row, r) => Math.log(row[r])));
  return { root, whitened, logWeight };
}
