/* Firmware that only assigns and classifies, by the model that the test exports. */

#include "board.h"
#include "exported.h"

int run(void) {
    float sample[model_channels];
    float scratch[model_scratch];
    while (board_read(sample))
        board_show(ambit_fixed_assign(&model, sample).id, ambit_fixed_classify(&model, sample, scratch));
    return 0;
}
