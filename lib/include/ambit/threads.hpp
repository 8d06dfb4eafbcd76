#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "ambit/workers.hpp"

namespace ambit {

/// Workers on threads of their own, for one `fit` at a time. They sleep while there is nothing to do.
class Threads final : public Workers {
public:
    /// `count` includes the thread that calls `run`. Throws as `std::thread` does.
    explicit Threads(std::size_t count) : Threads() {
        while (helpers_.size() + 1 < count) helpers_.emplace_back([this] { help(); });
    }

    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;

    ~Threads() {
        offer(helpers_.size(), nullptr);
        for (std::thread& helper : helpers_) helper.join();
    }

    std::size_t count() const override { return helpers_.size() + 1; }

    void run(std::size_t tasks, const Task& task) override {
        offer(tasks, &task);
        work();
        while (unfinished_ != 0) std::this_thread::yield();
    }

private:
    /// Waking a thread takes longer than many a task, so it stays up this long for the next.
    static constexpr std::chrono::microseconds vigil{500};

    /// The other constructor starts with this one, so that the destructor runs if it throws.
    Threads() = default;

    void offer(std::size_t tasks, const Task* task) {
        task_ = task;
        unfinished_ = tasks;
        unclaimed_ = static_cast<int>(tasks);
        unclaimed_.notify_all();
    }

    /// Returns false if the task is to stop.
    bool work() {
        for (int number = 0; (number = --unclaimed_) >= 0; --unfinished_) {
            if (task_ == nullptr) return false;
            (*task_)(static_cast<std::size_t>(number));
        }
        return true;
    }

    void help() {
        while (work()) {
            const auto bedtime = std::chrono::steady_clock::now() + vigil;
            for (int seen = 0; (seen = unclaimed_) <= 0;)
                std::chrono::steady_clock::now() < bedtime ? std::this_thread::yield() : unclaimed_.wait(seen);
        }
    }

    /// Only a thread that has claimed a task reads it.
    const Task* task_ = nullptr;
    std::atomic<int> unclaimed_ = 0;
    std::atomic<std::size_t> unfinished_ = 0;
    std::vector<std::thread> helpers_;
};

}  // namespace ambit
