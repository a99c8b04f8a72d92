// C++ whose functions are easily misnamed or merged.
#include "spin.h"

#include <functional>
#include <vector>

static volatile int sink;

namespace shapes
{
template <typename T> struct Grid {
    NOINLINE void fill(const std::vector<T> &values)
    {
        sink = sizeof values[0];
        SPIN();
    }
    __attribute__((always_inline)) void operator()(T value)
    {
        fill({value});
        KEEP_FRAME();
    }
};

NOINLINE void scale(int)
{
    SPIN();
}

NOINLINE void scale(double)
{
    SPIN();
}
} // namespace shapes

namespace
{
struct Hidden {
    NOINLINE static void work(long amount)
    {
        sink = static_cast<int>(amount);
        SPIN();
    }
    __attribute__((always_inline)) static void enter()
    {
        work(sink);
        KEEP_FRAME();
    }
};
} // namespace

int main()
{
    shapes::Grid<int>()(1);
    shapes::Grid<double>()(1);
    shapes::scale(1);
    shapes::scale(1.0);
    Hidden::enter();
    std::function<void()> first = []() NOINLINE { SPIN(); };
    std::function<void()> second = []() NOINLINE { SPIN(); };
    first();
    second();
}
