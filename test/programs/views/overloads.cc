// Functions that share a short name, for synthesised dumps to point at. It is never run.
#include "shop.h"

namespace store
{
struct Cart {
    void add(int);
    void add(const char *);
    void check_out();
};

void Cart::add(int)
{
    AT(add_number);
}

void Cart::add(const char *)
{
    AT(add_text);
}

void Cart::check_out()
{
    AT(check_out);
}
} // namespace store

int main()
{
}
