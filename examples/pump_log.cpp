// Writes the simulated pump's samples as CSV, for trying the command line and the daemon.

#include <cstdio>

#include "pump.hpp"

int main() {
    Pump pump;
    std::puts(Pump::channel_names);
    for (int row = 0; row < 12500; ++row) {
        const auto [pressure, flow, current, vibration] = pump.read();
        std::printf("%.0f,%.2f,%.3f,%.4f\n", pressure, flow, current, vibration);
    }
}
