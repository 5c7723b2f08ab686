// From scores to values, and to the scale of their intervals. Each link is as in model/links.py.

const same = (numbers) => numbers;

// `scoresOfMean` is given the means of any function of the draws' scores.
const LINKS = {
  logit: {
    values: (scores) => scores.map(logistic),
    scoresOfMean: (mean) => [Math.log(mean((s) => s.map(logistic))[0]) - Math.log(mean(([s]) => [logistic(-s)])[0])],
    onIntervalScale: same,
    limit: logistic,
    fromLimit: logOdds,
  },
  softmax: {
    values: softmax,
    scoresOfMean: (mean) => centred(mean(softmax).map((risk) => Math.log(Math.max(risk, 1e-300)))),
    onIntervalScale: (scores) => softmax(scores).map(logOdds),
    limit: logistic,
    fromLimit: logOdds,
  },
  identity: { values: same, scoresOfMean: (mean) => mean(same), onIntervalScale: same, limit: same, fromLimit: same },
};

const linkOf = (model) => LINKS[model.link.name];
