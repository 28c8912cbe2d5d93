// The random choices behind the inputs. All follow --seed, and are the same on every rank.
#ifndef BENCH_DRAWS_H
#define BENCH_DRAWS_H

#include <cmath>
#include <cstdint>
#include <random>

namespace bench {

inline uint32_t chosen_seed = 0;

inline void seed_draws(int32_t seed)
{
    chosen_seed = uint32_t(seed);
}

inline std::mt19937 seeded_generator()
{
    return std::mt19937(chosen_seed + 1);
}

/// Departures from the listed sizes and shapes, of which seed 0 makes none.
class Draws {
public:
    /// They depend only on the seed and @p key, so a case is the same alone as among others.
    explicit Draws(int64_t key)
    {
        std::seed_seq seeds{chosen_seed, uint32_t(key)};
        random_.seed(seeds);
    }

    /// Its logarithm is uniform.
    double factor(double least, double most)
    {
        return chosen_seed ? least * std::pow(most / least, double(random_()) * 0x1p-32) : 1;
    }

    int32_t count(int32_t listed, double least_factor, double most_factor)
    {
        return int32_t(std::lround(listed * factor(least_factor, most_factor)));
    }

private:
    std::mt19937 random_;
};

} // namespace bench

#endif
