"""Metal oxides beside an analyser, in air that is never clean."""

import numpy as np

START = 1_770_000_000
HEADER = "time,CO [mg/m3],NO2 [ug/m3],s1,s2,s3,s4,temperature,humidity"
EXPONENTS = np.array([[-0.5, -0.1, -0.3, -0.4], [0.05, 0.6, 0.3, -0.2]])


def street(hours, first_hour=0, drift=1.0, scale=1.0):
    """A row an hour, in the order of HEADER."""
    rng = np.random.default_rng(first_hour)
    hour = first_hour + np.arange(hours)
    walks = [np.convolve(rng.normal(size=hours + 5), np.ones(6) / 6, "valid") for _ in range(4)]
    gases = scale * np.exp(np.column_stack(walks[:2])) * [2, 80]
    temperature, humidity = 15 + 5 * np.sin(hour / 3.82) + 3 * walks[2], 55 + 15 * walks[3]
    climate = np.outer(temperature, [-1, 1, -0.5, 0]) + np.outer(humidity, [-0.3, 0, 0.2, -0.2])
    levels = np.log(gases) @ EXPONENTS + 0.01 * climate + rng.normal(0, 0.01, (hours, 4))
    sensors = 1000 * np.exp(levels) * drift
    return np.column_stack([START + 3600 * hour, gases, sensors, temperature, humidity])


def saved(path, table, columns=slice(None)):
    header = ",".join(np.array(HEADER.split(","))[columns])
    np.savetxt(path, table[:, columns], "%.11g", ",", header=header, comments="")
    return path
