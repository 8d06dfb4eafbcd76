#pragma once

#include <cstddef>
#include <functional>

namespace ambit {

/// Lets `fit` use more cores, since the library starts no threads. ambit/threads.hpp has one; or adapt your own pool.
class Workers {
public:
    using Task = std::function<void(std::size_t)>;

    /// How many tasks can run at once. At least 1.
    virtual std::size_t count() const = 0;
    /// Calls the task with each number below `tasks`, on any threads, and returns when all calls have.
    virtual void run(std::size_t tasks, const Task& task) = 0;

protected:
    ~Workers() = default;
};

}  // namespace ambit
