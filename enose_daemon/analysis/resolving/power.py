"""The volume of the responses over the volume of their noise."""

from math import factorial, gamma, pi

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, KDTree, QhullError
from scipy.special import digamma

from enose_daemon.analysis.resolving.space import SensorSpace
from enose_daemon.types.data import Floats

NEIGHBOURS_PER_DIMENSION = 10


def resolving_power(space: SensorSpace, dimensions: int) -> float:
    """With one pooled noise. 0 if the mixtures do not fill that many dimensions."""
    space = space.reduced(dimensions)
    noise = space.noise[np.isfinite(space.noise[:, 0])]
    if len(noise) <= noise.shape[1]:
        return 0.0
    ellipsoid = _noise_volume(noise)
    return _hull_volume(space.expected) / ellipsoid if ellipsoid > 1e-6 else 0.0


def uneven_resolving_power(space: SensorSpace, dimensions: int) -> float:
    """The hull is cut into simplices, each divided by the noise that was measured near it."""
    pooled, space = resolving_power(space, dimensions), space.reduced(dimensions)
    if not pooled:
        return 0.0
    points = np.unique(space.expected.round(9), axis=0)
    size = points.shape[1]
    if size == 1:
        simplices = np.c_[np.arange(len(points) - 1), np.arange(1, len(points))]
    else:
        simplices = Delaunay(points, qhull_options="QJ").simplices
    edges = points[simplices[:, 1:]] - points[simplices[:, :1]]
    volumes = np.abs(np.linalg.det(edges)) / factorial(size)

    measured = space.rows(np.isfinite(space.noise[:, 0]))
    count = min(NEIGHBOURS_PER_DIMENSION * (size + 1), len(measured.noise))
    nearest = KDTree(measured.expected).query(points, count)[1]
    local = np.log([max(_noise_volume(measured.noise[rows]), 1e-12) for rows in nearest])
    return float((volumes / np.exp(local[simplices].mean(axis=1))).sum())


def _hull_volume(points: Floats) -> float:
    if points.shape[1] == 1:
        return float(np.ptp(points))
    try:
        return float(ConvexHull(points).volume)
    except QhullError:  # the points are flat
        return 0.0


def _noise_volume(noise: Floats) -> float:
    """Of the one-sigma ellipsoid, less the amount by which few rows understate a determinant."""
    rows, size = noise.shape
    bias = (digamma((rows - np.arange(size)) / 2) + np.log(2 / rows)).sum()
    determinant = max(np.linalg.det(noise.T @ noise / rows), 0.0) / np.exp(bias)
    return float(pi ** (size / 2) / gamma(size / 2 + 1) * np.sqrt(determinant))
