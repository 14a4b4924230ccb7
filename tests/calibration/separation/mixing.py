import numpy as np
from scipy.optimize import linear_sum_assignment


def sparse_amounts(array, rows, seed=0):
    """Each row holds a random set of the array's gases."""
    rng, gases = np.random.default_rng(seed), len(array.gases)
    present = (rng.integers(1, 2**gases, (rows, 1)) >> np.arange(gases)) & 1
    return present * rng.uniform(0.3, 1, present.shape) * [gas.high for gas in array.gases]


def paired(found, truth):
    """The correlation of each true fingerprint with a source of its own, and which that is."""
    table = np.corrcoef(truth, found)[: len(truth), len(truth) :]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return table[rows, columns], columns
