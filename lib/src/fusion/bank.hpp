#pragma once

#include "fusion/classifier.hpp"
#include "fusion/neighbours.hpp"

namespace ambit::fusion {

/// How many labels a classifier remembers, and a track of errors.
inline constexpr double local_memory = 500;
inline constexpr double global_memory = 2000;

/// What a bank makes of a sample.
struct Blend {
    /// The neighbours' in their order, then the global classifier's.
    static constexpr std::size_t global = Neighbours::most;

    std::array<Shares, global + 1> shares;
    /// They sum to 1. Where one is 0, the shares are not set.
    std::array<float, global + 1> weights{};
};

/// A classifier for each context and a global one, all on the same inputs.
class Bank {
public:
    /// Keeps a reference to `codebook`.
    Bank(const detail::BankMemory& memory, const stream::Assigner& codebook, std::size_t inputs)
        : memory_(memory), codebook_(codebook), inputs_(inputs) {}

    /// `no_slot` gives the global one.
    Classifier operator[](Slot slot) const;
    Classifier part(const Neighbours& neighbours, std::size_t place) const {
        return (*this)[place == Blend::global ? no_slot : neighbours.matches[place].index];
    }
    bool is_empty() const { return memory_.heads.empty() || memory_.heads.back().prototypes == 0; }

    /// How much of its context's say a classifier takes from the global one.
    static float trust_in(const Classifier& local);
    /// It must not be empty.
    void blend(const Inputs& inputs, const Neighbours& neighbours, Blend& blend) const;
    /// Adds `weight` times the probability of each class.
    void add_beliefs(const Blend& blend, const Neighbours& neighbours, float weight, float* beliefs) const;
    void learn(const Inputs& inputs, Slot slot, std::uint16_t label, float weight, const Yardsticks& yardsticks,
               const detail::FittingMemory& scratch);

    void follow_event(const Event& event, Slot other);
    /// Gives each prototype to the context in which it now lies.
    void rehome();
    void refit_outdated(const Yardsticks& yardsticks, const detail::FittingMemory& scratch);
    void set_input(std::size_t input, float value);

    /// Takes in a bank on the same inputs. `classes` has the number here of each of its classes.
    void merge(const Bank& other, std::span<const std::uint16_t> classes, const Yardsticks& yardsticks,
               const detail::FittingMemory& scratch);
    /// Forgets all, and takes so many inputs from now on.
    void restart(std::size_t inputs);

    void transfer(Archive& archive);
    bool is_sound(std::uint32_t classes) const;

private:
    template <class Visit>
    void for_each(Visit visit) const {
        for (Slot slot = 0; slot < memory_.heads.size(); ++slot) visit((*this)[slot]);
    }
    Slot home_of(std::span<const float> mean) const { return codebook_.nearest(mean.data()); }
    bool move_prototypes(bool only_into_room);

    detail::BankMemory memory_;
    const stream::Assigner& codebook_;
    std::size_t inputs_;
};

}  // namespace ambit::fusion
