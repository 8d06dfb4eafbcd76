"""A publisher that knows nothing of Ambit.

    python3 examples/publisher.py tcp://127.0.0.1:5556 &
    ambitd --feed connect:tcp://127.0.0.1:5556 --format json --channels pressure,flow
"""

import random
import sys
import time

import zmq

socket = zmq.Context().socket(zmq.PUB)
socket.bind(sys.argv[1])
while True:
    flow = 40 if time.time() % 10 < 5 else 0
    socket.send_string(f"pump7 {[random.gauss(101325 + 5000 * flow, 300), random.gauss(flow, 0.5)]}")
    time.sleep(0.01)
