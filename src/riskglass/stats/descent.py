"""Steepest descent on least-squares problems, given as their normal equations."""

import numpy as np

from riskglass.kernel import kernel


@kernel
def descend(
    grams: np.ndarray, moments: np.ndarray, tolerance: float, max_steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Minimise `w' gram w / 2 - moment' w` from zero for each problem, with the best length for every step.

    Shapes are (problems, unknowns, unknowns) and (problems, unknowns). A problem stops once its gradient's norm is
    `tolerance` times the first one or less. Returns the solutions, the steps taken, and that ratio at the end.
    """
    n_problems, size = moments.shape
    solutions, steps, ratios = np.zeros((n_problems, size)), np.zeros(n_problems, np.int64), np.zeros(n_problems)
    downhill, turn = np.empty(size), np.empty(size)
    for problem in range(n_problems):
        first = 0.0
        for i in range(size):
            downhill[i] = moments[problem, i]
            first += downhill[i] ** 2
        squared = first
        while squared > tolerance**2 * first and steps[problem] < max_steps:
            for i in range(size):
                turn[i] = 0.0
            for j in range(size):  # by rows of the symmetric matrix, which lets the inner loop be vectorised
                along = downhill[j]
                for i in range(size):
                    turn[i] += grams[problem, j, i] * along
            curvature = 0.0
            for i in range(size):
                curvature += downhill[i] * turn[i]
            if not curvature > 0:
                break
            length, squared = squared / curvature, 0.0
            for i in range(size):
                solutions[problem, i] += length * downhill[i]
                downhill[i] -= length * turn[i]
                squared += downhill[i] ** 2
            steps[problem] += 1
        ratios[problem] = np.sqrt(squared / first) if first > 0 else 0.0
    return solutions, steps, ratios
