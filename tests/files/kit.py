"""The files of a BME688 kit whose heater profile has four steps."""

import json
from itertools import accumulate

STEP_SECONDS = [0.7, 0.3, 1.5, 0.5]


def resistance(sensor, step, cycle):
    return 10_000 * (1 + sensor) * (1 + 3 * step) + cycle


def kit_rows(cycles, sensors=(0, 1), slower=1, ohms=resistance, tag=lambda cycle: 0):
    times = accumulate(slower * seconds for _ in range(cycles) for seconds in STEP_SECONDS)
    return [
        {
            "sensor_index": sensor,
            "sensor_id": 500 + sensor,
            "timestamp_since_poweron": round(1000 * time) + 6 * sensor,
            "real_time_clock": 1_700_000_000 + int(time),
            "temperature": 25.0,
            "pressure": 990.0,
            "relative_humidity": 38.0,
            "resistance_gassensor": ohms(sensor, number % 4, number // 4),
            "heater_profile_step_index": number % 4,
            "scanning_enabled": True,
            "scanning_cycle_index": 1,
            "label_tag": tag(number // 4),
            "error_code": 0,
        }
        for number, time in enumerate(times)
        for sensor in sensors
    ]


def bmerawdata(rows, indent=None, profiles=("one", "one")):
    sensors = [{"sensorIndex": n, "heaterProfile": name} for n, name in enumerate(profiles)]
    body = {
        "dataColumns": [{"name": "", "key": key} for key in rows[0]],
        "dataBlock": [list(row.values()) for row in rows],
    }
    document = {"configHeader": {}, "configBody": {"sensorConfigurations": sensors}}
    return json.dumps(document | {"rawDataBody": body}, indent=indent)
