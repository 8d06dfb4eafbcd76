// Subscribes to a daemon's live centroids. Usage: example_centroids [DIR]

#include <ambit/client/subscriber.hpp>
#include <iostream>

static void print(const ambit::v1::Codebook& codebook) {
    for (const auto& context : codebook.contexts()) {
        std::cout << "version " << codebook.version() << ", context " << context.id() << ':';
        for (const float value : context.centroid()) std::cout << ' ' << value;
        std::cout << std::endl;
    }
}

int main(int argc, char** argv) {
    using ambit::client::Endpoints;
    ambit::client::Subscriber subscriber(argc > 1 ? Endpoints::in(argv[1]) : Endpoints::in(), {.on_codebook = print});
    for (;;) subscriber.poll(std::chrono::seconds(1));
}
