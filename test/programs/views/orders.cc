// Spends nearly all its time in the standard library, and a little in a callback of its own.
#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

struct Order {
    std::string name;
    int price;
};

static __attribute__((noinline)) std::vector<Order> make_orders(int count)
{
    std::vector<Order> orders;
    orders.reserve(static_cast<size_t>(count));
    for (int i = 0; i < count; i++) {
        std::string name = "a customer with the number " + std::to_string(i * 7919L % 100003);
        orders.push_back({name, i * 31 % 1000});
    }
    return orders;
}

static __attribute__((noinline)) size_t tally(const std::vector<Order> &orders)
{
    std::map<std::string, long> sums;
    for (const Order &order : orders)
        sums[order.name] += order.price; // the look-up
    return sums.size();
}

static __attribute__((noinline)) bool by_name(const Order &a, const Order &b)
{
    return a.name.compare(b.name) < 0;
}

int main()
{
    static char from[1 << 24], to[sizeof from];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    size_t total = 0;
    for (int round = 0; round < 6; round++) {
        std::vector<Order> orders = make_orders(60000);
        total += tally(orders);
        std::vector<Order> others = orders;
        std::sort(orders.begin(), orders.end(), by_name);
        std::sort(others.begin(), others.end(),
                  [](const Order &a, const Order &b) { return a.price < b.price; });
        for (int i = 0; i < 16; i++)
            copy(to, from, sizeof from);
    }
    return total == 0;
}
