// Four threads throw C++ exceptions through nested frames in a loop.
// Each must be caught with its payload intact and every destructor run.
#include "burn.h"
#include "host.h"
#include <stdexcept>
#include <string>

namespace
{
constexpr int Threads = 4, Rounds = 110, ThrowsPerRound = 100, Depth = 8;

struct Guard {
    int &Destroyed;
    ~Guard()
    {
        ++Destroyed;
    }
};

[[gnu::noinline]] void descend(int Level, int Payload, int &Destroyed)
{
    Guard G{Destroyed};
    if (Level == 1)
        throw std::runtime_error(std::to_string(Payload));
    if (Level > 1)
        descend(Level - 1, Payload, Destroyed);
}

void *work(void *)
{
    for (int Round = 0; Round < Rounds; ++Round) {
        for (int I = 0; I < ThrowsPerRound; ++I) {
            int Destroyed = 0;
            try {
                descend(Depth, I, Destroyed);
                CHECK(false, "exception was lost");
            } catch (const std::runtime_error &Error) {
                CHECK(Error.what() == std::to_string(I), "wrong payload");
            }
            CHECK(Destroyed == Depth, "%d destructors ran", Destroyed);
        }
        burn(1 * MS);
    }
    return nullptr;
}
} // namespace

int main()
{
    run_threads(Threads, work);
    printf("%d exceptions caught\n", Threads * Rounds * ThrowsPerRound);
}
