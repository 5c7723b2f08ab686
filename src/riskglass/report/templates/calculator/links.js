// From scores to values, and to the scale of their intervals. Each link is as in model/links.py.

const same = (numbers) => numbers;

const LINKS = {
  logit: {
    values: (scores) => scores.map(logistic),
    scores: (values) => values.map(logOdds),
    onIntervalScale: same,
    limit: logistic,
    fromLimit: logOdds,
  },
  softmax: {
    values: softmax,
    scores: (values) => centred(values.map((risk) => Math.log(Math.max(risk, 1e-300)))),
    onIntervalScale: (scores) => softmax(scores).map(logOdds),
    limit: logistic,
    fromLimit: logOdds,
  },
  identity: { values: same, scores: same, onIntervalScale: same, limit: same, fromLimit: same },
};

const linkOf = (model) => LINKS[model.link.name];
