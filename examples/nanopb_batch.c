// Encodes a batch with nanopb, as a microcontroller would, and writes it to standard output.
//
//     nanopb_generator.py -I proto -D . proto/ambit/v1/feed.proto
//     cc -I. examples/nanopb_batch.c ambit/v1/feed.pb.c -lprotobuf-nanopb

#include <pb_encode.h>
#include <stdio.h>

#include "ambit/v1/feed.pb.h"

static ambit_v1_Batch batch = {
    .protocol = 1,
    .source = "pump7",
    .run = 1,  // A count of boots, or a random number.
    .has_first_index = true,
    .first_index = 0,
    .channels = 2,
    .channel_names_count = 2,
    .channel_names = {"pressure", "flow"},
};
static pb_byte_t frame[ambit_v1_Batch_size];

int main(void) {
    for (int sample = 0; sample < 32; ++sample) {
        batch.values[batch.values_count++] = 101325.0F + (float)sample;
        batch.values[batch.values_count++] = 4.25F;
    }
    pb_ostream_t stream = pb_ostream_from_buffer(frame, sizeof frame);
    if (!pb_encode(&stream, ambit_v1_Batch_fields, &batch)) return 1;
    return fwrite(frame, stream.bytes_written, 1, stdout) == 1 ? 0 : 1;
}
