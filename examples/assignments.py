"""Prints a daemon's assignments, with nothing from Ambit but its .proto files.

    protoc -I proto --python_out=. proto/ambit/v1/*.proto
    PYTHONPATH=. python3 examples/assignments.py ~/.local/state/ambit/default
"""

import sys

import zmq
from ambit.v1 import publish_pb2


def main(directory: str) -> None:
    socket = zmq.Context().socket(zmq.SUB)
    socket.connect(f"ipc://{directory}/publish")
    socket.subscribe(b"assignments/")
    socket.subscribe(b"codebook/")
    socket.recv_multipart()  # The first codebook confirms both subscriptions.
    print("index,context,novelty", flush=True)

    while True:
        topic, body = socket.recv_multipart()
        if topic == b"assignments/":
            run = publish_pb2.Assignments.FromString(body)
            for offset, (context, novelty) in enumerate(zip(run.contexts, run.novelties)):
                print(f"{run.first_index + offset},{context},{novelty:.3g}")
            sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1])
