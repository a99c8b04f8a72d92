// Functions that a linker folds, and a constructor, whose two symbols are aliases.
#define NOINLINE __attribute__((noinline))

namespace shapes
{

struct Circle {
    explicit Circle(long sides);
    long area(long scale);
    long size;
};

struct Square {
    long area(long scale);
    long size;
};

NOINLINE Circle::Circle(long sides) : size(sides * 3)
{
}

NOINLINE long Circle::area(long scale)
{
    return size * scale + 7;
}

NOINLINE long Square::area(long scale)
{
    return size * scale + 7;
}

template <typename T> NOINLINE long first(T **items)
{
    return reinterpret_cast<long>(items[0]) + 11;
}

} // namespace shapes

int main(int argc, char **argv)
{
    shapes::Circle circle(argc);
    shapes::Square square{argc};
    return static_cast<int>(circle.area(argc) + square.area(argc) + shapes::first(argv) +
                            shapes::first(reinterpret_cast<int **>(argv)));
}
