// Reads the clock often, for about a second of CPU time, in the manner that its argument names.
//
//   steady_clock  spins until each millisecond, and then works
//   tight         does nothing else
//   deadline      works for a microsecond or so between reads
//   bursts        reads and works in turn, each for a random time
#include <chrono>
#include <ctime>
#include <random>
#include <string>

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

__attribute__((noinline)) static void work(unsigned long rounds)
{
    for (unsigned long x = 3; rounds--; x *= x)
        __asm__ volatile("" : "+r"(x));
}

static void spin_until(Clock::time_point end, unsigned long rounds_between)
{
    while (Clock::now() < end)
        work(rounds_between);
}

static void play_round(const std::string &manner, std::minstd_rand &random)
{
    const microseconds period(1000);
    Clock::time_point now = Clock::now();
    if (manner == "steady_clock") {
        spin_until(now - now.time_since_epoch() % period + period, 0);
        work(300000);
    } else if (manner == "bursts") {
        spin_until(now + microseconds(random() % 1000), 0);
        work(random() % 500000);
    } else {
        spin_until(now + period, manner == "deadline" ? 1000 : 0);
    }
}

int main(int argc, char **argv)
{
    std::minstd_rand random(static_cast<unsigned>(argc));
    // Reading a CPU clock can cost a thread its CPU between ticks, so that is done rarely.
    while (std::clock() < CLOCKS_PER_SEC)
        for (int i = 0; i < 200; i++)
            play_round(argv[1], random);
}
