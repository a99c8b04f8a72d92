// Instantiates a few hundred kilobytes of deeply inlined library code. It is read, never run.
#include <regex>

int main(int argc, char **argv)
{
    return std::regex_search(argv[0], std::regex(argv[argc - 1]));
}
