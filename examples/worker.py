"""Works on the samples of one context, and receives no others. It ends when the context retires.

    protoc -I proto --python_out=. proto/ambit/v1/*.proto
    PYTHONPATH=. python3 examples/worker.py ~/.local/state/ambit/default 3
"""

import sys

import zmq
from ambit.v1 import publish_pb2


def main(directory: str, context: int) -> None:
    socket = zmq.Context().socket(zmq.SUB)
    socket.connect(f"ipc://{directory}/publish")
    socket.subscribe(f"samples/{context}/".encode())
    socket.subscribe(b"codebook/")
    lineage = None

    while True:
        topic, body = socket.recv_multipart()
        if topic == b"codebook/":
            codebook = publish_pb2.Codebook.FromString(body)
            if lineage not in (None, codebook.lineage) or context not in (each.id for each in codebook.contexts):
                sys.exit(f"the daemon has no context {context}, or has started a new model")
            if lineage is None:
                print("source,index,values...", flush=True)
            lineage = codebook.lineage
        else:
            samples = publish_pb2.ContextSamples.FromString(body)
            batch = samples.batch
            for row, index in enumerate(samples.indices):
                values = batch.values[row * batch.channels:(row + 1) * batch.channels]
                print(ascii(batch.source), index, *values, sep=",")
            sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
