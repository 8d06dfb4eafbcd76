"""Prints a simulated log for the guides: simulate.py imu|healthy|fault|wear [SEED]"""

import math
import random
import sys


def imu() -> None:
    """A wearable at 50 Hz. Each activity has its lean in degrees, and its swing in g and in strides a second."""
    print("acc_x,acc_y,acc_z,activity")
    activities = [("standing", 0, 0, 0), ("walking", 5, 0.5, 1.8), ("lying", 90, 0, 0), ("running", 15, 1, 2.8)]
    for activity, lean, swing, hertz in 4 * activities:
        upright, flat = math.cos(math.radians(lean)), math.sin(math.radians(lean))
        for tick in range(3200):
            stride = swing * math.sin(2 * math.pi * hertz * tick / 50)
            axes = (upright + stride, 0.6 * flat + 0.5 * stride, 0.8 * flat + 0.7 * stride)
            print(*(f"{random.gauss(axis, 0.03):.4f}" for axis in axes), activity, sep=",")


def pump(*regimes: tuple[float, float, float]) -> None:
    print("pressure,flow,vibration")
    for regime in regimes:
        for _ in range(1500):
            print(*(f"{random.gauss(mean, spread):.4f}" for mean, spread in zip(regime, (0.05, 0.5, 0.1))), sep=",")


def wear() -> None:
    """A warm bearing is worn while the pump idles, but a cool one while it runs, since its oil is leaking."""
    print("speed,temperature,state")
    for speed in 3 * [0, 1500]:
        for _ in range(1000):
            warmth = random.gauss(0, 1)
            state = "worn" if (warmth > 0) == (speed == 0) else "good"
            print(f"{random.gauss(speed, 5):.1f},{40 + speed / 50 + warmth:.2f},{state}")


if __name__ == "__main__":
    random.seed(sys.argv[2] if len(sys.argv) > 2 else "")
    idle, running, clogged = (1.0, 0.0, 0.2), (4.0, 40.0, 2.0), (5.5, 22.0, 2.0)
    jobs = {"imu": imu, "healthy": lambda: pump(*2 * [idle, running]), "fault": lambda: pump(clogged), "wear": wear}
    jobs[sys.argv[1]]()
